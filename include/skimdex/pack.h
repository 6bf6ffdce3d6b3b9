// Many small files in few containers. A store is a folder or an s3:// address, or for reading a server's URL.
// docs/packs.md describes it.
#pragma once

#include <memory>

#include "skimdex/error.h"
#include "skimdex/run_options.h"

namespace skimdex {

struct PackedFile {
  std::string name;
  std::uint64_t size_bytes = 0;
  /// When it was last changed, in Unix seconds.
  std::int64_t changed_s = 0;
};

/// A file or container that a verb has left out, or found damaged.
struct PackFault {
  std::string name;
  std::string cause;
};

struct PackListing {
  /// In the order of their names.
  std::vector<PackedFile> files;
  std::vector<PackFault> faults;
};

struct PackReport {
  std::uint64_t files = 0;
  std::uint64_t bytes = 0;
  std::vector<PackFault> faults;
};

/// Thread-safe. When a name is not found, or another process has rewritten a container, it moves to the latest state.
/// A *pattern* is a name, a folder of names, or a glob. No patterns stand for all, and one that matches nothing throws.
class Pack {
 public:
  struct State;

  static Pack open(const std::string& store, const RunOptions& run = {});

  [[nodiscard]] std::string read(const std::string& name) const;
  /// For a file that may be large. Damage to such a one is thrown only after its last piece.
  void read(const std::string& name, const std::function<void(std::string_view piece)>& sink) const;
  /// Into the caller's memory: `room_for` gets the file's size, and returns where to put it. It may be called again,
  /// and then the last call counts. After an exception that memory holds nothing of use.
  void read_into(const std::string& name, const std::function<char*(std::size_t bytes)>& room_for) const;
  [[nodiscard]] PackListing list(const std::vector<std::string>& patterns = {}, const RunOptions& run = {}) const;
  /// Without `force`, a file that exists is a fault. It follows no link below `folder`.
  [[nodiscard]] PackReport extract(const std::string& folder, const std::vector<std::string>& patterns = {},
                                   bool force = false, const RunOptions& run = {}) const;
  /// Verifies every file, and the look-up.
  [[nodiscard]] PackReport check(const RunOptions& run = {}) const;

 private:
  explicit Pack(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

struct PackOptions {
  /// The store remembers it. 0 keeps the store's, which starts as 64 MB.
  std::uint64_t container_bytes = 0;
  /// Deletes each original once its copy is durable and has been compared with it.
  bool remove_sources = false;
};

/// Adds files and folders in one step. A name is the path from the parent of the one given, and replaces its like.
PackReport add_to_pack(const std::string& store, const std::vector<std::string>& paths, const PackOptions& options = {},
                       const RunOptions& run = {});

PackReport remove_from_pack(const std::string& store, const std::vector<std::string>& patterns,
                            const RunOptions& run = {});

/// Deletes what has been replaced or removed, and returns the bytes freed.
std::uint64_t compact_pack(const std::string& store, const RunOptions& run = {});

/// Makes the look-up anew from the containers, and reports the files that it then holds.
PackReport rebuild_pack(const std::string& store, const RunOptions& run = {});

}  // namespace skimdex
