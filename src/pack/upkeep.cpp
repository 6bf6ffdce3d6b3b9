// Removing files from a pack, compacting it, and rebuilding its look-up.
#include <algorithm>
#include <set>

#include "base/report.h"
#include "base/waiting.h"
#include "pack/change.h"

namespace skimdex {
namespace {

/// An object that no commit names is kept this long, since it may belong to a running writer.
constexpr std::chrono::hours kOrphanRetention{24};
constexpr std::array kPackFolders{"containers", "large", "lookup"};

std::uint64_t stored_bytes(const storage::Store& store) {
  std::uint64_t bytes = 0;
  for (const char* folder : kPackFolders) {
    for (const storage::StoredObject& object : store.describe_all(folder)) bytes += object.size_bytes;
  }
  return bytes;
}

/// Lists the places of all members. Throws if a container is unreadable, as skipping it would revive replaced files.
std::vector<pack::MemberPlace> places_in_containers(const pack::PackView& view, const RunOptions& run) {
  std::vector<pack::MemberPlace> places;
  std::vector<PackFault> faults;
  view.for_each_entry(faults, run,
                      [&](const pack::ZipEntry&, const pack::MemberPlace& place) { places.push_back(place); });
  if (!faults.empty()) {
    fail(ErrorCode::kDamaged,
         "{}: {}. Restore it; or to give up its files, move it away and run `skimdex pack rebuild`", faults[0].name,
         faults[0].cause);
  }
  return places;
}

void add_orphans(const storage::Store& store, std::set<std::string> used, pack::PackChange& change) {
  used.merge(change.base.manifest().objects());
  for (const char* folder : kPackFolders) {
    for (const storage::StoredObject& object : store.describe_all(folder)) {
      std::string name = fmt::format("{}/{}", folder, object.name);
      if (object.age > kOrphanRetention && !used.contains(name)) change.garbage.push_back(std::move(name));
    }
  }
}

void compact_containers(const storage::Store& store, pack::PackChange& change, const RunOptions& run) {
  const pack::PackView& base = change.base;
  const std::vector<pack::MemberPlace> all = places_in_containers(base, run);
  std::vector<pack::MemberPlace> latest = all;
  pack::keep_latest(latest);
  const auto is_live = [&](const pack::MemberPlace& place) {
    return place.kind() != pack::MemberKind::kRemoved &&
           *std::ranges::lower_bound(latest, place.key, {}, &pack::MemberPlace::key) == place;
  };
  std::set<std::uint32_t> rewritten;
  for (const pack::MemberPlace& place : all) {
    if (!is_live(place)) rewritten.insert(place.container);
  }
  // Rewrite the open container too, because it must remain the last one.
  if (!rewritten.empty() && change.manifest.is_last_open) rewritten.insert(change.manifest.containers.back().number);

  pack::ContainerWriter writer(change.objects, change.manifest.container_bytes);
  std::set<std::string> large_objects;
  std::vector<PackFault> faults;
  base.for_each_entry(faults, run, [&](const pack::ZipEntry& entry, const pack::MemberPlace& place) {
    if (!is_live(place)) return change.drop(entry, place);
    if (place.kind() == pack::MemberKind::kLarge)
      large_objects.insert(base.large_file(place, pack::MemberName::of(entry.name).name).object);
    rewritten.contains(place.container) ? writer.add(entry, base.unverified_data(place, entry.size).view)
                                        : change.places.push_back(place);
  });
  if (!faults.empty()) fail(ErrorCode::kDamaged, "{}: {}", faults[0].name, faults[0].cause);
  // After a rebuild, an entry and its copy may both be there.
  std::erase_if(change.garbage, [&](const std::string& object) { return large_objects.contains(object); });
  std::erase_if(change.manifest.containers, [&](const auto& each) { return rewritten.contains(each.number); });
  if (!rewritten.empty()) change.manifest.is_last_open = writer.flush();
  change.add_containers(writer);
  change.manifest.tables.clear();
  add_orphans(store, std::move(large_objects), change);
}

/// Returns the view to rebuild from. If no commit is readable, it has all containers, in the order of their creation.
std::shared_ptr<const pack::PackView> view_to_rebuild(const std::shared_ptr<storage::Store>& store) {
  const std::uint64_t commit = pack::latest_commit(*store);
  std::vector<std::string> names = store->list("containers");
  std::ranges::sort(names);
  pack::PackManifest manifest;
  try {
    manifest = pack::PackView::latest(store)->manifest();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kDamaged) throw;
    for (const std::string& name : names)
      manifest.containers.push_back({manifest.next_container++, "containers/" + name});
  }
  const auto is_gone = [&](const pack::ContainerRecord& container) {
    return !std::ranges::binary_search(names, container.object.substr(container.object.find('/') + 1));
  };
  manifest.is_last_open = manifest.is_last_open && !is_gone(manifest.containers.back());
  std::erase_if(manifest.containers, is_gone);
  return std::make_shared<const pack::PackView>(store, commit, std::move(manifest));
}

}  // namespace

PackReport remove_from_pack(const std::string& address, const std::vector<std::string>& patterns,
                            const RunOptions& run) {
  const ScopedWaitCallback cancellable(run);
  if (patterns.empty()) fail(ErrorCode::kBadRequest, "name the files to remove");
  PackListing listing = Pack::open(address, run).list(patterns, run);
  const std::shared_ptr<storage::Store> store = storage::open_store(address, run.cache);
  pack::NewObjects objects(*store);
  pack::ContainerWriter writer(objects, pack::PackView::latest(store)->manifest().container_bytes);
  PackReport report{listing.files.size(), 0, std::move(listing.faults)};
  for (const PackedFile& file : listing.files) {
    writer.add({pack::MemberName{pack::MemberKind::kRemoved, file.name}.entry_name()}, "");
    report.bytes += file.size_bytes;
  }
  if (report.files > 0) pack::commit_members(store, objects, writer, 0, run);
  return report;
}

std::uint64_t compact_pack(const std::string& address, const RunOptions& run) {
  const ScopedWaitCallback cancellable(run);
  const std::shared_ptr<storage::Store> store = storage::open_store(address, run.cache);
  std::ignore = pack::PackView::latest(store);
  const std::uint64_t before = stored_bytes(*store);
  pack::NewObjects none(*store);
  pack::commit_change(store, none, run, [&](pack::PackChange& change) { compact_containers(*store, change, run); });
  return before - std::min(before, stored_bytes(*store));
}

PackReport rebuild_pack(const std::string& address, const RunOptions& run) {
  const ScopedWaitCallback cancellable(run);
  const std::shared_ptr<storage::Store> store = storage::open_store(address, run.cache);
  std::ignore = view_to_rebuild(store);
  pack::NewObjects none(*store);
  const auto renew_tables = [&](pack::PackChange& change) {
    change.places = places_in_containers(change.base, run);
    change.manifest.tables.clear();
  };
  pack::commit_change(store, none, run, renew_tables, view_to_rebuild);
  PackListing listing = Pack::open(address, run).list({}, run);
  PackReport report{listing.files.size(), 0, std::move(listing.faults)};
  for (const PackedFile& file : listing.files) report.bytes += file.size_bytes;
  return report;
}

}  // namespace skimdex
