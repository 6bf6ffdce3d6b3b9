#include "pack/change.h"

#include <fcntl.h>

#include <algorithm>

#include "base/file.h"
#include "base/report.h"
#include "base/waiting.h"

namespace skimdex::pack {
namespace {

/// Old commits are kept this long, so that a writer with a stale view cannot reuse a deleted commit's number.
constexpr std::chrono::minutes kCommitRetention{10};
constexpr std::uint64_t kSmallTablePlaces = 4096;
constexpr std::chrono::milliseconds kWriterRetryDelay{10};

/// Locks a local store. The lock only saves writers from repeating work, so a file system without locks is safe too.
Descriptor lock_for_writing(const storage::Store& store) {
  if (!store.is_local()) return Descriptor();
  Descriptor lock = open_file(store.address() + "/lock", O_RDWR | O_CREAT);
  while (!try_lock(lock)) pause_for(kWriterRetryDelay);
  return lock;
}

/// Writes the change's places as a new look-up table, merged with the small tables before it. Each table stays over
/// twice as large as the next, so there are few tables and a place is seldom rewritten.
void add_table(PackChange& change) {
  std::vector<TableRecord>& tables = change.manifest.tables;
  std::size_t kept = tables.size();
  for (std::uint64_t size = change.places.size();
       kept > 0 && tables[kept - 1].places <= std::max(2 * size, kSmallTablePlaces);)
    size += tables[--kept].places;
  std::vector<MemberPlace> places = kept < tables.size() ? change.base.places(kept) : std::vector<MemberPlace>();
  places.insert(places.end(), change.places.begin(), change.places.end());
  keep_latest(places);
  tables.resize(kept);
  if (!places.empty()) tables.push_back(write_table(places, change.objects));
}

/// Publishes the next commit. Returns false if another writer has committed first.
bool publish_change(storage::Store& store, PackChange& change, NewObjects& prepared) {
  const auto start = std::chrono::system_clock::now();
  if (change.base.is_outdated()) return false;
  // Compaction deletes objects that stay uncommitted for a day. Checking the first, which is the oldest, is enough.
  for (const NewObjects* objects : {&prepared, &change.objects}) {
    if (!objects->names().empty() && !store.describe(objects->names()[0]))
      fail(ErrorCode::kFailed, "{} was deleted before it could be committed", objects->names()[0]);
  }
  const std::unique_ptr<storage::Upload> upload = store.create(commit_object(change.base.commit() + 1));
  upload->append(change.manifest.stored());
  // Keep the objects if publish() throws, since the commit may have been stored anyway.
  prepared.keep(true);
  change.objects.keep(true);
  const bool is_published = upload->publish();
  prepared.keep(is_published);
  change.objects.keep(is_published);
  if (is_published && std::chrono::system_clock::now() - start > kCommitRetention / 2)
    fail(ErrorCode::kFailed, "the commit took so long that it may not count; run the command again");
  return is_published;
}

void clean_up(storage::Store& store, PackChange& change) {
  std::ranges::set_difference(change.base.manifest().objects(), change.manifest.objects(),
                              std::back_inserter(change.garbage));
  for (const storage::StoredObject& commit : store.describe_all("commits")) {
    if (commit.age > kCommitRetention && std::strtoull(commit.name.c_str(), nullptr, 10) <= change.base.commit())
      change.garbage.push_back("commits/" + commit.name);
  }
  discard_objects(store, change.garbage);
}

/// Copies the members of the open container to `writer`, except those that `new_keys` replace.
void copy_open_container(PackChange& change, const std::vector<MemberKey>& new_keys, ContainerWriter& writer,
                         const RunOptions& run) {
  if (!std::exchange(change.manifest.is_last_open, false)) return;
  const ContainerRecord open = change.manifest.containers.back();
  std::vector<ZipEntry> entries;
  std::vector<PackFault> faults;
  if (!change.base.attempt(open.object, faults, [&] { entries = change.base.directory(open); }))
    return notify(run, "warning: {} is sealed as it is: {}", open.object, faults[0].cause);
  change.manifest.containers.pop_back();
  for (const ZipEntry& entry : entries) {
    const MemberPlace place = place_of(entry, open.number);
    std::ranges::binary_search(new_keys, place.key)
        ? change.drop(entry, place)
        : writer.add(entry, change.base.unverified_data(place, entry.size).view);
  }
}

}  // namespace

void ContainerWriter::add(ZipEntry entry, std::string_view data) {
  if (pending_.bytes_with(entry) > limit_) flush();
  pending_.add(std::move(entry), data);
}

bool ContainerWriter::flush() {
  if (pending_.entries().empty()) return false;
  for (const ZipEntry& entry : pending_.entries()) places_.push_back(place_of(entry, containers_.size()));
  containers_.push_back(objects_.write("containers", ".zip", {pending_.body(), pending_.trailer()}));
  pending_.clear();
  return true;
}

void PackChange::add_containers(const ContainerWriter& writer) {
  for (const MemberPlace& place : writer.places()) places.emplace_back(place).container += manifest.next_container;
  for (const std::string& object : writer.containers())
    manifest.containers.push_back({manifest.next_container++, object});
}

void PackChange::drop(const ZipEntry& entry, const MemberPlace& place) {
  if (place.kind() != MemberKind::kLarge) return;
  std::vector<PackFault> ignored;
  base.attempt(entry.name, ignored,
               [&] { garbage.push_back(base.large_file(place, MemberName::of(entry.name).name).object); });
}

void commit_change(const std::shared_ptr<storage::Store>& store, NewObjects& prepared, const RunOptions& run,
                   const std::function<void(PackChange&)>& edit, decltype(&PackView::latest) base_of) {
  store->require_writable();
  const Descriptor lock = lock_for_writing(*store);
  for (;; pause_with_jitter(kWriterRetryDelay)) {
    const std::shared_ptr<const PackView> base = base_of(store);
    PackChange change{*base, base->manifest(), NewObjects(*store)};
    try {
      edit(change);
      add_table(change);
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kCancelled || !base->is_outdated()) throw;
      continue;
    }
    throw_if_cancelled(run);
    if (publish_change(*store, change, prepared)) return clean_up(*store, change);
  }
}

