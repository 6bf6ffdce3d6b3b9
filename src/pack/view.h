// A read-only view of a pack at one commit.
#pragma once

#include <deque>
#include <set>

#include "pack/lookup.h"
#include "pack/zip.h"
#include "skimdex/pack.h"

namespace skimdex::pack {

struct ContainerRecord {
  std::uint32_t number = 0;
  std::string object;

  SKIMDEX_FIELDS(number, object)
};

struct PackManifest {
  std::uint64_t container_bytes = 64'000'000;
  std::uint32_t next_container = 0;
  /// The containers are sorted by number. If two members have the same name, the one in the later container counts.
  std::vector<ContainerRecord> containers;
  bool is_last_open = false;
  /// A later table overrides an earlier one.
  std::vector<TableRecord> tables;

  SKIMDEX_FIELDS(container_bytes, next_container, containers, is_last_open, tables)

  [[nodiscard]] std::string stored() const;
  /// Returns the object names of all containers and tables.
  [[nodiscard]] std::set<std::string> objects() const;
};

struct NoPack : Error {
  explicit NoPack(const std::string& address) : Error(ErrorCode::kBadRequest, "there is no pack at " + address) {}
};

/// Says which object holds a file's content, and where.
struct MemberData {
  std::string object;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::uint32_t crc = 0;
  bool is_in_container = false;
};

/// Returns the number of the latest commit, or 0 if there is none.
std::uint64_t latest_commit(const storage::Store& store);
std::string commit_object(std::uint64_t number);

using PieceSink = std::function<void(std::string_view)>;

/// Reads a pack as of one commit. It is thread-safe.
class PackView {
 public:
  using MemberVisitor = std::function<void(const ZipEntry&, const MemberPlace&)>;

  PackView(std::shared_ptr<storage::Store> store, std::uint64_t commit, PackManifest manifest);
  PackView(const PackView&) = delete;
  PackView& operator=(const PackView&) = delete;
  static std::shared_ptr<const PackView> latest(const std::shared_ptr<storage::Store>& store);

  [[nodiscard]] const PackManifest& manifest() const { return manifest_; }
  [[nodiscard]] std::uint64_t commit() const { return commit_; }
  [[nodiscard]] const PackObjects& objects() const { return objects_; }
  /// Returns whether a newer commit exists. If so, a failed read may only mean that a writer has deleted the object.
  [[nodiscard]] bool is_outdated() const { return latest_commit(objects_.store()) != commit_; }

  [[nodiscard]] std::optional<MemberPlace> find(MemberKey key, PlaceCheck check = PlaceCheck::kVerified) const;
  /// Returns the latest place of each key in the tables from `first_table` on, sorted by key.
  [[nodiscard]] std::vector<MemberPlace> places(std::size_t first_table = 0) const;

  [[nodiscard]] std::vector<ZipEntry> directory(const ContainerRecord& container) const;
  /// Visits the entries of all containers in order. An unreadable container is added to `faults`.
  void for_each_entry(std::vector<PackFault>& faults, const RunOptions& run, const MemberVisitor& visitor) const;
  /// Like for_each_entry(), but visits only files that have been neither replaced nor removed.
  void for_each_file(std::vector<PackFault>& faults, const RunOptions& run, const MemberVisitor& visitor) const;
  /// Runs `work`. If it meets damage or a missing object, adds a fault for `name` and returns false.
  bool attempt(std::string_view name, std::vector<PackFault>& faults, const std::function<void()>& work) const;

  /// Copies a small file's content by the fastest path. Returns false if the file is large or absent.
  [[nodiscard]] bool copy_small_file(std::string_view name, const BufferProvider& get_buffer) const;
  /// Both return a member's data. data() verifies its CRC, and unverified_data() does not.
  [[nodiscard]] std::string data(const MemberPlace& place, std::string_view name) const;
  [[nodiscard]] PackObjects::Bytes unverified_data(const MemberPlace& place, std::uint32_t size) const;
  [[nodiscard]] LargeFile large_file(const MemberPlace& place, std::string_view name) const;
  /// Throws if a member's ZIP header is damaged. skimdex does not need the header, but other ZIP readers do.
  void verify_header(const MemberPlace& place, const ZipEntry& entry) const;
  /// Returns where a file's content is stored. For a small file, this reads nothing.
  [[nodiscard]] MemberData locate(const MemberPlace& place, std::string_view name) const;
  /// Passes a file's content to `sink` in pieces, and returns its size.
  std::uint64_t read(const MemberPlace& place, std::string_view name, const PieceSink& sink) const;

 private:
  /// A compact copy of the manifest's container list, so that a search touches few cache lines.
  struct Container {
    std::uint64_t number = 0;
    mutable PackObjects::CachedBlob cached_blob = nullptr;
  };

  [[nodiscard]] std::size_t container_of(const MemberPlace& place) const;
  [[nodiscard]] const std::string& object_of(const MemberPlace& place) const;
  std::string_view copy(const MemberPlace& place, std::uint32_t skipped, std::uint32_t size,
                        const BufferProvider& get_buffer) const;
  void copy_data(const MemberPlace& place, std::string_view name, const BufferProvider& get_buffer) const;

  PackObjects objects_;
  std::uint64_t commit_;
  PackManifest manifest_;
  std::vector<Container> containers_;
  std::deque<LookupTable> tables_;
};

}  // namespace skimdex::pack
