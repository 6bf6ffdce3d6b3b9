#include "skim/skim_writer.h"

#include "base/ranges.h"
#include "base/report.h"
#include "execute/dask_executor.h"
#include "net/address.h"
#include "output/outputs.h"
#include "tasks/parallel.h"

namespace skimdex::skim {
namespace {

namespace fs = std::filesystem;

/// Bounds the size of a task's message.
constexpr std::uint64_t kWindowEntries = 1 << 19;

/// Runs of entries that take this much of their file, on average, are copied basket by basket.
constexpr double kMinRunBytes = 1e6;
/// Windows are fetched together while they have no more ranges than this, so that few baskets are cut in two.
constexpr std::size_t kMaxRangesAcrossWindows = 64;

bool holds(EntryRange range, std::uint64_t number) { return number >= range.begin && number < range.end; }

/// A network file system may keep what this process has written from other machines until then.
void sync_files_in(const fs::path& folder) {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.is_regular_file()) sync_path(entry.path());
  }
}

}  // namespace

SkimWriter::SkimWriter(execute::Executor& executor, SkimPlan& plan, std::vector<Target> targets,
                       const std::string& output, bool force)
    : executor_(executor),
      workers_(executor.workers()),
      cache_(executor.cache()),
      plan_(plan),
      sources_(plan.sources()),
      targets_(std::move(targets)),
      force_(force),
      scratch_(writes() ? fs::absolute(targets_[0].path).parent_path() : fs::temp_directory_path()),
      fetcher_(executor, scratch_.path(), output) {
  for (std::size_t i = 0; i < targets_.size(); ++i) {
    outputs_.push_back({ScratchFile(scratch_.path() / fmt::format("{}.chosen", i)),
                        ScratchFile(scratch_.path() / fmt::format("{}.parts", i))});
  }
  // A server's outputs must have the same bytes, with or without a cluster.
  if (execute::DaskExecutor* cluster = executor.cluster();
      cluster != nullptr && writes() && !executor.dataset().is_in_server && cluster->shares_folder(scratch_.path()))
    workers_.share_folder(scratch_.path());
  // A worker for each output is sure to be needed. More start when the cache turns out to lack events.
  const bool reads_all = cache_.limit_bytes() == 0 && !executor.dataset().remote;
  workers_.warm_up(reads_all ? sources_.size() : writes() ? targets_.size() : 0);
}

