// Joins chunks of events into one ROOT file.
#include <TFile.h>
#include <TProcessID.h>

#include <algorithm>
#include <deque>

#include "base/checksum.h"
#include "base/text.h"
#include "rootio/plain_tree.h"
#include "rootio/provenance_objects.h"
#include "rootio/skim/helper_threads.h"
#include "rootio/skim/join_messages.h"
#include "rootio/skim/joiner.h"
#include "rootio/skim/objects.h"
#include "rootio/skim/skim_tasks.h"

namespace skimdex::rootio {
namespace {

/// Parts are decompressed in parallel, in rounds of these sizes, or of one chunk for each thread. A larger part whose
/// chunks are interleaved is handled alone.
constexpr std::uint64_t kRoundCompressedBytes = 2 << 20;
constexpr std::int64_t kRoundPlainBytes = 32 << 20;

/// Runs `work()` for one tree of the task, and tells the user what to do if its files cannot be joined.
template <typename Work>
void join_or_advise(const tasks::WriteTask& task, std::size_t tree, const Work& work) {
  try {
    work();
  } catch (const JoinError& join_error) {
    const std::string& path = task.trees[tree].path;
    std::string other_way = tree == 0 ? ", or leave the branch out with --branches" : "";
    if (task.trees[tree].is_optional) other_way = ", or leave the tree out with --carry " + shell_quoted('!' + path);
    fail(ErrorCode::kUnsupported, "{}: {}\nSkim these files apart{}.", path, join_error.what(), other_way);
  }
}

void append_round(const tasks::WriteTask& task, std::span<const std::unique_ptr<Joiner>> joiners,
                  const std::vector<tasks::SkimPart>& parts, const Heartbeat& heartbeat) {
  std::atomic<std::int64_t> room_bytes = parts.size() > 1 && task.threads > 1 ? kRoundPlainBytes : 0;
  std::vector<std::function<void()>> steps(parts.size());
  run_on_threads(parts.size(), task.threads, heartbeat,
                 [&](std::size_t i) { steps[i] = joiners[parts[i].output_tree]->prepare(parts[i], room_bytes); });
  for (std::size_t i = 0; i < parts.size(); ++i) {
    heartbeat();
    join_or_advise(task, parts[i].output_tree, steps[i]);
  }
}

/// Returns a part for each frame, if their entries follow each other. Else it returns `part` alone.
std::vector<tasks::SkimPart> split_by_frame(tasks::SkimPart part) {
  const auto overlap = [](const cache::Frame& a, const cache::Frame& b) {
    return a.entries.empty() || b.entries.empty() || a.entries.back().end > b.entries.front().begin;
  };
  if (part.is_in_source() || std::ranges::adjacent_find(part.frames, overlap) != part.frames.end())
    return {std::move(part)};
  std::vector<tasks::SkimPart> parts;
  for (cache::Frame& frame : std::exchange(part.frames, {})) parts.emplace_back(part).frames = {std::move(frame)};
  return parts;
}

void append_parts(const tasks::WriteTask& task, std::span<const std::unique_ptr<Joiner>> joiners,
                  const Heartbeat& heartbeat) {
  std::vector<tasks::SkimPart> round;
  std::uint64_t round_bytes = 0;
  const auto add = [&](tasks::SkimPart part, std::uint64_t bytes) {
    for (const cache::Frame& frame : part.frames) bytes += frame.slice.size;
    const auto is_one_chunk = [](const tasks::SkimPart& each) { return each.frames.size() == 1; };
    const bool has_idle_thread =
        round.size() < task.threads && is_one_chunk(part) && std::ranges::all_of(round, is_one_chunk);
    if (round_bytes + bytes > kRoundCompressedBytes && !has_idle_thread) {
      append_round(task, joiners, std::exchange(round, {}), heartbeat);
      round_bytes = 0;
    }
    round_bytes += bytes;
    round.push_back(std::move(part));
  };
  for (RecordReader records(task.parts, task.part_count); const std::optional<std::string> record = records.next();) {
    auto whole = decode<tasks::SkimPart>(*record);
    // A reproducible output must not depend on where the frames end.
    std::vector parts = task.is_reproducible ? std::vector{std::move(whole)} : split_by_frame(std::move(whole));
    for (tasks::SkimPart& part : parts) add(std::move(part), record->size() / parts.size());
  }
  append_round(task, joiners, round, heartbeat);
}

/// Fills a tree that has only computed columns.
void append_computed(const tasks::WriteTask& task, const tasks::OutputTree& tree, ColumnFeed& feed, Joiner& joiner) {
  const auto append = [&](const std::string& path, std::uint64_t rows) {
    for (std::uint64_t some = 0; (some = std::min(rows, feed.rows_at_hand())) > 0; rows -= some)
      joiner.append_computed(path, some);
  };
  if (tree.example_path.empty()) return append("", UINT64_MAX);
  for (const auto& [path, rows] : task.folder_runs)
    append(path_in(folder_name(path), base_name(tree.example_path)), rows);
}

std::unique_ptr<Joiner> make_joiner(const tasks::WriteTask& task, const JoinerInputs& inputs) {
  return inputs.tree.example_path.empty() ? make_stored_joiner(inputs, inputs.tree.path)
                                          : make_folder_joiner(inputs, task.repeated_folders);
}

/// Returns why the models of a tree cannot give one output, if they cannot.
std::optional<std::string> why_unjoinable(const tasks::WriteTask& task, const JoinerInputs& inputs) {
  try {
    make_joiner(task, inputs);
  } catch (const JoinError& error) {
    return error.what();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kUnsupported) throw;
    return error.what();
  }
  return std::nullopt;
}

}  // namespace

