#include "dataset/skim_writer.h"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "base/file.h"
#include "base/report.h"
#include "base/text.h"

namespace skimdex {
namespace {

/// Bounds the size of a task's message.
constexpr std::size_t kMostRangesInTask = 1 << 18;
/// A stretch of a file is shared among workers only if each gets this much of it.
constexpr double kLeastShareBytes = 32e6;

[[noreturn]] void refuse_existing(const std::string& output) {
  fail(ErrorCode::kBadRequest, "{} exists; --force replaces it", output);
}

/// Returns the folder of the output.
std::filesystem::path check_output(const SkimOptions& options, const std::vector<SkimSource>& sources) {
  const std::string& output = options.output;
  if (output.empty()) fail(ErrorCode::kBadRequest, "the output has no name");
  std::filesystem::path folder = std::filesystem::absolute(output).parent_path();
  struct stat existing{};
  if (::stat(folder.c_str(), &existing) != 0 || !S_ISDIR(existing.st_mode)) {
    fail(ErrorCode::kBadRequest, "cannot write {}: there is no folder {}", output, folder.native());
  }
  if (::lstat(output.c_str(), &existing) != 0) return folder;
  if (::stat(output.c_str(), &existing) == 0) {
    if (!S_ISREG(existing.st_mode)) fail(ErrorCode::kBadRequest, "the output {} is not a regular file", output);
    for (const SkimSource& source : sources) {
      struct stat read{};
      if (::stat(source.source.address.c_str(), &read) == 0 && read.st_dev == existing.st_dev &&
          read.st_ino == existing.st_ino) {
        fail(ErrorCode::kBadRequest, "the output {} is one of the files being read", output);
      }
    }
  }
  if (!options.force) refuse_existing(output);
  return folder;
}

/// The trees of the output, with one model for each layout that they have in the sources.
class OutputTrees {
 public:
  OutputTrees(const std::vector<SkimSource>& sources, std::vector<std::string> globs) {
    trees_.push_back({.branches = std::move(globs)});
    // A tree with entries is the better model: an empty one may be a job's leftover, with no branches.
    for (const bool has_entries : {true, false}) {
      for (const SkimSource& source : sources) {
        if (source.tree && (source.tree->entries > 0) == has_entries) add_model(0, source.source, *source.tree);
        for (const TreeInfo& side : source.side_trees) {
          if ((side.entries > 0) != has_entries) continue;
          const auto [place, is_new] = side_numbers_.emplace(side.path, trees_.size());
          if (is_new) trees_.emplace_back();
          add_model(place->second, source.source, side);
        }
      }
    }
    if (trees_[0].models.empty()) fail(ErrorCode::kBadRequest, "none of the files has a tree of events to copy");
  }

  [[nodiscard]] const std::vector<OutputTree>& trees() const { return trees_; }
  [[nodiscard]] std::uint32_t number_of_side(const TreeInfo& side) const { return side_numbers_.at(side.path); }
  [[nodiscard]] std::size_t model_of_events(const TreeInfo& tree) const { return models_.at({0, tree.layout}); }

 private:
  void add_model(std::uint32_t number, const SourceRef& source, const TreeInfo& tree) {
    std::vector<TreeModel>& models = trees_[number].models;
    if (!models.empty() && models[0].tree.is_rntuple != tree.is_rntuple) {
      const std::string& first = models[0].source.address;
      fail(ErrorCode::kUnsupported, "{} is an RNTuple in {} and a TTree in {}, and one output cannot join the two",
           tree.path, tree.is_rntuple ? source.address : first, tree.is_rntuple ? first : source.address);
    }
    if (models_.emplace(std::pair(number, tree.layout), models.size()).second) models.push_back({source, tree});
  }

  std::vector<OutputTree> trees_;
  std::map<std::string, std::uint32_t> side_numbers_;
  /// From the number of a tree and a layout to the place of its model.
  std::map<std::pair<std::uint32_t, std::uint64_t>, std::size_t> models_;
};

}  // namespace

struct SkimWriter::State {
  State(WorkerPool& pool, std::vector<SkimSource> all_sources, SkimOptions skim_options)
      : workers(pool),
        sources(std::move(all_sources)),
        options(std::move(skim_options)),
        scratch(check_output(options, sources)),
        output(sources, options.branches),
        queue(pool) {}

  WorkerPool& workers;
  std::vector<SkimSource> sources;
  SkimOptions options;
  ScratchFolder scratch;
  OutputTrees output;
  /// For each model of the events, the branches to fetch; empty for all.
  std::vector<BranchNumbers> branches;
  std::vector<std::string> batches;
  SkimReport report;
  /// The sources before this one are wholly submitted.
  std::size_t current = 0;
  EntryRanges pending;
  /// Last, so that workers stop before their folder goes.
  TaskQueue queue;