query::MatchVisitor SkimWriter::adding_to(std::size_t output) {
  return [this, output](const query::Matches& matches) {
    EntryRanges entries;
    matches.add_entries(entries);
    add(output, std::ranges::lower_bound(sources_, matches.file_number, {}, &SkimSource::number) - sources_.begin(),
        entries);
  };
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

void SkimWriter::add_part(Output& output, std::size_t source, const tasks::SkimPart& part) {
  if (part.frames.empty()) return;
  for (const cache::Frame& frame : part.frames) {
    if (part.output_tree == 0 && fetcher_.is_from_cache(frame))
      output.report.events_from_cache += count_entries(frame.entries);
  }
  if (const std::string folder = folder_name(part.output_path);
      plan_.contents().has_links() && plan_.repeated_folders().contains(folder)) {
    if (const std::size_t first = output.folder_sources.emplace(folder, source).first->second; first != source) {
      fail(ErrorCode::kUnsupported,
           "{} and {} both have a folder {}, whose trees refer to each other by entry number. Keep them apart with "
           "--split file.",
           sources_[first].source.address, sources_[source].source.address, folder);
    }
  }
  output.parts.add_record(encode(part));
}

void SkimWriter::submit(const SkimSource& source, TreeRequests requests) {
  std::vector<EventFetcher::FetchRequest> all = requests.take_requests();
  const std::size_t place =
      std::ranges::lower_bound(sources_, source.number, {}, &SkimSource::number) - sources_.begin();
  fetcher_.fetch(source, std::move(all),
                 [this, place, wanted = std::move(requests)](const tasks::SkimPart& whole) mutable {
                   report_progress(workers_.run_options(), "fetching", place, sources_.size());
                   for (std::size_t i = 0; const tasks::SkimPart& part : wanted.divide(whole))
                     add_part(outputs_[i++], place, part);
                 });
}

bool SkimWriter::stays_in_source(const SkimSource& source, const std::vector<EntryRanges>& chosen) const {
  // A server's outputs must not depend on whether it has the sources or only their events.
  const execute::OpenDataset& dataset = executor_.dataset();
  if (!writes() || dataset.remote || dataset.is_in_server || workers_.has_dask_cluster() ||
      net::is_on_server(source.source.address))
    return false;
  // The writer would open the file again for each folder.
  if (!source.tree->in_folders.empty()) return false;
  return std::ranges::all_of(chosen, [&](const EntryRanges& entries) {
    return static_cast<double>(count_entries(entries)) * source.bytes_per_event() >=
           kMinRunBytes * static_cast<double>(entries.size());
  });
}

void SkimWriter::fetch(std::size_t source, const std::vector<EntryRanges>& chosen, bool with_side_trees) {
  const SkimSource& from = sources_[source];
  bool has_events = false;
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    if (!chosen[i].empty()) outputs_[i].last_source = source;
    has_events |= !chosen[i].empty();
  }
  TreeRequests requests;
  if (has_events) {
    const OutputTrees& trees = plan_.trees();
    for (std::uint32_t number = 1; const SkimSource& other : from.friends) {
      TreeRequests of_friend;
      of_friend.add(*other.tree, chosen, {{}, number, from.tree->in_folders.empty() && stays_in_source(other, chosen)},
                    *from.tree, base_name(trees.trees()[number].path));
      submit(other, std::move(of_friend));
      ++number;
    }
    const bool stays = stays_in_source(from, chosen);
    if (plan_.copies_events())
      requests.add(*from.tree, chosen, {{.branches = plan_.branches_to_fetch(*from.tree)}, 0, stays}, *from.tree);
    for (const TreeInfo& other : from.trees_in_step)
      requests.add(other, chosen, {{}, trees.number_of_side(other), stays}, other);
  }
  for (const TreeInfo& side : from.side_trees) {
    if (!with_side_trees || side.entries == 0) continue;
    std::vector<EntryRanges> wanted(targets_.size());
    for (std::size_t i = 0; i < targets_.size(); ++i) {
      if (holds(targets_[i].share.files, from.number) ||
          (outputs_[i].last_source == source && plan_.contents().is_needed(side.path)))
        wanted[i] = {{0, side.entries}};
    }
    requests.add(side, wanted, {{}, plan_.trees().number_of_side(side)}, side);
  }
  submit(from, std::move(requests));
}

void SkimWriter::fetch_all() {
  std::vector<RecordReader> readers;
  const auto advance = [&](std::size_t i) {
    const std::optional<std::string> record = readers[i].next();
    outputs_[i].open = record ? decode<WindowEntries>(*record) : WindowEntries{.source = sources_.size()};
  };
  for (Output& output : outputs_) {
    if (!output.open.entries.empty()) output.chosen.add_record(encode(output.open));
    readers.emplace_back(output.chosen.path(), output.chosen.records());
    advance(readers.size() - 1);
  }
  const auto place_of = [](const Output& output) { return std::pair(output.open.source, output.open.window); };
  const auto next_place = [&] { return place_of(*std::ranges::min_element(outputs_, {}, place_of)); };
  // Skip sources that no target needs, since one batch of parts uses only a few of a large dataset's.
  const auto next_source = [&](std::size_t least) {
    std::size_t next = next_place().first;
    for (const Target& target : targets_) {
      const auto first = std::ranges::lower_bound(sources_.begin() + least, sources_.end(), target.share.files.begin,
                                                  {}, &SkimSource::number);
      if (first != sources_.end() && holds(target.share.files, first->number))
        next = std::min<std::size_t>(next, first - sources_.begin());
    }
    return next;
  };
  for (std::size_t source = next_source(0); source < sources_.size();) {
    throw_if_cancelled(workers_.run_options());
    std::vector<EntryRanges> chosen(outputs_.size());
    const auto has_few_ranges = [&](const Output& output) {
      return chosen[&output - outputs_.data()].size() + output.open.entries.size() <= kMaxRangesAcrossWindows;
    };
    for (bool takes_more = next_place().first == source; takes_more;) {
      const auto place = next_place();
      for (std::size_t i = 0; i < outputs_.size(); ++i) {
        if (place_of(outputs_[i]) != place) continue;
        for (const EntryRange& range : outputs_[i].open.entries) add_range(chosen[i], range);
        advance(i);
      }
      takes_more = next_place().first == source && std::ranges::all_of(outputs_, has_few_ranges);
    }
    const bool is_last = next_place().first != source;
    fetch(source, chosen, is_last);
    if (is_last) source = next_source(source + 1);
  }
  fetcher_.finish();
  report_progress(workers_.run_options(), "fetching", sources_.size(), sources_.size());
}

