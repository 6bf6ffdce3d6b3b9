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

namespace skimdex::storage {

/// The bytes of a stored object. Thread-safe.
class Blob {
 public:
  virtual ~Blob() = default;

  [[nodiscard]] virtual std::uint64_t size() const = 0;
  /// The range must lie inside the object. The view lasts as long as the blob, and is aligned as `offset` is, up to 64.
  [[nodiscard]] virtual std::string_view read(std::uint64_t offset, std::uint64_t size) const = 0;
  /// Copies the bytes at `offset` into `into`. Prefer it to read() for bytes that are needed only once.
  virtual void copy(std::uint64_t offset, std::span<char> into) const {
    read(offset, into.size()).copy(into.data(), into.size());
  }
};

/// An object being written. Unless published, it leaves nothing behind.
class Upload {
 public:
  virtual ~Upload() = default;

  virtual void append(std::string_view bytes) = 0;
  /// Makes the whole object durable and visible in one step. Returns false if its name was taken first.
  virtual bool publish() = 0;
  /// Publishes over an existing object. Returns false, and changes nothing, while a process has it from Store::hold().
  virtual bool replace() = 0;
};

struct StoredObject {
  std::string name;
  std::uint64_t size_bytes = 0;
  std::chrono::seconds age{};
};

/// A set of immutable objects, which may only be replaced whole. They are named `folder/name`. Thread-safe.
class Store {
 public:
  virtual ~Store() = default;

  [[nodiscard]] virtual const std::string& address() const = 0;
  /// Returns whether the store is a local folder. Blobs of other stores keep in memory all that has been read.
  [[nodiscard]] virtual bool is_local() const = 0;
  /// Throws if two writers here could overwrite each other's versions.
  virtual void require_writable() {}
  [[nodiscard]] virtual std::unique_ptr<Blob> open(const std::string& name) const = 0;
  /// Opens an object for scattered calls of Blob::copy(). Reads may fail once the object is removed.
  [[nodiscard]] virtual std::unique_ptr<Blob> open_for_copies(const std::string& name) const { return open(name); }
  /// Opens an object of which a few small parts are needed. A server is asked for little more than those.
  [[nodiscard]] virtual std::unique_ptr<Blob> open_for_small_reads(const std::string& name) const { return open(name); }
  /// Prepares for up to `count` calls of open_for_copies(). It is cheapest before the program starts threads.
  virtual void expect_copies(std::size_t /*count*/) const {}
  /// Opens an object, and keeps it from being replaced while the blob exists, where the file system has locks.
  [[nodiscard]] virtual std::unique_ptr<Blob> hold(const std::string& name) const { return open(name); }
  /// Returns nullopt if the object does not exist.
  [[nodiscard]] virtual std::optional<StoredObject> describe(const std::string& name) const = 0;
  /// Returns the names inside `folder`, in no particular order. A folder that does not exist is empty.
  [[nodiscard]] virtual std::vector<std::string> list(const std::string& folder) const = 0;
  /// Returns the highest number among the names in `folder`, or 0 if no name is a number.
  [[nodiscard]] std::uint64_t highest_number(const std::string& folder) const {
    std::uint64_t highest = 0;
    for (const std::string& name : list(folder))
      highest = std::max(highest, number_in<std::uint64_t>(name).value_or(0));
    return highest;
  }
  /// Describes all objects in `folder`, including the leftovers of killed writers, whose names start with a dot.
  [[nodiscard]] virtual std::vector<StoredObject> describe_all(const std::string& folder) const = 0;
  virtual std::unique_ptr<Upload> create(const std::string& name) = 0;
  /// Removes an object. Does nothing if it does not exist.
  virtual void remove(const std::string& name) = 0;
};

/// Opens the store at s3://BUCKET/PREFIX or in a local folder. The folder is created with the first object.
std::unique_ptr<Store> open_store(const std::string& address, const CacheOptions& cache = {.enabled = false});

}  // namespace skimdex::storage
