// A manifest is made of small pages, which versions share. A commit writes its new pages into one object, or a few.
#pragma once

#include <map>
#include <mutex>

#include "tag_index/object.h"
#include "tag_index/records.h"

namespace skimdex::tag_index {

inline std::string pages_path(std::uint64_t object) { return fmt::format("pages/{:016x}", object); }

/// Collects new pages. They can be read once finish() has returned.
class PageWriter {
 public:
  explicit PageWriter(storage::Store& store) : store_(store) {}

  PageRef add(std::string_view page);
  void finish();

 private:
  storage::Store& store_;
  std::uint64_t object_ = 0;
  std::optional<ObjectWriter> out_;
};

/// The error for a page that is damaged, or cannot be read.
struct PageError : Error {
  PageError(const Error& error, const std::string& own_address)
      : Error(error), address(std::make_shared<const std::string>(own_address)) {}

  /// The address of the page's object.
  std::shared_ptr<const std::string> address;
};

/// Reads pages, and verifies their checksums. Thread-safe.
class PageReader {
 public:
  /// A server is asked for ever more at once while pages that are `kInOrder` follow each other.
  enum class Access : std::uint8_t { kScattered, kInOrder };

  explicit PageReader(std::shared_ptr<const storage::Store> store) : store_(std::move(store)) {}

  [[nodiscard]] const storage::Store& store() const { return *store_; }
  [[nodiscard]] std::string read(const PageRef& page, Access access = Access::kScattered) const;
  /// Throws a PageError unless `holds`.
  void require(const PageRef& page, bool holds, std::string_view what) const;

 private:
  struct OpenObject {
    std::shared_ptr<const storage::Blob> blob;
    /// The bytes that were last asked for in order.
    EntryRange window;
  };

  [[nodiscard]] std::shared_ptr<const storage::Blob> open(std::uint64_t object) const;
  /// Returns the bytes to fetch along with a page that is read in order.
  [[nodiscard]] EntryRange window_around(const PageRef& page) const;

  std::shared_ptr<const storage::Store> store_;
  mutable std::mutex mutex_;
  mutable std::map<std::uint64_t, OpenObject> objects_;
  mutable std::uint64_t bytes_held_ = 0;
};

}  // namespace skimdex::tag_index