query::EventSet SkimWriter::events_of(const Output& output) const {
  query::EventSet events(executor_.snapshot());
  for (RecordReader windows(output.chosen.path(), output.chosen.records()); const auto record = windows.next();) {
    const auto window = decode<WindowEntries>(*record);
    const std::uint64_t start = sources_[window.source].positions.begin;
    for (const EntryRange& range : window.entries)
      events.add(query::EventRange{start + range.begin, start + range.end});
  }
  return events;
}

std::vector<FolderTree> SkimWriter::folder_runs_of(const Output& output) const {
  std::vector<FolderTree> runs;
  for (RecordReader windows(output.chosen.path(), output.chosen.records()); const auto record = windows.next();) {
    const auto window = decode<WindowEntries>(*record);
    for (const StoredTree& stored : stored_trees(*sources_[window.source].tree)) {
      if (const std::uint64_t rows = count_entries(entries_within(window.entries, stored.span)); rows > 0)
        runs.push_back({stored.tree.path, rows});
    }
  }
  return runs;
}

void SkimWriter::write_all(const std::optional<tasks::TableContents>& additions) {
  const auto draft_of = [](std::size_t i) { return fmt::format("{}.root", i); };
  tasks::TaskQueue queue(workers_);
  for (std::size_t i = 0; writes() && i < targets_.size(); ++i) {
    tasks::WriteTask task{plan_.trees().trees(),       false,           outputs_[i].parts.path(),
                          outputs_[i].parts.records(), scratch_.path(), draft_of(i)};
    if (plan_.computes_columns())
      plan_.compute(executor_, events_of(outputs_[i]), scratch_.path() / fmt::format("{}.columns", i), task.trees);
    if (!task.trees[0].example_path.empty()) {
      if (additions) fail(ErrorCode::kUnsupported, "new fields cannot be written beside a tree in many folders");
      if (plan_.computes_columns()) task.folder_runs = folder_runs_of(outputs_[i]);
    }
    task.repeated_folders = plan_.repeated_folders();
    task.required_objects = plan_.contents().required_objects();
    task.compression = plan_.compression();
    task.objects = plan_.objects_of(executor_, targets_[i].share);
    task.provenance = plan_.provenance_of(targets_[i].share, *targets_[i].selection, outputs_[i].report.events);
    task.additions = additions;
    if (additions) task.trees[0].friends.push_back(additions->tree);
    task.is_reproducible = executor_.dataset().is_in_server;
    task.threads = std::max<std::size_t>(tasks::thread_count(executor_.options()) / targets_.size(), 1);
    if (outputs_[i].report.events == 0) plan_.note_empty(fs::path(targets_[i].path).filename());
    if (workers_.shares_folder(scratch_.path())) sync_files_in(scratch_.path());
    queue.submit(task, targets_[i].path, [&, i](tasks::Reply&& reply) {
      const auto& written = std::get<tasks::WriteReply>(reply);
      outputs_[i].report.bytes_read += written.bytes_read;
      outputs_[i].report.bytes_written = written.bytes_written;
      for (const std::string& notice : written.notices) plan_.note_change(notice);
    });
  }
  // Flush while the workers write, unless that stores events: on a nearly full disk, the outputs come first.
  if (!cache_.has_offers()) cache_.flush();
  queue.finish();
  throw_if_cancelled(workers_.run_options());
  for (std::size_t i = 0; writes() && i < targets_.size(); ++i) {
    const fs::path draft = scratch_.path() / draft_of(i);
    executor_.dataset().is_in_server ? fs::rename(draft, targets_[i].path)
                                     : output::publish_output(draft, targets_[i].path, force_);
  }
}

std::vector<SkimReport> SkimWriter::commit(const std::optional<tasks::TableContents>& additions) {
  fetch_all();
  write_all(additions);
  cache_.flush();
  fetcher_.complete();
  std::vector<SkimReport> reports;
  for (Output& output : outputs_) {
    output.report.bytes_read += fetcher_.bytes_read();
    reports.push_back(output.report);
  }
  return reports;
}

}  // namespace skimdex::skim
