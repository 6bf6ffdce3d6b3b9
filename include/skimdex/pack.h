// A pack stores many small files in a few ZIP containers. Its store is a folder, an s3:// address or, for reading only,
// a server's URL. See docs/packs.md.
#pragma once

#include <memory>

#include "skimdex/error.h"
#include "skimdex/run_options.h"

namespace skimdex {

struct PackedFile {
  std::string name;
  std::uint64_t size_bytes = 0;
  /// The time of the last modification, in Unix seconds.
  std::int64_t changed_s = 0;
};

/// A file or container that an operation skipped or found damaged.
struct PackFault {
  std::string name;
  std::string cause;
};

struct PackListing {
  /// The files are sorted by name.
  std::vector<PackedFile> files;
  std::vector<PackFault> faults;
};

struct PackReport {
  std::uint64_t files = 0;
  std::uint64_t bytes = 0;
  std::vector<PackFault> faults;
};

/// Reads a pack, from any thread. It moves to the latest state if a name is not found or a container was rewritten.
/// A *pattern* is a name, a folder, or a glob. An empty list matches all files. A pattern that matches nothing throws.
class Pack {
 public:
  struct State;

  static Pack open(const std::string& store, const RunOptions& run = {});

  [[nodiscard]] std::string read(const std::string& name) const;
  /// Passes a file to `sink` in pieces. If a large file is damaged, the error may come only after its last piece.
  void read(const std::string& name, const std::function<void(std::string_view piece)>& sink) const;
  /// Reads into the caller's memory. `room_for` gets the file's size and returns a buffer. If it is called again, the
  /// last buffer counts. After an exception, the buffer's content is unspecified.
  void read_into(const std::string& name, const std::function<char*(std::size_t bytes)>& room_for) const;
  [[nodiscard]] PackListing list(const std::vector<std::string>& patterns = {}, const RunOptions& run = {}) const;
  /// Writes files into `folder`, following no link below it. Without `force`, an existing file is reported as a fault.
  [[nodiscard]] PackReport extract(const std::string& folder, const std::vector<std::string>& patterns = {},
                                   bool force = false, const RunOptions& run = {}) const;
  /// Verifies every file and the look-up tables.
  [[nodiscard]] PackReport check(const RunOptions& run = {}) const;

 private:
  explicit Pack(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

struct PackOptions {
  /// The size of a container, which the store remembers. 0 keeps the store's setting, which is 64 MB at first.
  std::uint64_t container_bytes = 0;
  /// Deletes each original once its copy is durable and has been compared with it.
  bool remove_sources = false;
};

/// Adds files and folders in one commit. Names are relative to each path's parent, and replace files of the same name.
PackReport add_to_pack(const std::string& store, const std::vector<std::string>& paths, const PackOptions& options = {},
                       const RunOptions& run = {});

PackReport remove_from_pack(const std::string& store, const std::vector<std::string>& patterns,
                            const RunOptions& run = {});

/// Deletes what has been replaced or removed, and returns the bytes freed.
std::uint64_t compact_pack(const std::string& store, const RunOptions& run = {});

/// Rebuilds the look-up tables from the containers, and reports the files that the pack then holds.
PackReport rebuild_pack(const std::string& store, const RunOptions& run = {});

}  // namespace skimdex
