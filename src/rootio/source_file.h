#pragma once

#include <memory>

#include "sources/sources.h"
#include "tag_index/block_checksums.h"

class TBranch;
class TFile;
class TTree;

namespace skimdex {

struct Basket;

/// Readies ROOT for a worker, once: its messages are collected for errors instead of printed, and a crash ends the
/// process at once, with no stack trace.
void start_root();

/// Throws ErrorCode::kBadRequest with the loader's own words.
void load_library(const std::string& name);

/// Linking libHist would slow the start of every worker. So it is loaded on demand, and reached by virtual calls alone.
void load_histogram_classes();

/// The first error that ROOT reported on this thread since the last call; empty if there was none.
std::string take_root_error();

/// A ROOT file open for reading. Errors give the bare cause, and the caller names the file.
class SourceFile {
 public:
  /// Throws if the file is missing, is not a ROOT file, is cut short, or was never closed by its writer.
  SourceFile(const std::string& address, Heartbeat heartbeat);
  /// Also throws ErrorCode::kSourceChanged if the file is not the one that was indexed.
  SourceFile(const SourceRef& source, Heartbeat heartbeat);
  struct ForIndexing {
    /// What the dataset has at this address, or null. Its checksums are taken over if the file is untouched.
    const SourceRef* known = nullptr;
  };
  /// Learns the checksums of what is read, and reads all of a file that is on no server.
  SourceFile(const std::string& address, ForIndexing indexing, Heartbeat heartbeat);
  ~SourceFile();

  /// The address, and the stamp at the time of opening. Pass it to require_unchanged() after reading.
  [[nodiscard]] const SourceRef& source() const;
  /// The same with its identity, and with its content if all its blocks are known.
  [[nodiscard]] SourceRef identified() const;
  /// Null unless reads are checked.
  [[nodiscard]] const BlockChecksums* checksums() const;
  /// Reads blocks, and throws unless they have the checksums at `place`.
  void verify(const ChecksumPlace& place, BlockChecksums::Blocks which);

  /// The paths of the TTrees and RNTuples in all folders, each once. Reads none of them.
  [[nodiscard]] const std::vector<std::string>& tree_paths() const;
  /// The paths of all other objects, such as histograms.
  [[nodiscard]] const std::vector<std::string>& other_paths() const;
  [[nodiscard]] bool is_rntuple(const std::string& path) const;

  /// The newest cycle of a TTree, owned by the file.
  TTree& tree(const std::string& path);
  TFile& file();
  /// Fills `bytes` from the file, past ROOT. Throws ErrorCode::kDamaged if they lie outside it.
  void read_at(std::uint64_t position, std::span<char> bytes) const;
  void beat() const;

  /// Gives a basket that holds the entry, valid until its next call, or null to have the file read.
  using BasketSource = std::function<const Basket*(const TBranch& branch, std::uint64_t entry)>;
  void stand_in_for_baskets(BasketSource stand_in) { stand_in_ = std::move(stand_in); }
  [[nodiscard]] const Basket* stand_in(const TBranch& branch, std::uint64_t entry) const {
    return stand_in_ ? stand_in_(branch, entry) : nullptr;
  }

 private:
  struct State;
  std::unique_ptr<State> state_;
  BasketSource stand_in_;
};

}  // namespace skimdex
