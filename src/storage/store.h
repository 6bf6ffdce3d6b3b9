#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "skimdex/cache.h"

namespace skimdex {

/// The bytes of a stored object. Thread-safe.
class Blob {
 public:
  virtual ~Blob() = default;

  [[nodiscard]] virtual std::uint64_t size() const = 0;
  /// The range must lie inside the object. The view lasts as long as the blob, and is aligned as `offset` is, up to 64.
  [[nodiscard]] virtual std::string_view read(std::uint64_t offset, std::uint64_t size) const = 0;
  /// The same bytes, for a reader that needs them once.
  virtual void copy(std::uint64_t offset, std::span<char> into) const {
    read(offset, into.size()).copy(into.data(), into.size());
  }
};

/// An object being written. Unless published, it leaves nothing behind.
class Upload {
 public:
  virtual ~Upload() = default;

  virtual void append(std::string_view bytes) = 0;
  /// Makes the whole object durable and visible in one step. False if its name was taken first.
  virtual bool publish() = 0;
  /// The same over an object that exists. False, with no change, while some process holds that.
  virtual bool replace() = 0;
};

struct StoredObject {
  std::string name;
  std::uint64_t size_bytes = 0;
  std::chrono::seconds age{};
};

/// Objects that never change, but may be replaced whole. They are named `folder/name`. Thread-safe.
class Store {
 public:
  virtual ~Store() = default;

  [[nodiscard]] virtual const std::string& address() const = 0;
  /// If not, a blob takes memory for all that has been read of it.
  [[nodiscard]] virtual bool is_local() const = 0;
  /// Throws if two writers here could overwrite each other's versions.
  virtual void require_writable() {}
  [[nodiscard]] virtual std::unique_ptr<Blob> open(const std::string& name) const = 0;
  /// Like open(), for a blob of which scattered parts are copied. Reads may fail once the object is removed.
  [[nodiscard]] virtual std::unique_ptr<Blob> open_for_copies(const std::string& name) const { return open(name); }
  /// Says that up to `count` objects will be opened so. It costs least before the program starts threads.
  virtual void expect_copies(std::size_t /*count*/) const {}
  /// Like open(), and keeps the object from being replaced while the blob lasts, where the file system has locks.
  [[nodiscard]] virtual std::unique_ptr<Blob> hold(const std::string& name) const { return open(name); }
  /// Nothing if it is not there.
  [[nodiscard]] virtual std::optional<StoredObject> describe(const std::string& name) const = 0;
  /// The names inside `folder`, in no order; none if it does not exist.
  [[nodiscard]] virtual std::vector<std::string> list(const std::string& folder) const = 0;
  /// Among those names; 0 if none is a number.
  [[nodiscard]] std::uint64_t highest_number(const std::string& folder) const {
    std::uint64_t highest = 0;
    for (const std::string& name : list(folder))
      highest = std::max(highest, number_in<std::uint64_t>(name).value_or(0));
    return highest;
  }
  /// With what killed writers left, whose names start with a dot.
  [[nodiscard]] virtual std::vector<StoredObject> describe_all(const std::string& folder) const = 0;
  virtual std::unique_ptr<Upload> create(const std::string& name) = 0;
  /// It may be gone already.
  virtual void remove(const std::string& name) = 0;
};

/// The store in a local folder, which is made when the first object is, or at s3://BUCKET/PREFIX.
std::unique_ptr<Store> open_store(const std::string& address, const CacheOptions& cache = {.enabled = false});

}  // namespace skimdex