  /// Finds wrong globs and files that cannot be joined before any event is read.
  void plan() {
    const auto is_plain = [](const OutputTree& tree) { return tree.branches.empty() && tree.models.size() == 1; };
    if (std::ranges::all_of(output.trees(), is_plain)) return;
    workers.warm_up(sources.size());
    Reply reply = run_task(workers, WriteTask{.trees = output.trees(), .plan_only = true}, options.output);
    branches = std::move(std::get<WriteReply>(reply).branches);
  }

  [[nodiscard]] std::uint32_t shares_of_pending() const {
    const SkimSource& source = sources[current];
    if (source.tree->is_rntuple) return 1;
    const double part =
        static_cast<double>(pending.back().end - pending.front().begin) / static_cast<double>(source.tree->entries);
    const double worthwhile = part * static_cast<double>(source.source.stamp.size_bytes) / kLeastShareBytes;
    const std::uint64_t most = std::min<std::uint64_t>(workers.capacity(), count_entries(pending));
    return static_cast<std::uint32_t>(std::clamp(worthwhile, 1.0, static_cast<double>(most)));
  }

  void submit(std::vector<TreeRequest> requests) {
    const SourceRef& source = sources[current].source;
    batches.push_back(scratch.path() / fmt::format("{}.cells", batches.size()));
    queue.submit(FetchTask{source, std::move(requests), batches.back()}, source.address,
                 [this, number = current](Reply&& reply) {
                   report.bytes_read += std::get<FetchReply>(reply).bytes_read;
                   report_progress(workers.run_options(), "fetching", number, sources.size());
                 });
  }

  /// `sides` ride with the last task, which has the file open anyway.
  void submit_pending(std::vector<TreeRequest> sides) {
    if (!pending.empty()) {
      const TreeInfo& tree = *sources[current].tree;
      TreeRequest events{.tree = tree, .shares = shares_of_pending()};
      events.entries = std::exchange(pending, {});
      if (!branches.empty()) events.branches = branches[output.model_of_events(tree)];
      for (; events.share + 1 < events.shares; ++events.share) submit({events});
      sides.insert(sides.begin(), std::move(events));
    }
    if (!sides.empty()) submit(std::move(sides));
  }

  void finish_sources_before(std::size_t end) {
    for (; current < end; ++current) {
      throw_if_cancelled(workers.run_options());
      std::vector<TreeRequest> sides;
      for (const TreeInfo& side : sources[current].side_trees) {
        if (side.entries > 0) sides.push_back({side, output.number_of_side(side), {{0, side.entries}}});
      }
      submit_pending(std::move(sides));
    }
  }

  void notify_left_out() const {
    std::set<std::string> paths;
    for (const SkimSource& source : sources) paths.insert(source.left_out.begin(), source.left_out.end());
    if (paths.empty()) return;
    notify(workers.run_options(), "left out of {}: {}", options.output,
           join_some(std::vector(paths.begin(), paths.end())));
  }
};

SkimWriter::SkimWriter(WorkerPool& workers, std::vector<SkimSource> sources, SkimOptions options)
    : state_(std::make_unique<State>(workers, std::move(sources), std::move(options))) {
  state_->plan();
}

SkimWriter::~SkimWriter() = default;

void SkimWriter::add(std::size_t source, const EntryRanges& entries) {
  State& state = *state_;
  state.finish_sources_before(source);
  for (const EntryRange& range : entries) {
    add_range(state.pending, range);
    if (state.pending.size() == kMostRangesInTask) state.submit_pending({});
  }
  state.report.events += count_entries(entries);
}

SkimReport SkimWriter::commit() {
  State& state = *state_;
  const RunOptions& run = state.workers.run_options();
  state.finish_sources_before(state.sources.size());
  state.queue.finish();
  report_progress(run, "fetching", state.sources.size(), state.sources.size());

  const WriteTask task{
      .trees = state.output.trees(), .batches = state.batches, .folder = state.scratch.path(), .name = "skim.root"};
  const auto written = std::get<WriteReply>(run_task(state.workers, task, state.options.output));
  throw_if_cancelled(run);
  if (!publish_file(state.scratch.path() / task.name, state.options.output, state.options.force)) {
    refuse_existing(state.options.output);
  }
  for (const std::string& notice : written.notices) notify(run, "{}", notice);
  state.notify_left_out();
  state.report.bytes_read += written.bytes_read;
  state.report.bytes_written = written.bytes_written;
  return state.report;
}

}  // namespace skimdex
