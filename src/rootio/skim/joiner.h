#pragma once

#include <atomic>
#include <memory>

#include "cache/cells.h"
#include "rootio/skim/class_catalog.h"
#include "rootio/skim/output_file.h"
#include "tasks/skim_messages.h"

namespace skimdex {

/// What the trees of one output share.
struct Destination {
  Destination(const std::string& folder, const std::string& name, int compression, bool reproducibly = false)
      : output(folder, name, compression, reproducibly),
        catalog(output.class_descriptions()),
        is_reproducible(reproducibly) {}

  /// Gives each process number in a source's cells a process of its own. Returns false if an earlier source has taken
  /// one for another process. Cells cannot be renumbered: ROOT ignores the offset that a basket can store for that.
  bool add_processes(const std::vector<std::string>& uuids);

  OutputFile output;
  ClassCatalog catalog;
  bool is_reproducible;
  std::size_t threads = 1;
  UnpackedChunks* unpacked = nullptr;
  std::vector<std::string> processes;
};

/// Makes one tree of the output from the entries of many files. Its constructor reads the models, and throws if they
/// cannot be joined. Once started, it must not outlive the destination.
class Joiner {
 public:
  virtual ~Joiner() = default;

  /// Of the first model's file, as ROOT spells it.
  [[nodiscard]] virtual int compression() const = 0;
  /// For each model, the branches that chunks must hold.
  [[nodiscard]] virtual std::vector<BranchNumbers> branches_to_fetch() const = 0;

  virtual void start(Destination& destination) = 0;
  virtual void append(const SkimPart& part) = 0;
  /// Does the work on `part` that needs no ROOT, and returns what then stands for append(). Thread-safe. It takes the
  /// memory that it holds from `room_bytes`.
  virtual std::function<void()> prepare(const SkimPart& part, std::atomic<std::int64_t>& /*room_bytes*/) {
    return [this, &part] { append(part); };
  }
  /// Adds its notices, and the bytes that it read, to `reply`.
  virtual void finish(WriteReply& reply) = 0;
};

/// Both arguments must outlive the result.
std::unique_ptr<Joiner> make_tree_joiner(const OutputTree& tree, const Heartbeat& heartbeat);
std::unique_ptr<Joiner> make_rntuple_joiner(const OutputTree& tree, const Heartbeat& heartbeat);

}  // namespace skimdex
