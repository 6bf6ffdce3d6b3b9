#pragma once

#include <memory>

#include "sources/sources.h"
#include "tag_index/block_checksums.h"

class TFile;
class TKey;
class TTree;

namespace skimdex::rootio {

class CachedEvents;

/// Sets up ROOT for a worker; call it once. ROOT's errors are then collected for take_root_error() instead of printed,
/// and a crash ends the process immediately, with no stack trace.
void start_root();

/// Has ROOT build the classes that it needs to read any tree, so that the workers that are forked later share them.
void prepare_for_reading();

/// Loads a shared library. Throws ErrorCode::kBadRequest with the dynamic loader's message.
void load_library(const std::string& name);

/// Loads libHist, which is not linked because it would slow every worker's start. Use it by virtual calls only.
void load_histogram_classes();

/// Returns and clears the first error that ROOT reported on this thread since the last call. Empty if there was none.
std::string take_root_error();

/// A ROOT file open for reading. Errors give only the cause, and the caller adds the file's name.
class SourceFile {
 public:
  /// Throws if the file is missing or is not a ROOT file. One that is cut short, or was never closed by its writer, is
  /// refused too, unless `recovers` asks for what ROOT can recover of it.
  SourceFile(const std::string& address, Heartbeat heartbeat, bool recovers = false);
  /// Also throws ErrorCode::kSourceChanged if the file is not the one that was indexed.
  SourceFile(const SourceRef& source, Heartbeat heartbeat);
  struct ForIndexing {
    /// The dataset's record for this address, or null. Its checksums are reused if the file is untouched.
    const SourceRef* known = nullptr;
    bool recovers = false;
  };
  /// Opens a file for indexing, and records the checksums of what is read. Reads all of it unless it is on a server.
  SourceFile(const std::string& address, ForIndexing indexing, Heartbeat heartbeat);
  ~SourceFile();

  /// Returns the address and the stamp at the time of opening. Pass it to require_unchanged() after reading.
  [[nodiscard]] const SourceRef& source() const;
  /// Returns source() with its identity filled in, and its content digest too if all block checksums are known.
  [[nodiscard]] SourceRef identified() const;
  /// Returns null unless reads are checked against checksums.
  [[nodiscard]] const tag_index::BlockChecksums* checksums() const;
  /// Returns whether every byte that is read is verified against a checksum that was taken earlier.
  [[nodiscard]] bool has_all_checksums() const {
    return !source().content.empty() && !source().checksums.object.empty();
  }
  /// Reads the chosen blocks, and throws unless they match the checksums stored at `place`.
  void verify(const ChecksumLocation& place, tag_index::BlockChecksums::Blocks which);

  /// Returns the paths of the TTrees and RNTuples in all folders, each once, without reading them.
  [[nodiscard]] const std::vector<std::string>& tree_paths() const;
  /// Returns the paths of all other objects, such as histograms.
  [[nodiscard]] const std::vector<std::string>& other_paths() const;
  /// Returns the tree of this path, or else those that it matches as a glob, with `DF_9` before `DF_10`.
  [[nodiscard]] std::vector<std::string> trees_matching(const std::string& path) const;
  [[nodiscard]] bool has_tree(const std::string& path) const { return !trees_matching(path).empty(); }
  [[nodiscard]] bool is_rntuple(const std::string& path) const;
  /// Returns the key of the newest cycle of a tree or an object. Throws if there is none.
  [[nodiscard]] TKey& key(const std::string& path) const;

  /// Returns the newest cycle of a TTree, which the file owns.
  TTree& tree(const std::string& path);
  TFile& file();
  /// Fills `bytes` from the file, bypassing ROOT. Throws ErrorCode::kDamaged if the range lies outside the file.
  void read_at(std::uint64_t position, std::span<char> bytes) const;
  void send_heartbeat() const;

  /// Readers take raw entries from these events, if they are not null, before they turn to the file.
  void set_cached_events(CachedEvents* events) { cached_events_ = events; }
  [[nodiscard]] CachedEvents* cached_events() const { return cached_events_; }

 private:
  struct State;
  std::unique_ptr<State> state_;
  CachedEvents* cached_events_ = nullptr;
};

}  // namespace skimdex::rootio
