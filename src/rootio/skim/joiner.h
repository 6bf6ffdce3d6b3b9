#pragma once

#include <atomic>
#include <memory>

#include "cache/raw_chunk.h"
#include "rootio/skim/chunk_reader.h"
#include "rootio/skim/class_catalog.h"
#include "rootio/skim/column_feed.h"
#include "rootio/skim/model_files.h"
#include "rootio/skim/output_file.h"
#include "tasks/skim_messages.h"

namespace skimdex::rootio {

/// The output file, and the state that all its trees share.
struct Destination {
  Destination(const std::string& folder, const std::string& name, int file_compression, bool reproducibly = false)
      : output(folder, name, file_compression, reproducibly),
        catalog(output.streamer_infos()),
        is_reproducible(reproducibly) {}

  /// Writes a distinct TProcessID for each process number that a source uses. Returns false if an earlier source has
  /// used a number for another process. Entries cannot be renumbered, since ROOT ignores a basket's process offset.
  bool add_processes(const std::vector<std::string>& uuids);

  OutputFile output;
  ClassCatalog catalog;
  bool is_reproducible;
  std::size_t threads = 1;
  /// See WriteTask::compression.
  std::optional<std::uint32_t> compression;
  cache::DecompressedChunks* unpacked = nullptr;
  std::vector<std::string> processes;
  /// The folders that trees in many folders have been written to. Each of them gets all those trees.
  std::set<std::string> tree_folders;
};

/// What a joiner works with. All of it must outlive the joiner.
struct JoinerInputs {
  const tasks::OutputTree& tree;
  ColumnFeed& feed;
  ModelFiles& models;
  const Heartbeat& heartbeat;
};

/// Builds one output tree from the entries of many files. The constructor reads the models (one source tree for each
/// layout), and throws if they cannot be joined. Once started, a joiner must not outlive the destination.
class Joiner {
 public:
  explicit Joiner(const Heartbeat& heartbeat) : heartbeat_(heartbeat) {}
  virtual ~Joiner() = default;

  /// Returns the ROOT compression setting of the first model's file, or else the format's usual one.
  [[nodiscard]] virtual int compression() const = 0;
  /// Returns, for each model, the branches that its chunks must hold.
  [[nodiscard]] virtual std::vector<cache::BranchNumbers> branches_to_fetch() const = 0;

  virtual void start(Destination& destination) = 0;
  void append(const tasks::SkimPart& part);
  /// Does the work on `part` that needs no ROOT, and returns a function to call instead of append(). Thread-safe.
  /// Subtracts the memory that it holds from `room_bytes`.
  std::function<void()> prepare(const tasks::SkimPart& part, std::atomic<std::int64_t>& room_bytes);
  /// Completes the tree, and adds notices and the number of bytes read to `reply`.
  virtual void finish(tasks::WriteReply& reply) = 0;

  virtual void append_chunk(const tasks::SkimPart& part, const cache::RawChunk& chunk) = 0;
  /// Appends entries that have stayed in their source. Baskets and pages that pass whole are copied as they are.
  virtual void copy_from(ChunkReader& source, const tasks::SkimPart& part) = 0;
  /// Appends entries to a tree that has only computed columns. See SkimPart::output_path for `output_path`.
  virtual void append_computed(const std::string& output_path, std::uint64_t entries) = 0;
  /// Writes out the entries that are still in memory.
  virtual void end_cluster() = 0;

 protected:
  const Heartbeat& heartbeat_;
  /// start() sets it.
  Destination* destination_ = nullptr;
  std::uint64_t bytes_read_ = 0;

 private:
  void merge(const tasks::SkimPart& part, const std::function<void(cache::RawChunk&&)>& on_chunk) const;
};

/// Throws if a kept branch has the name of a computed column.
void require_new_names(const std::vector<ColumnForm>& computed, const std::set<std::string>& kept);

/// These make the joiner of one stored tree, which is written at `path`.
std::unique_ptr<Joiner> make_tree_joiner(const JoinerInputs& inputs, const std::string& path);
std::unique_ptr<Joiner> make_rntuple_joiner(const JoinerInputs& inputs, const std::string& path);
inline std::unique_ptr<Joiner> make_stored_joiner(const JoinerInputs& inputs, const std::string& path) {
  return (inputs.tree.is_rntuple ? make_rntuple_joiner : make_tree_joiner)(inputs, path);
}

/// Makes the joiner of a tree in many folders. See WriteTask::repeated_folders.
std::unique_ptr<Joiner> make_folder_joiner(const JoinerInputs& inputs, const std::set<std::string>& repeated_folders);

}  // namespace skimdex::rootio
