#include "dataset/skim_writer.h"

#include <sys/stat.h>

#include <set>

#include "base/ranges.h"
#include "base/report.h"
#include "base/text.h"

namespace skimdex {
namespace {

namespace fs = std::filesystem;

/// Bounds the size of a task's message.
constexpr std::uint64_t kWindowEntries = 1 << 19;

[[noreturn]] void refuse_existing(const std::string& output) {
  fail(ErrorCode::kBadRequest, "{} exists; --force replaces it", output);
}

void check_output(const std::string& output, bool force, const std::vector<SkimSource>& sources) {
  if (output.empty()) fail(ErrorCode::kBadRequest, "the output has no name");
  const fs::path folder = fs::absolute(output).parent_path();
  struct stat existing{};
  if (::stat(folder.c_str(), &existing) != 0 || !S_ISDIR(existing.st_mode)) {
    fail(ErrorCode::kBadRequest, "cannot write {}: there is no folder {}", output, folder.native());
  }
  if (::lstat(output.c_str(), &existing) != 0) return;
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
  if (!force) refuse_existing(output);
}

/// The outputs share a folder.
fs::path checked_folder(const std::vector<std::string>& outputs, bool force, const std::vector<SkimSource>& sources) {
  for (const std::string& output : outputs) check_output(output, force, sources);
  return outputs.empty() ? fs::temp_directory_path() : fs::absolute(outputs[0]).parent_path();
}

}  // namespace

SkimWriter::SkimWriter(WorkerPool& workers, Cache& cache, std::vector<SkimSource> sources,
                       std::vector<std::string> outputs, const std::vector<std::string>& branches, bool force)
    : workers_(workers),
      cache_(cache),
      sources_(std::move(sources)),
      paths_(std::move(outputs)),
      force_(force),
      scratch_(checked_folder(paths_, force, sources_)),
      trees_(sources_, branches),
      fetcher_(workers, cache, scratch_.path()) {
  for (std::size_t i = 0; i == 0 || i < paths_.size(); ++i) {
    outputs_.push_back({ScratchFile(scratch_.path() / fmt::format("{}.chosen", i)),
                        ScratchFile(scratch_.path() / fmt::format("{}.parts", i))});
  }
  // One worker is sure to be needed. More start when the cache turns out to lack events.
  workers.warm_up(cache.limit_bytes() == 0 ? sources_.size() : paths_.size());
  plan();
}

/// Finds wrong globs and files that cannot be joined before any event is read.
void SkimWriter::plan() {
  const bool has_globs = !trees_.trees()[0].branches.empty();
  const auto has_several_models = [](const OutputTree& tree) { return tree.models.size() > 1; };
  if (!has_globs && (paths_.empty() || std::ranges::none_of(trees_.trees(), has_several_models))) return;
  Reply reply = run_task(workers_, WriteTask{.trees = trees_.trees(), .plan_only = true},
                         paths_.empty() ? "--branches" : paths_[0]);
  if (has_globs) branches_ = std::move(std::get<WriteReply>(reply).branches);
}

void SkimWriter::add(std::size_t output, std::size_t source, const EntryRanges& entries) {
  Output& to = outputs_[output];
  for (EntryRange rest : entries) {
    to.report.events += rest.end - rest.begin;
    while (rest.begin < rest.end) {
      const std::uint64_t window = rest.begin / kWindowEntries;
      if (to.open.source != source || to.open.window != window) {
        if (!to.open.entries.empty()) to.chosen.add_record(encode(to.open));
        to.open = {source, window};
      }
      const std::uint64_t end = std::min(rest.end, (window + 1) * kWindowEntries);
      add_range(to.open.entries, {std::exchange(rest.begin, end), end});
    }
  }
}

void SkimWriter::fetch(std::size_t source, std::vector<EntryRanges> chosen, bool with_side_trees) {
  const SkimSource& from = sources_[source];
  EntryRanges entries;
  for (const EntryRanges& some : chosen) entries = set_union(entries, some);
  std::vector<EventFetcher::Wish> wishes;
  if (!entries.empty()) {
    const BranchSet branches = branches_.empty() ? BranchSet() : branches_[trees_.model_of_events(*from.tree)];
    wishes.push_back(
        {{*from.tree, std::move(entries), branches}, 0, paths_.empty() || trees_.trees()[0].branches.empty()});
  }
  for (const TreeInfo& side : from.side_trees) {
    if (with_side_trees && side.entries > 0)
      wishes.push_back({{side, {{0, side.entries}}}, trees_.number_of_side(side)});
  }
  fetcher_.fetch(from, std::move(wishes), [this, source, chosen = std::move(chosen)](const SkimPart& whole) {
    report_progress(workers_.run_options(), "fetching", source, sources_.size());
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      SkimPart part{whole.source, whole.tree, whole.output_tree};
      for (const Frame& frame : whole.frames) {
        EntryRanges own = whole.output_tree == 0 ? intersection(frame.entries, chosen[i]) : frame.entries;
        if (whole.output_tree == 0 && fetcher_.is_from_cache(frame))
          outputs_[i].report.events_from_cache += count_entries(own);
        if (!own.empty()) part.frames.push_back({frame.slice, std::move(own)});
      }
      if (!part.frames.empty()) outputs_[i].parts.add_record(encode(part));
    }
  });
}

