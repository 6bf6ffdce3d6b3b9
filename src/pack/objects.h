// Reading and writing the objects of a pack's store.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <span>
#include <unordered_map>

#include "storage/store.h"

namespace skimdex {

inline constexpr std::uint64_t kPackPieceBytes = 8 << 20;

/// Returns memory for that many bytes.
using RoomFor = std::function<char*(std::size_t bytes)>;

inline RoomFor room_in(std::string& bytes) {
  return [&bytes](std::size_t size) { return bytes.assign(size, '\0').data(); };
}

/// Keeps objects open, within bounds. Thread-safe.
class PackObjects {
 public:
  struct Bytes {
    std::shared_ptr<const Blob> owner;
    std::string_view view;
  };

  /// Where copy() notes an object that it keeps open, so that the next copy from there takes no lock.
  using Shortcut = std::atomic<const Blob*>;

  explicit PackObjects(std::shared_ptr<Store> store) : store_(std::move(store)) {}

  [[nodiscard]] Store& store() const { return *store_; }
  [[nodiscard]] std::uint64_t size(const std::string& object) const { return open(object, 0)->size(); }
  /// Throws ErrorCode::kDamaged if the object ends first.
  [[nodiscard]] Bytes read(const std::string& object, std::uint64_t offset, std::uint64_t size) const;
  /// The same for a range that is unlikely to be read again.
  std::string_view copy(const std::string& object, Shortcut& shortcut, std::uint64_t offset, std::uint64_t size,
                        const RoomFor& room_for) const;

 private:
  std::shared_ptr<const Blob> open(const std::string& object, std::uint64_t bytes_to_read) const;

  std::shared_ptr<Store> store_;
  mutable std::mutex mutex_;
  mutable std::unordered_map<std::string, std::shared_ptr<const Blob>> open_;
  /// What the shortcuts point to.
  mutable std::vector<std::shared_ptr<const Blob>> pinned_;
  mutable std::uint64_t fetched_bytes_ = 0;
};

/// New objects, which are deleted again unless they are kept.
class NewObjects {
 public:
  explicit NewObjects(Store& store) : store_(store) {}
  NewObjects(const NewObjects&) = delete;
  NewObjects& operator=(const NewObjects&) = delete;
  ~NewObjects();

  /// Names are unique, and sort by their time. Returns the name, and its upload.
  std::pair<std::string, std::unique_ptr<Upload>> start(std::string_view folder, std::string_view ending);
  void publish(const std::string& object, Upload& upload);
  std::string write(std::string_view folder, std::string_view ending, std::initializer_list<std::string_view> parts);

  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  void keep(bool is_kept) { is_kept_ = is_kept; }

 private:
  Store& store_;
  std::vector<std::string> names_;
  bool is_kept_ = false;
};

/// What cannot be deleted now is left for compaction.
void discard_objects(Store& store, std::span<const std::string> objects);

}  // namespace skimdex
