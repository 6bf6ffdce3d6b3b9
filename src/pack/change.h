// Writing to a pack. All objects are new, and one commit publishes them.
#pragma once

#include "pack/view.h"

namespace skimdex {

/// Fills containers, and writes each once the next member does not fit.
class ContainerWriter {
 public:
  ContainerWriter(NewObjects& objects, std::uint64_t container_bytes) : objects_(objects), limit_(container_bytes) {}

  void add(ZipEntry entry, std::string_view data);
  /// Writes those that are pending. False if there are none.
  bool flush();

  [[nodiscard]] const ZipBuilder& pending() const { return pending_; }
  [[nodiscard]] const std::vector<std::string>& containers() const { return containers_; }
  /// Of the written ones. Their containers count from 0.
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
  /// They become a table, which hides those that the manifest still has.
  std::vector<MemberPlace> places;
  /// To be deleted afterwards, beside the containers and tables that the manifest has lost.
  std::vector<std::string> garbage;

  void take_written(const ContainerWriter& writer);
  /// Leaves an entry of the base behind for good.
  void drop(const ZipEntry& entry, const MemberPlace& place);
};

/// Calls `edit` on the latest state, and again if another writer comes first. `prepared` were written beforehand.
/// `base_of` stands in for PackView::latest.
void commit_change(const std::shared_ptr<Store>& store, NewObjects& prepared, const RunOptions& run,
                   const std::function<void(PackChange&)>& edit,
                   decltype(&PackView::latest) base_of = &PackView::latest);

/// Commits what `writer` was given. Its pending members join the open container.
void commit_members(const std::shared_ptr<Store>& store, NewObjects& prepared, const ContainerWriter& writer,
                    std::uint64_t container_bytes, const RunOptions& run);

/// Starts an empty pack unless there is one. Refuses a folder that holds something else.
void require_pack(Store& store);

}  // namespace skimdex
