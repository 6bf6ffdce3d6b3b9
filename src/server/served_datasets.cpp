#include "server/served_datasets.h"

#include "base/report.h"
#include "base/text.h"
#include "client/client.h"
#include "client/wire.h"
#include "execute/remote.h"
#include "sources/sources.h"

namespace skimdex::server {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSuffix = ".skx";
constexpr std::chrono::seconds kMaxStaleness{2};
constexpr std::chrono::minutes kDatasetIdleTimeout{10};

std::optional<FileStamp> stamp_of_version(const std::string& folder, std::uint64_t version) {
  return sources::find_stamp(folder + "/" + tag_index::manifest_path(version));
}

}  // namespace

DatasetChoice DatasetChoice::of(std::string address) {
  const std::optional<std::uint64_t> version = execute::take_version(address);
  if (version == 0) fail(ErrorCode::kBadRequest, "versions count from 1");
  if (address.ends_with(kSuffix)) address.resize(address.size() - kSuffix.size());
  return {.name = std::move(address), .version = version.value_or(0), .may_be_stale = true};
}

ServedDatasets::ServedDatasets(const ServerOptions& options) {
  if (options.upstream.empty()) {
    folder_ = fs::absolute(options.folder).lexically_normal();
  } else {
    upstream_ = std::make_shared<const client::Client>(options.upstream, client::Client::Role::kSite);
  }
}

std::string ServedDatasets::folder_of(const std::string& name) const { return folder_ / (name + std::string(kSuffix)); }

void ServedDatasets::require_upstream(const RunOptions& run) {
  if (!upstream_ || Clock::now() - upstream_seen_.load() < kMaxStaleness) return;
  std::ignore = upstream_->get("/healthz", run);
  upstream_seen_ = Clock::now();
}

std::vector<std::string> ServedDatasets::names(const RunOptions& run) const {
  if (upstream_) return upstream_->names_of("datasets", run);
  std::vector<std::string> all;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
    if (entry.path().extension() == kSuffix && is_plain_name(entry.path().filename().native()) &&
        stamp_of_version(entry.path(), 1))
      all.push_back(entry.path().stem());
  }
  std::ranges::sort(all);
  return all;
}

std::map<std::string, std::uint64_t> ServedDatasets::latest_versions(const RunOptions& run) {
  std::map<std::string, std::uint64_t> versions;
  for (const std::string& name : names(run)) {
    try {
      versions.emplace(name, upstream_ ? find({name}, run).dataset->snapshot->version()
                                       : tag_index::latest_version(*storage::open_store(folder_of(name))));
    } catch (const Error&) {
      throw_if_cancelled(run);
    }
  }
  return versions;
}

std::optional<ServedDatasets::Entry> ServedDatasets::recall(const Key& key) {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(key);
  if (found == entries_.end()) return std::nullopt;
  found->second.used = Clock::now();
  return found->second;
}

bool ServedDatasets::is_current(const Entry& entry, const DatasetChoice& choice) const {
  if (choice.manifest_checksum != 0) return entry.version.manifest_checksum == choice.manifest_checksum;
  if (!choice.may_be_stale || Clock::now() - entry.checked > kMaxStaleness) return false;
  const execute::OpenDataset& dataset = *entry.version.dataset;
  return upstream_ || (stamp_of_version(dataset.name, dataset.snapshot->version()) == entry.stamp &&
                       (choice.version != 0 || !stamp_of_version(dataset.name, dataset.snapshot->version() + 1)));
}

ServedDatasets::Entry ServedDatasets::open_local(const DatasetChoice& choice, const RunOptions& run) {
  const std::string folder = folder_of(choice.name);
  if (!stamp_of_version(folder, 1))
    client::refuse(404, "not_found", "there is no dataset {}{}", choice.name, suggest(choice.name, names(run)));
  const std::shared_ptr<storage::Store> store = storage::open_store(folder);
  const std::uint64_t latest = tag_index::latest_version(*store);
  const std::uint64_t version = choice.version == 0 ? latest : choice.version;
  if (version > latest) client::refuse(404, "not_found", "{} has the versions 1 to {}", choice.name, latest);
  const std::optional<FileStamp> stamp = stamp_of_version(folder, version);
  Entry entry = recall({choice.name, version}).value_or(Entry());
  if (!entry.version.dataset || entry.stamp != stamp) {
    execute::OpenDataset dataset{folder};
    dataset.snapshot = std::make_shared<const tag_index::Snapshot>(store, version);
    entry.version = {std::make_shared<const execute::OpenDataset>(dataset), dataset.snapshot->manifest_checksum()};
    entry.stamp = stamp;
  }
  std::ignore = entry.version.dataset->warn_of_gaps(run);
  return entry;
}

ServedDatasets::Entry ServedDatasets::open_upstream(const DatasetChoice& choice, const std::optional<Entry>& known,
                                                    const RunOptions& run) {
  const auto dataset = std::make_shared<const execute::OpenDataset>(execute::open_remote(
      execute::Remote(upstream_, choice.name, choice.version, 0), known ? known->version.dataset.get() : nullptr, run));
  return {{dataset, dataset->remote->manifest_checksum()}};
}

ServedDatasets::Version ServedDatasets::find(const DatasetChoice& choice, const RunOptions& run) {
  if (!is_plain_name(choice.name)) client::refuse(404, "not_found", "no dataset can have that name");
  std::optional<Entry> entry = recall({choice.name, choice.version});
  if (!entry || !is_current(*entry, choice)) {
    std::vector<std::string> notices;
    RunOptions opening = run;
    opening.on_notice = [&](std::string_view notice) { notices.emplace_back(notice); };
    entry = upstream_ ? open_upstream(choice, entry, opening) : open_local(choice, opening);
    entry->notices = std::move(notices);
    entry->checked = entry->used = Clock::now();
    const std::scoped_lock lock(mutex_);
    entries_[{choice.name, choice.version}] = entries_[{choice.name, entry->version.dataset->snapshot->version()}] =
        *entry;
  }
  if (choice.manifest_checksum == 0) {
    for (const std::string& notice : entry->notices) notify(run, "{}", notice);
  } else if (entry->version.manifest_checksum != choice.manifest_checksum) {
    client::refuse(409, "replaced", "version {} of {} is not the one that was opened; run the command again",
                   choice.version, choice.name);
  }
  return entry->version;
}

void ServedDatasets::close_idle() {
  const std::scoped_lock lock(mutex_);
  std::erase_if(entries_, [](const auto& entry) { return Clock::now() - entry.second.used > kDatasetIdleTimeout; });
}

}  // namespace skimdex::server
