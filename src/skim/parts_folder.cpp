#include "skim/parts_folder.h"

#include <fcntl.h>

#include "base/permissions.h"
#include "net/address.h"
#include "tag_index/inventory.h"

namespace skimdex::skim {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kRecordMagic = "SKXPARTS";
constexpr std::uint64_t kUploadPieceBytes = 4 << 20;

std::string name_of_shard(Shard shard) { return fmt::format("{}-of-{}", shard.index, shard.count); }
std::string lists_of(const std::string& shard_name) { return "lists-" + shard_name; }
std::string list_path(const PartsJob& job, const std::string& name) {
  return fmt::format("{}/{}-{}", lists_of(name_of_shard(job.shard)), job.id, name);
}

/// An empty file with the permissions that the deleted parts had in common. It lasts until the job is finished.
fs::path permissions_file(const PartsJob& job) { return job.drafts().value().native() + ".permissions"; }

PartsRecord read_record(const storage::Store& records, const std::string& path) {
  const tag_index::ObjectReader object(records, path, kRecordMagic);
  auto record = decode<PartsRecord>(object.root(), object.format());
  for (const OutputPart& part : record.parts)
    object.require(!fs::path(part.name).has_parent_path(), "it lists a part in another folder");
  return record;
}

std::string address_of_folder(const std::string& folder) {
  if (!net::is_s3(folder)) output::make_output_folder(folder, "parts");
  if (folder.ends_with(".root")) fail(ErrorCode::kBadRequest, "with parts the output is a folder, and not {}", folder);
  const std::string address = net::is_s3(folder) ? folder : fs::absolute(folder).native();
  return address.substr(0, address.find_last_not_of('/') + 1);
}

}  // namespace

std::string PartsJob::prefix() const {
  return shard.count == 1 ? "" : fmt::format("shard{:0{}}-", shard.index, std::to_string(shard.count - 1).size());
}

std::optional<fs::path> PartsJob::drafts() const {
  if (net::is_s3(folder)) return std::nullopt;
  return fmt::format("{}/.skimdex/drafts-{}", folder, name_of_shard(shard));
}

PartsFolder::PartsFolder(PartsJob job, const tag_index::Snapshot& snapshot)
    : job_(std::move(job)),
      snapshot_(snapshot),
      guard_(snapshot),
      parts_(storage::open_store(job_.folder + "/")),
      records_(storage::open_store(job_.folder + "/.skimdex")) {}

PartsFolder::~PartsFolder() {
  std::error_code ignored;
  if (!scratch_.empty() && !temporary_) fs::remove_all(scratch_, ignored);
}

const fs::path& PartsFolder::scratch() {
  if (!scratch_.empty()) return scratch_;
  const std::optional<fs::path> drafts = job_.drafts();
  if (!drafts) return scratch_ = temporary_.emplace(fs::temp_directory_path()).path();
  std::error_code error;
  fs::create_directory(scratch_ = *drafts / unique_name(), error);
  if (error) fail(ErrorCode::kFailed, "cannot write to {}: {}", job_.folder, error.message());
  return scratch_;
}

std::optional<std::uint64_t> PartsFolder::size_of(const OutputPart& part) const {
  const std::optional<storage::StoredObject> found = parts_->describe(part.name);
  return found ? std::optional(found->size_bytes) : std::nullopt;
}

std::optional<PartsRecord> PartsFolder::find_list(const std::string& name) const {
  const std::string path = list_path(job_, name);
  return records_->describe(path) ? std::optional(read_record(*records_, path)) : std::nullopt;
}

bool PartsFolder::add_list(const std::string& name, const PartsRecord& list) {
  std::vector<OutputPart> taken;
  std::ranges::copy_if(list.parts, std::back_inserter(taken), [&](const OutputPart& part) {
    std::error_code ignored;
    return job_.drafts() ? fs::exists(fs::symlink_status(path_of(part), ignored)) : size_of(part).has_value();
  });
  // A rival lists a part before it publishes it. So without a list now, these files are not the job's.
  if (records_->describe(list_path(job_, name))) return false;
  remove(taken);
  return tag_index::ObjectWriter(*records_, list_path(job_, name), kRecordMagic).finish(encode(list));
}

void PartsFolder::remove(std::span<const OutputPart> parts) {
  if (parts.empty()) return;
  for (const OutputPart& part : parts) {
    if (job_.drafts()) {
      guard_.check(path_of(part), job_.force);
    } else if (tag_index::Inventory(&snapshot_).find(path_of(part))) {
      fail(ErrorCode::kBadRequest, "the output {} is one of the files being read", path_of(part));
    } else if (!job_.force) {
      output::refuse_existing(path_of(part));
    }
  }
  for (const OutputPart& part : parts) remember_permissions(path_of(part));
  for (const OutputPart& part : parts) parts_->remove(part.name);
  if (job_.drafts()) sync_path(job_.folder);
}

