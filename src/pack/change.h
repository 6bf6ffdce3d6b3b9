// Writes to a pack. A change only creates new objects, and one commit publishes them all.
#pragma once

#include "pack/view.h"

namespace skimdex::pack {

/// Fills a container in memory, and writes it to the store when the next member does not fit.
class ContainerWriter {
 public:
  ContainerWriter(NewObjects& objects, std::uint64_t container_bytes) : objects_(objects), limit_(container_bytes) {}

  void add(ZipEntry entry, std::string_view data);
  /// Writes the pending members as a container. Returns false if there are none.
  bool flush();

  [[nodiscard]] const ZipBuilder& pending() const { return pending_; }
  [[nodiscard]] const std::vector<std::string>& containers() const { return containers_; }
  /// Returns the places of the members written so far. Their container numbers are indices into containers().
  [[nodiscard]] const std::vector<MemberPlace>& places() const { return places_; }

 private:
  NewObjects& objects_;
  std::uint64_t limit_;
  ZipBuilder pending_;
  std::vector<std::string> containers_;
  std::vector<MemberPlace> places_;
};

/// One attempt at the next commit.
struct PackChange {
  const PackView& base;
  PackManifest manifest;
  NewObjects objects;
  /// These places become a new look-up table, which overrides the tables that the manifest still lists.
  std::vector<MemberPlace> places;
  /// Objects to delete after the commit, besides the containers and tables that the manifest no longer lists.
  std::vector<std::string> garbage;

  void add_containers(const ContainerWriter& writer);
  /// Discards an entry of the base. If it refers to a large file, that file's object becomes garbage.
  void drop(const ZipEntry& entry, const MemberPlace& place);
};

/// Calls `edit` on the latest state and commits the result, retrying if another writer commits first. `prepared` holds
/// the objects that were written beforehand. `base_of` loads the state to edit.
void commit_change(const std::shared_ptr<storage::Store>& store, NewObjects& prepared, const RunOptions& run,
                   const std::function<void(PackChange&)>& edit,
                   decltype(&PackView::latest) base_of = &PackView::latest);

/// Commits all members that were added to `writer`. Those still pending join the pack's open container.
void commit_members(const std::shared_ptr<storage::Store>& store, NewObjects& prepared, const ContainerWriter& writer,
                    std::uint64_t container_bytes, const RunOptions& run);

/// Creates an empty pack unless the store has one. Throws if the folder holds anything else.
void ensure_pack_exists(storage::Store& store);

}  // namespace skimdex::pack