void commit_members(const std::shared_ptr<storage::Store>& store, NewObjects& prepared, const ContainerWriter& writer,
                    std::uint64_t container_bytes, const RunOptions& run) {
  const ZipBuilder& pending = writer.pending();
  std::vector<MemberKey> keys;
  std::ranges::transform(writer.places(), std::back_inserter(keys), &MemberPlace::key);
  for (const ZipEntry& entry : pending.entries()) keys.push_back(place_of(entry, 0).key);
  std::ranges::sort(keys);
  commit_change(store, prepared, run, [&](PackChange& change) {
    if (container_bytes > 0) change.manifest.container_bytes = container_bytes;
    ContainerWriter last(change.objects, change.manifest.container_bytes);
    copy_open_container(change, keys, last, run);
    for (const ZipEntry& entry : pending.entries()) last.add(entry, pending.data_of(entry));
    change.manifest.is_last_open = last.flush();
    change.add_containers(writer);
    change.add_containers(last);
  });
}

void ensure_pack_exists(storage::Store& store) {
  if (latest_commit(store) > 0 || !store.list("containers").empty()) return;
  if (store.is_local() && std::filesystem::is_regular_file(store.address()))
    fail(ErrorCode::kBadRequest, "{} is a file; name the store first, and then what to add", store.address());
  for (const std::string& name : store.is_local() ? store.list("") : store.list("versions")) {
    if (latest_commit(store) == 0 && name != "commits")
      fail(ErrorCode::kBadRequest, "{} is no pack, and holds {}; name the store first", store.address(), name);
  }
  store.require_writable();
  if (latest_commit(store) > 0) return;
  const std::unique_ptr<storage::Upload> upload = store.create(commit_object(1));
  upload->append(PackManifest().stored());
  upload->publish();
}

}  // namespace skimdex::pack