void SkimWriter::fetch_all() {
  std::vector<RecordReader> readers;
  const auto advance = [&](std::size_t i) {
    const std::optional<std::string> record = readers[i].next();
    outputs_[i].open = record ? decode<Stretch>(*record) : Stretch{.source = sources_.size()};
  };
  for (Output& output : outputs_) {
    if (!output.open.entries.empty()) output.chosen.add_record(encode(output.open));
    readers.emplace_back(output.chosen.path(), output.chosen.records());
    advance(readers.size() - 1);
  }
  const auto place_of = [](const Output& output) { return std::pair(output.open.source, output.open.window); };
  const auto next_place = [&] { return place_of(*std::ranges::min_element(outputs_, {}, place_of)); };
  for (std::size_t source = 0; source < sources_.size();) {
    throw_if_cancelled(workers_.run_options());
    std::vector<EntryRanges> chosen(outputs_.size());
    const auto place = next_place();
    for (std::size_t i = 0; i < outputs_.size() && place.first == source; ++i) {
      if (place_of(outputs_[i]) != place) continue;
      chosen[i] = std::move(outputs_[i].open.entries);
      advance(i);
    }
    const bool is_last = next_place().first != source;
    fetch(source, std::move(chosen), is_last);
    if (is_last) ++source;
  }
  fetcher_.finish();
  report_progress(workers_.run_options(), "fetching", sources_.size(), sources_.size());
}

void SkimWriter::write_all() {
  const auto draft_of = [](std::size_t i) { return fmt::format("{}.root", i); };
  std::vector<std::string> notices;
  TaskQueue queue(workers_);
  for (std::size_t i = 0; i < paths_.size(); ++i) {
    const WriteTask task{trees_.trees(),  false,      outputs_[i].parts.path(), outputs_[i].parts.records(),
                         scratch_.path(), draft_of(i)};
    queue.submit(task, paths_[i], [&, i](Reply&& reply) {
      const auto& written = std::get<WriteReply>(reply);
      outputs_[i].report.bytes_read += written.bytes_read;
      outputs_[i].report.bytes_written = written.bytes_written;
      for (const std::string& notice : written.notices) {
        if (std::ranges::count(notices, notice) == 0) notices.push_back(notice);
      }
    });
  }
  // While workers write. The outputs come first on a disk that has room for only one of the two.
  if (!cache_.has_offers()) cache_.flush();
  queue.finish();
  throw_if_cancelled(workers_.run_options());
  for (std::size_t i = 0; i < paths_.size(); ++i) {
    if (!publish_file(scratch_.path() / draft_of(i), paths_[i], force_)) refuse_existing(paths_[i]);
  }
  for (const std::string& notice : notices) notify(workers_.run_options(), "{}", notice);
}

void SkimWriter::notify_left_out() const {
  std::set<std::string> paths;
  for (const SkimSource& source : sources_) paths.insert(source.left_out.begin(), source.left_out.end());
  if (paths.empty() || paths_.empty()) return;
  notify(workers_.run_options(), "left out of {}: {}", join_some(paths_),
         join_some(std::vector(paths.begin(), paths.end())));
}

std::vector<SkimReport> SkimWriter::commit() {
  fetch_all();
  write_all();
  cache_.flush();
  notify_left_out();
  std::vector<SkimReport> reports;
  for (Output& output : outputs_) {
    output.report.bytes_read += fetcher_.bytes_read();
    reports.push_back(output.report);
  }
  return reports;
}

}  // namespace skimdex