bool Destination::add_processes(const std::vector<std::string>& uuids) {
  while (processes.size() < uuids.size()) {
    std::string uuid = uuids[processes.size()];
    if (std::ranges::count(processes, uuid) > 0) {
      const std::string hex = digest(uuid + encode(processes));
      uuid = fmt::format("{}-{}-{}-{}-{}", hex.substr(0, 8), hex.substr(8, 4), hex.substr(12, 4), hex.substr(16, 4),
                         hex.substr(20));
    }
    TProcessID process;
    process.SetNameTitle(fmt::format("ProcessID{}", processes.size()).c_str(), uuid.c_str());
    output.file().WriteTObject(&process);
    output.file().IncrementProcessIDs();
    output.check();
    processes.push_back(std::move(uuid));
  }
  return std::equal(uuids.begin(), uuids.end(), processes.begin());
}

tasks::WriteReply run(const tasks::WriteTask& task, const Heartbeat& heartbeat, cache::DecompressedChunks& unpacked) {
  std::optional<Destination> destination;
  ModelFiles models(heartbeat);
  std::deque<ColumnFeed> feeds;
  std::vector<std::unique_ptr<Joiner>> joiners;
  tasks::WriteReply reply;
  for (const tasks::OutputTree& tree : task.trees) {
    const JoinerInputs inputs{tree, feeds.emplace_back(tree.computed), models, heartbeat};
    if (!task.plan_only || !tree.is_optional) {
      join_or_advise(task, feeds.size() - 1, [&] { joiners.push_back(make_joiner(task, inputs)); });
    } else if (const std::optional<std::string> cause = why_unjoinable(task, inputs)) {
      reply.unjoinable[tree.path] = *cause;
    }
  }
  if (task.plan_only) {
    reply.branches = joiners.at(0)->branches_to_fetch();
    return reply;
  }

  destination.emplace(task.folder, task.name, task.compression.value_or(joiners.at(0)->compression()),
                      task.is_reproducible);
  destination->compression = task.compression;
  destination->threads = task.threads;
  // Only a server's workers live long enough to see the same chunks again.
  if (task.is_reproducible) destination->unpacked = &unpacked;
  copy_objects(task.objects, task.required_objects, *destination, heartbeat, reply.notices);
  for (const auto& joiner : joiners) joiner->start(*destination);
  append_parts(task, joiners, heartbeat);
  for (std::size_t i = 0; i < joiners.size(); ++i) {
    if (task.trees[i].models.empty()) append_computed(task, task.trees[i], feeds[i], *joiners[i]);
  }
  for (const auto& joiner : joiners) joiner->finish(reply);
  joiners.clear();
  if (task.additions) write_plain_tree(*task.additions, destination->output, heartbeat);
  write_provenance(task.provenance, destination->output);
  reply.bytes_written = destination->output.close();
  return reply;
}

}  // namespace skimdex::rootio