void PartsFolder::remember_permissions(const std::string& replaced) {
  std::error_code ignored;
  if (!job_.drafts() || !fs::exists(replaced, ignored)) return;
  const fs::path remembered = permissions_file(job_);
  if (!fs::exists(remembered, ignored)) {
    const fs::path draft = scratch() / ".permissions";
    open_file(draft, O_WRONLY | O_CREAT);
    inherit_permissions(draft, replaced);
    if (publish_file(draft, remembered, false)) return;
  }
  restrict_permissions(remembered, replaced);
}

void PartsFolder::publish(const OutputPart& part) {
  const fs::path draft = scratch() / part.name;
  // If the part exists, a rival has written the same events.
  if (job_.drafts()) {
    inherit_permissions(draft, permissions_file(job_));
    publish_file(draft, path_of(part), false);
  } else {
    const std::unique_ptr<storage::Upload> upload = parts_->create(part.name);
    for (std::uint64_t offset = 0, size = fs::file_size(draft); offset < size; offset += kUploadPieceBytes)
      upload->append(read_part(draft, offset, kUploadPieceBytes));
    upload->publish();
  }
  fs::remove(draft);
}

PartsClaim::PartsClaim(const std::string& folder, Shard shard, bool force, PartsRecord wanted,
                       const tag_index::Snapshot& snapshot)
    : name_(folder),
      job_{address_of_folder(folder), shard, unique_name(), force},
      record_(std::move(wanted)),
      records_(storage::open_store(job_.folder + "/.skimdex")) {
  record_.shards = shard.count;
  record_.id = job_.id;
  records_->require_writable();
  const std::optional<fs::path> drafts = job_.drafts();
  if (drafts) {
    make_folder(*drafts);
    lock_ = open_file(drafts->native() + ".lock", O_RDWR | O_CREAT);
    if (!try_lock(lock_)) fail(ErrorCode::kFailed, "another command is writing these parts of {}", folder);
    std::error_code ignored;
    fs::permissions(*drafts, fs::perms::group_all | fs::perms::others_all, fs::perm_options::remove, ignored);
    for (const fs::directory_entry& draft : fs::directory_iterator(*drafts, ignored)) fs::remove_all(draft, ignored);
  }
  check_other_jobs();
  start_or_resume(snapshot);
}

PartsClaim::~PartsClaim() {
  std::error_code ignored;
  if (job_.drafts()) fs::remove_all(*job_.drafts(), ignored);
}

/// With `force`, the jobs of the other shards are assumed to be switching to the new request too.
void PartsClaim::check_other_jobs() const {
  for (const std::string& name : records_->list("jobs")) {
    const PartsRecord other = read_record(*records_, "jobs/" + name);
    if (other.request == record_.request && other.shards == record_.shards) continue;
    // A job that has ended before it listed a part is in nobody's way. In S3, no lock shows that it has ended.
    if (job_.drafts() && other.parts.empty() && records_->list(lists_of(name)).empty()) continue;
    if (other.shards != record_.shards) {
      fail(ErrorCode::kBadRequest, "{} holds parts that were written as {} shards, not {}; choose another folder",
           name_, other.shards, record_.shards);
    }
    if (job_.force) continue;
    fail(ErrorCode::kBadRequest,
         "{} holds parts of another skim, of {}. To finish that one, give the same version, cut and options; --force "
         "replaces it",
         name_, other.dataset);
  }
}

void PartsClaim::start_or_resume(const tag_index::Snapshot& snapshot) {
  const std::string path = "jobs/" + name_of_shard(job_.shard);
  const std::string lists = lists_of(name_of_shard(job_.shard));
  const bool has_earlier = records_->describe(path).has_value();
  if (has_earlier) {
    PartsRecord earlier = read_record(*records_, path);
    if (earlier.request == record_.request) {
      job_.id = earlier.id;
      record_ = std::move(earlier);
      return;
    }
    for (const std::string& name : records_->list(lists)) {
      if (name.starts_with(earlier.id))
        std::ranges::move(read_record(*records_, fmt::format("{}/{}", lists, name)).parts,
                          std::back_inserter(earlier.parts));
    }
    PartsFolder(job_, snapshot).remove(earlier.parts);
  }
  tag_index::ObjectWriter out(*records_, path, kRecordMagic);
  if (!(has_earlier ? out.finish_as_replacement(encode(record_)) : out.finish(encode(record_))))
    fail(ErrorCode::kFailed, "another command is writing these parts of {}", name_);
  // The old lists go last, so that a kill leaves either job whole.
  for (const std::string& name : records_->list(lists)) {
    if (!name.starts_with(job_.id)) records_->remove(fmt::format("{}/{}", lists, name));
  }
}

void PartsClaim::finish() const {
  std::error_code ignored;
  if (job_.drafts()) fs::remove(permissions_file(job_), ignored);
}

}  // namespace skimdex::skim
