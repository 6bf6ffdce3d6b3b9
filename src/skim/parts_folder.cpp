#include "skim/parts_folder.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/permissions.h"
#include "net/address.h"

namespace skimdex::skim {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kRecordMagic = "SKXPARTS";

}  // namespace

PartsFolder::PartsFolder(const std::string& folder, const tag_index::Snapshot& snapshot, const std::string& dataset,
                         std::string request, Shard shard, bool force)
    : folder_(folder),
      prefix_(shard.count == 1 ? "" : fmt::format("shard{:0{}}-", shard.index, std::to_string(shard.count - 1).size())),
      record_name_(fmt::format("jobs/{}-of-{}", shard.index, shard.count)),
      scratch_(folder_ / ".skimdex" / fmt::format("drafts-{}-of-{}", shard.index, shard.count)),
      permissions_(scratch_.native() + ".permissions"),
      force_(force),
      guard_(snapshot),
      records_((net::require_local_output(folder), storage::open_store(folder_ / ".skimdex"))),
      record_{std::move(request), shard.count, dataset} {
  output::make_output_folder(folder, "parts");
  make_folder(scratch_);
  lock_ = open_file(scratch_.native() + ".lock", O_RDWR | O_CREAT);
  if (!try_lock(lock_)) fail(ErrorCode::kFailed, "another command is writing these parts of {}", folder);
  check_other_jobs();
  resume_earlier_job();
  std::error_code ignored;
  fs::permissions(scratch_, fs::perms::group_all | fs::perms::others_all, fs::perm_options::remove, ignored);
  for (const fs::directory_entry& draft : fs::directory_iterator(scratch_, ignored)) fs::remove_all(draft, ignored);
}

PartsFolder::~PartsFolder() {
  std::error_code ignored;
  fs::remove_all(scratch_, ignored);
}

/// With `force`, the jobs of the other shards are assumed to be switching to the new request too.
void PartsFolder::check_other_jobs() const {
  for (const std::string& name : records_->list("jobs")) {
    const auto other = decode<Record>(tag_index::ObjectReader(*records_, "jobs/" + name, kRecordMagic).root());
    if (other.shards != record_.shards) {
      fail(ErrorCode::kBadRequest, "{} holds parts that were written as {} shards, not {}; choose another folder",
           folder_.native(), other.shards, record_.shards);
    }
    if (other.request == record_.request || force_) continue;
    fail(ErrorCode::kBadRequest,
         "{} holds parts of another skim, of {}. To finish that one, give the same version, cut and options; --force "
         "replaces it",
         folder_.native(), other.dataset);
  }
}

void PartsFolder::resume_earlier_job() {
  is_recorded_ = records_->describe(record_name_).has_value();
  if (!is_recorded_) return;
  auto earlier = decode<Record>(tag_index::ObjectReader(*records_, record_name_, kRecordMagic).root());
  for (const OutputPart& part : earlier.parts) {
    if (fs::path(part.name).has_parent_path()) fail(ErrorCode::kDamaged, "{} lists a part elsewhere", folder_.native());
  }
  if (earlier.request == record_.request) {
    record_ = std::move(earlier);
    return;
  }
  remove_existing(earlier.parts);
  list({});
}

void PartsFolder::remove_existing(std::span<const OutputPart> parts) {
  for (const OutputPart& part : parts) guard_.check(path_of(part), force_);
  for (const OutputPart& part : parts) remember_permissions(path_of(part));
  for (const OutputPart& part : parts) {
    if (::unlink(path_of(part).c_str()) != 0 && errno != ENOENT) fail_errno("remove", path_of(part));
  }
}

void PartsFolder::remember_permissions(const std::string& replaced) const {
  std::error_code ignored;
  if (!fs::exists(replaced, ignored)) return;
  if (fs::exists(permissions_, ignored)) return restrict_permissions(permissions_, replaced);
  const fs::path draft = scratch_ / ".permissions";
  open_file(draft, O_WRONLY | O_CREAT);
  inherit_permissions(draft, replaced);
  if (::rename(draft.c_str(), permissions_.c_str()) != 0) fail_errno("write", permissions_.native());
  sync_path(permissions_.parent_path());
}

void PartsFolder::publish(const OutputPart& part) const {
  inherit_permissions(scratch_ / part.name, permissions_);
  output::publish_output(scratch_ / part.name, path_of(part), false);
}

void PartsFolder::finish() const {
  std::error_code ignored;
  fs::remove(permissions_, ignored);
}

void PartsFolder::list(std::span<const OutputPart> more) {
  remove_existing(more);
  sync_path(folder_);
  record_.parts.insert(record_.parts.end(), more.begin(), more.end());
  tag_index::ObjectWriter out(*records_, record_name_, kRecordMagic);
  if (!(is_recorded_ ? out.finish_as_replacement(encode(record_)) : out.finish(encode(record_)))) {
    fail(ErrorCode::kFailed, "another command is writing these parts of {}", folder_.native());
  }
  is_recorded_ = true;
}

}  // namespace skimdex::skim
