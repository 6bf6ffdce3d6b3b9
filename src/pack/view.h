// A pack as one commit left it.
#pragma once

#include <deque>
#include <set>

#include "pack/lookup.h"
#include "pack/zip.h"
#include "skimdex/pack.h"

namespace skimdex {

struct ContainerRecord {
  std::uint32_t number = 0;
  std::string object;

  SKIMDEX_FIELDS(number, object)
};

struct PackManifest {
  std::uint64_t container_bytes = 64'000'000;
  std::uint32_t next_container = 0;
  /// By number. Of two members with one name, that in the later container counts.
  std::vector<ContainerRecord> containers;
  bool is_last_open = false;
  /// A later one hides an earlier.
  std::vector<TableRecord> tables;

  SKIMDEX_FIELDS(container_bytes, next_container, containers, is_last_open, tables)

  [[nodiscard]] std::string stored() const;
  /// Its containers and tables.
  [[nodiscard]] std::set<std::string> objects() const;
};

struct NoPack : Error {
  explicit NoPack(const std::string& address) : Error(ErrorCode::kBadRequest, "there is no pack at " + address) {}
};

/// Where a file's bytes lie.
struct MemberData {
  std::string object;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::uint32_t crc = 0;
  bool is_in_container = false;
};

/// 0 if there is none.
std::uint64_t latest_commit(const Store& store);
std::string commit_object(std::uint64_t number);

using PieceSink = std::function<void(std::string_view)>;

/// Thread-safe.
class PackView {
 public:
  using MemberVisitor = std::function<void(const ZipEntry&, const MemberPlace&)>;

  PackView(std::shared_ptr<Store> store, std::uint64_t commit, PackManifest manifest);
  PackView(const PackView&) = delete;
  PackView& operator=(const PackView&) = delete;
  static std::shared_ptr<const PackView> latest(const std::shared_ptr<Store>& store);

  [[nodiscard]] const PackManifest& manifest() const { return manifest_; }
  [[nodiscard]] std::uint64_t commit() const { return commit_; }
  [[nodiscard]] const PackObjects& objects() const { return objects_; }
  /// Then a failure may just mean that a writer has deleted what this view names.
  [[nodiscard]] bool is_outdated() const { return latest_commit(objects_.store()) != commit_; }

  [[nodiscard]] std::optional<MemberPlace> find(MemberKey key, PlaceCheck check = PlaceCheck::kVerified) const;
  /// Those of the tables from `first_table` on, as keep_latest() leaves them.
  [[nodiscard]] std::vector<MemberPlace> places(std::size_t first_table = 0) const;

  [[nodiscard]] std::vector<ZipEntry> directory(const ContainerRecord& container) const;
  /// Goes through the entries of all containers in order. One that cannot be read is a fault.
  void for_each_entry(std::vector<PackFault>& faults, const RunOptions& run, const MemberVisitor& visitor) const;
  /// The same for the files that have been neither replaced nor removed.
  void for_each_file(std::vector<PackFault>& faults, const RunOptions& run, const MemberVisitor& visitor) const;
  /// Runs `work`, and turns damage, or an object that is missing, into a fault of `name`.
  bool attempt(std::string_view name, std::vector<PackFault>& faults, const std::function<void()>& work) const;

  /// The quick way to a file's content. False if it is large, or not there.
  [[nodiscard]] bool copy_small_file(std::string_view name, const RoomFor& room_for) const;
  /// Of a member, with and without a look at its checksum.
  [[nodiscard]] std::string data(const MemberPlace& place, std::string_view name) const;
  [[nodiscard]] PackObjects::Bytes unverified_data(const MemberPlace& place, std::uint32_t size) const;
  [[nodiscard]] LargeFile large_file(const MemberPlace& place, std::string_view name) const;
  /// Other programs need a member's header, though skimdex does not.
  void verify_header(const MemberPlace& place, const ZipEntry& entry) const;
  /// Reads nothing of a small file.
  [[nodiscard]] MemberData locate(const MemberPlace& place, std::string_view name) const;
  /// Gives a file's content, and returns its size.
  std::uint64_t read(const MemberPlace& place, std::string_view name, const PieceSink& sink) const;

 private:
  /// The manifest's containers again, in few cache lines.
  struct Container {
    std::uint64_t number = 0;
    mutable PackObjects::Shortcut shortcut = nullptr;
  };

  [[nodiscard]] std::size_t container_of(const MemberPlace& place) const;
  [[nodiscard]] const std::string& object_of(const MemberPlace& place) const;
  std::string_view copy(const MemberPlace& place, std::uint32_t skipped, std::uint32_t size,
                        const RoomFor& room_for) const;
  void copy_data(const MemberPlace& place, std::string_view name, const RoomFor& room_for) const;

  PackObjects objects_;
  std::uint64_t commit_;
  PackManifest manifest_;
  std::vector<Container> containers_;
  std::deque<LookupTable> tables_;
};

}  // namespace skimdex
