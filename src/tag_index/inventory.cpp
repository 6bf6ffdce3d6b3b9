#include "tag_index/inventory.h"

#include "tag_index/segment.h"
#include "tag_index/version_writer.h"

namespace skimdex::tag_index {
namespace {

void add_checksum_paths(const SourceRef& source, std::set<std::string>& paths) {
  if (!source.checksums.object.empty()) paths.insert(checksums_path(source.checksums.object));
}

/// Adds the paths of the objects that workers have written for a file.
void add_object_paths(const FileRecord& file, std::set<std::string>& paths) {
  for (const Span& span : file.spans) paths.insert(segment_path(span.segment));
  file.for_each_source([&](const SourceRef& source) { add_checksum_paths(source, paths); });
}

void add_object_paths(const Settings& settings, std::set<std::string>& paths) {
  for (const Join& join : settings.joins) {
    for (const JoinedFile& file : join.files) add_checksum_paths(file.source, paths);
  }
}

void require_fresh_objects(const storage::Store& store, const Inventory& inventory) {
  const Snapshot* base = inventory.base();
  std::set<std::string> named;
  std::set<std::string> named_before;
  add_object_paths(inventory.settings, named);
  if (base != nullptr) add_object_paths(base->manifest().settings, named_before);
  for (const auto& [number, file] : inventory.changed_files()) {
    add_object_paths(file, named);
    if (base != nullptr && number < base->manifest().file_numbers)
      add_object_paths(base->read_file(number), named_before);
  }
  for (const std::string& path : named) {
    if (named_before.contains(path)) continue;
    const std::optional<storage::StoredObject> object = store.describe(path);
    if (object && object->age < kMinAgePruned / 2) continue;
    fail(ErrorCode::kFailed, "this command stood still so long that its work may be pruned from {}; run it again",
         store.address());
  }
}

/// Stores the pages that a version of format 1 was converted into, so that its successor can share them.
void store_converted_pages(const storage::Store& converted, storage::Store& store) {
  for (const std::string& name : converted.list("pages")) {
    const std::unique_ptr<storage::Blob> blob = converted.open("pages/" + name);
    const std::unique_ptr<storage::Upload> upload = store.create("pages/" + name);
    upload->append(blob->read(0, blob->size()));
    if (!upload->publish()) fail(ErrorCode::kFailed, "{} has pages/{} already", store.address(), name);
  }
}

}  // namespace

Inventory::Inventory(const Snapshot* base) : base_(base) {
  if (base == nullptr) return;
  const Manifest& manifest = base->manifest();
  settings = manifest.settings;
  schemas = manifest.whole_schemas();
  for (const Failure& failure : manifest.failures) failures[failure.address] = failure;
  file_numbers_ = manifest.file_numbers;
}

FileRecord Inventory::file(std::uint64_t number) const {
  if (const auto changed = changed_.find(number); changed != changed_.end()) return changed->second;
  return base_ != nullptr && number < base_->manifest().file_numbers ? base_->read_file(number) : FileRecord();
}

void Inventory::for_each_file(const FileVisitor& visitor) const {
  std::uint64_t next = 0;
  const auto visit_changed_before = [&](std::uint64_t end) {
    for (auto file = changed_.lower_bound(next); file != changed_.end() && file->first < end; ++file) {
      if (!file->second.source.address.empty()) visitor(file->first, file->second);
    }
    next = end;
  };
  if (base_ != nullptr) {
    base_->for_each_file([&](std::uint64_t number, const FileRecord& file, EntryRange) {
      const bool is_changed = changed_.contains(number);
      visit_changed_before(number + 1);
      if (!is_changed) visitor(number, file);
    });
  }
  visit_changed_before(file_numbers_);
}

std::vector<std::uint64_t> Inventory::numbers_with(std::uint64_t hash, std::string SourceRef::* field,
                                                   const std::string& wanted) const {
  std::set<std::uint64_t> candidates;
  for (auto key = hashes_.lower_bound({hash}); key != hashes_.end() && key->high == hash; ++key)
    candidates.insert(key->low);
  if (base_ != nullptr) {
    base_->lookup_tree().walk(TreeKey{hash}, TreeKey{hash, UINT64_MAX},
                              [&](const TreeEntry& item, const TreePlace&) { candidates.insert(item.key.low); });
  }
  std::vector<std::uint64_t> numbers;
  std::ranges::copy_if(candidates, std::back_inserter(numbers),
                       [&](std::uint64_t number) { return file(number).source.*field == wanted; });
  return numbers;
}

std::optional<std::uint64_t> Inventory::find(const std::string& address) const {
  const std::vector<std::uint64_t> numbers = numbers_with(hash_of_address(address), &SourceRef::address, address);
  return numbers.empty() ? std::nullopt : std::optional(numbers.back());
}

std::vector<std::uint64_t> Inventory::find_identity(const std::string& identity) const {
  return numbers_with(hash_of_identity(identity), &SourceRef::identity, identity);
}

void Inventory::set_file(std::uint64_t number, FileRecord file) {
  if (file.source.address.empty()) file = {};
  for (const TreeKey& key : lookup_keys(number, file)) hashes_.insert(key);
  changed_.insert_or_assign(changed_.end(), number, std::move(file));
  file_numbers_ = std::max(file_numbers_, number + 1);
}

std::uint64_t Inventory::add_file(FileRecord file) {
  set_file(file_numbers_, std::move(file));
  return file_numbers_ - 1;
}

std::unique_ptr<const Snapshot> latest_snapshot(const std::shared_ptr<storage::Store>& store) {
  return latest_version(*store) == 0 ? nullptr : std::make_unique<const Snapshot>(store);
}

std::uint64_t commit(const std::shared_ptr<storage::Store>& store, const std::string& command,
                     const std::function<void(Inventory&)>& change) {
  store->require_writable();
  while (true) {
    const std::unique_ptr<const Snapshot> latest = latest_snapshot(store);
    const std::uint64_t version = latest ? latest->version() : 0;
    Inventory inventory(latest.get());
    change(inventory);
    VersionRoot root = write_version(inventory, *store);
    if (latest && &latest->pages().store() != store.get()) {
      store_converted_pages(latest->pages().store(), *store);
    } else if (latest && encode(root) == encode(latest->root())) {
      return version;
    }
    root.made = std::time(nullptr);
    root.command = command;
    require_fresh_objects(*store, inventory);
    if (ObjectWriter(*store, manifest_path(version + 1), kManifestMagic).finish(encode(root))) return version + 1;
    // On NFS, a link that succeeded can be reported as a clash. The pages are then in use, so they are left to pruning.
  }
}

}  // namespace skimdex::tag_index
