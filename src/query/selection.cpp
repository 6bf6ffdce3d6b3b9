#include "query/selection.h"

#include "base/report.h"
#include "base/waiting.h"
#include "expr/binder.h"
#include "query/file_filter.h"
#include "query/scope.h"
#include "query/share.h"
#include "tasks/parallel.h"

namespace skimdex {
namespace {

/// A thread's piece of work: long enough to repay fitting the plan, and short enough to share out evenly.
constexpr std::uint32_t kPieceRows = 64 * kBlockRows;
constexpr std::size_t kPiecesInWaveForEachThread = 16;

void add_pieces(const RowRange& whole, std::vector<RowRange>& pieces) {
  for (std::uint32_t begin = whole.begin; begin < whole.end; begin = pieces.back().end) {
    pieces.push_back({whole.extent, begin, std::min(whole.end, (begin / kPieceRows + 1) * kPieceRows)});
  }
}

std::vector<Expr> cuts_on_files(const ScanPlan& plan) {
  std::vector<Expr> cuts;
  if (plan.on_files) cuts.push_back(*plan.on_files);
  if (plan.last_on_files) cuts.push_back(*plan.last_on_files);
  return cuts;
}

}  // namespace

void require_no_overflow(const EvaluationIssues& issues, std::string_view source) {
  if (!issues.overflow) return;
  fail_at(source, *issues.overflow,
          "in some event an integer here is too large for 64 bits; multiply by 1.0 to use reals");
}

Selection::Selection(const Snapshot& snapshot, const Cut& cut, WorkerPool& workers, Cache* cache, EventRange window)
    : snapshot_(snapshot),
      cut_(cut.text),
      for_farm_(workers.has_dask_cluster() ? std::optional(cut) : std::nullopt),
      workers_(workers),
      cache_(cache),
      run_(workers.run_options()),
      bound_(compile_cut(cut.text, snapshot.catalog())),
      labels_(cut.labels),
      has_matches_(snapshot.manifest().schemas.size()) {
  const ScopedWaitCallback cancellable(run_);
  const EventRange share = share_of(snapshot, cut.shard).events;
  events_ = {std::max(share.begin, window.begin), std::min(share.end, window.end)};
  // What passes is remembered for whole files alone.
  if (events_ != share || divides_files(snapshot, cut.shard)) cache_ = nullptr;
  if (cut.mask) {
    mask_ = std::make_unique<const AppliedMask>(cut, snapshot);
    other_terms_.push_back(mask_->meaning());
  }
  for (const SchemaRow& schema : snapshot.manifest().schemas) {
    ScanPlan plan = has_labels(schema.labels, labels_) ? plan_cut(bound_, snapshot, plans_.size())
                                                       : ScanPlan{.on_tags = {.kind = Term::Kind::kAny}};
    if (mask_) plan.ids = mask_->ranges_for(schema);
    plans_.push_back(std::move(plan));
  }
}

Selection Selection::narrowed(const EventSet& passing, const std::string& cut) const {
  Selection further(snapshot_, within(cut, labels_), workers_, cache_);
  further.events_ = events_;
  further.within_ = &passing;
  further.for_farm_.reset();
  further.other_terms_ = terms();
  return further;
}

std::vector<std::string> Selection::terms() const {
  std::vector<std::string> all;
  std::ranges::set_union(term_digests(bound_), other_terms_, std::back_inserter(all));
  return all;
}

Mask Selection::scan(Scanner& scanner, const Extent& extent, std::uint32_t block) const {
  if (within_ == nullptr) return scanner.scan(block);
  const std::span<const std::uint64_t> open = within_->mask(within_->slot_of(extent, block));
  return open.empty() ? Mask() : scanner.scan(block, open.data());
}

std::vector<std::string> Selection::branches() const {
  std::vector<Input> inputs;
  for (const ScanPlan& plan : plans_) {
    for (const Expr& cut : cuts_on_files(plan)) add_inputs(cut, inputs);
  }
  std::vector<std::string> names;
  for (const Input& input : inputs) {
    if (names.empty() || names.back() != input.name) names.push_back(input.name);
  }
  return names;
}

std::vector<RowRange> Selection::open_extents(std::optional<bool> reading_files) const {
  std::vector<RowRange> open;
  for_each_row_range(snapshot_, events_, [&](const RowRange& range, std::uint64_t) {
    const ScanPlan& plan = plan_of(*range.extent);
    const SegmentInfo& segment = snapshot_.manifest().segments[range.extent->segment];
    if (reading_files == !plan.reads_files() || !may_match(plan.on_tags, segment)) return;
    if (plan.ids == nullptr || plan.ids->may_overlap(segment)) open.push_back(range);
  });
  return open;
}

void Selection::note(const EvaluationIssues& issues) {
  issues_.add(issues);
  require_no_overflow(issues_, cut_);
}

Remarks Selection::remarks() const {
  Remarks remarks{issues_};
  for (std::uint32_t schema = 0; schema < has_matches_.size(); ++schema) {
    if (has_matches_[schema]) remarks.schemas_with_matches.push_back(schema);
  }
  return remarks;
}

void Selection::note(const Remarks& remarks) {
  for (const std::uint32_t schema : remarks.schemas_with_matches) has_matches_.at(schema) = true;
  note(remarks.issues);
}

bool Selection::suits_farm(const std::vector<RowRange>& extents) const {
  return for_farm_ && std::ranges::any_of(extents, [&](const RowRange& other) {
           return other.extent->segment != extents[0].extent->segment;
         });
}

bool Selection::can_run_on_farm() const { return open_extents(true).empty() && suits_farm(open_extents(false)); }

std::uint64_t Selection::count_on_farm(const std::vector<RowRange>& extents) {
  std::uint64_t total = 0;
  FarmQueue queue(snapshot_, *for_farm_, workers_);
  for (const std::span<const RowRange> share : divide_stretches(extents, workers_.capacity())) {
    queue.submit(CountWork{numbered(snapshot_, share)}, [&](const CountWork::Answer& answer) {
      total += answer.events;
      note(answer.remarks);
    });
  }
  queue.finish();
  return total;
}

std::set<std::string> Selection::versions() const {
  std::set<std::string> found;
  for (std::size_t schema = 0; schema < has_matches_.size(); ++schema) {
    const std::string version = label_value(snapshot_.manifest().schemas[schema].labels, kVersionLabel);
    if (has_matches_[schema] && !version.empty()) found.insert(version);
  }
  return found;
}

std::optional<std::string> Selection::warning() const {
  if (!issues_.uneven_pairing) return std::nullopt;
  return with_caret(cut_, *issues_.uneven_pairing,
                    "warning: arrays of different lengths are paired by position here, up to the shorter; "
                    "to ask for one element of each, write Any(…) && Any(…)");
}

std::uint64_t Selection::count_on_tags(const std::vector<RowRange>& extents) {
  if (suits_farm(extents)) return count_on_farm(extents);
  std::vector<std::optional<std::uint64_t>> known(extents.size());
  parallel_for_each(extents.size(), run_, [&](std::size_t i) {
    const ScanPlan& plan = plan_of(*extents[i].extent);
    if (plan.on_tags.kind == Term::Kind::kRange) known[i] = Scanner(snapshot_, plan, extents[i]).known_count();
  });
  std::uint64_t total = 0;
  const auto add = [&](const RowRange& range, std::uint64_t passed) {
    total += passed;
    if (passed > 0) has_matches_[range.extent->schema] = true;
  };
  std::vector<RowRange> pieces;
  for (std::size_t i = 0; i < extents.size(); ++i) {
    add(extents[i], known[i].value_or(0));
    if (!known[i]) add_pieces(extents[i], pieces);
  }
  std::vector<std::pair<std::uint64_t, EvaluationIssues>> results(pieces.size());
  parallel_for_each(pieces.size(), run_, [&](std::size_t i) {
    Scanner scanner(snapshot_, plan_of(*pieces[i].extent), pieces[i]);
    results[i].first = scanner.count();
    results[i].second = scanner.issues();
  });
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    add(pieces[i], results[i].first);
    note(results[i].second);
  }
  return total;
}

std::uint64_t Selection::count() {
  std::uint64_t total = count_on_tags(open_extents(false));
  scan_all(open_extents(true), [&](const Matches& matches) { total += matches.rows.size(); });
  return total;
}

void Selection::for_each(const MatchVisitor& visitor) { scan_all(open_extents(std::nullopt), visitor); }

void Selection::for_each_in(const std::function<bool(std::uint32_t)>& takes_segment, const MatchVisitor& visitor) {
  std::vector<RowRange> extents = open_extents(std::nullopt);
  std::erase_if(extents, [&](const RowRange& open) { return !takes_segment(open.extent->segment); });
  scan_all(extents, visitor);
}

EventSet Selection::collect() {
  EventSet passing = within_ != nullptr ? within_->emptied() : EventSet(snapshot_, events_);
  if (suits_farm(open_extents(false))) {
    for_each([&](const Matches& matches) { passing.add(matches); });
    return passing;
  }
  std::vector<RowRange> pieces;
  for (const RowRange& extent : open_extents(false)) add_pieces(extent, pieces);
  std::vector<std::pair<bool, EvaluationIssues>> results(pieces.size());
  parallel_for_each(pieces.size(), run_, [&](std::size_t i) {
    const Extent& extent = *pieces[i].extent;
    Scanner scanner(snapshot_, plan_of(extent), pieces[i]);
    for (std::uint32_t block = pieces[i].first_block(); block < pieces[i].end_block(); ++block) {
      const Mask mask = scan(scanner, extent, block);
      results[i].first |= !mask.empty();
      passing.add(passing.slot_of(extent, block), mask);
    }
    results[i].second = scanner.issues();
  });
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    if (results[i].first) has_matches_[pieces[i].extent->schema] = true;
    note(results[i].second);
  }
  scan_all(open_extents(true), [&](const Matches& matches) { passing.add(matches); });
  return passing;
}

std::vector<Passed> Selection::scan_each(const std::vector<RowRange>& stretches) const {
  std::vector<Passed> results(stretches.size());
  parallel_for_each(stretches.size(), run_, [&](std::size_t i) {
    const RowRange& range = stretches[i];
    Scanner scanner(snapshot_, plan_of(*range.extent), range);
    for (std::uint32_t block = range.first_block(); block < range.end_block(); ++block) {
      const Mask mask = scan(scanner, *range.extent, block);
      if (mask.empty()) continue;
      results[i].blocks.push_back({block, static_cast<std::uint32_t>(mask.size())});
      results[i].masks.append(mask);
    }
    results[i].issues = scanner.issues();
  });
  return results;
}

void Selection::scan_tags(const std::vector<RowRange>& extents, const MatchVisitor& visitor) {
  FileSplitter splitter(snapshot_);
  Positions rows;
  const auto hand_over = [&](std::span<const RowRange> stretches, std::vector<Passed> results) {
    for (std::size_t i = 0; i < stretches.size(); ++i) {
      throw_if_cancelled(run_);
      note(results.at(i).issues);
      std::uint64_t* mask = results[i].masks.data();
      for (const Passed::Block& block : results[i].blocks) {
        const Mask passed(mask, block.words);
        rows.resize(count_bits(passed) + 8);
        rows.resize(positions_of(passed, rows.data()));
        splitter.split(*stretches[i].extent, block.number, rows, visitor);
        mask += block.words;
      }
    }
  };
  if (suits_farm(extents)) {
    FarmQueue queue(snapshot_, *for_farm_, workers_);
    for (const std::span<const RowRange> share : divide_stretches(extents, workers_.capacity()))
      queue.submit(ScanWork{numbered(snapshot_, share)}, std::bind_front(hand_over, share));
    return queue.finish();
  }
  std::vector<RowRange> wave;
  for (auto extent = extents.begin(); extent != extents.end(); wave.clear()) {
    do {
      add_pieces(*extent++, wave);
    } while (extent != extents.end() && wave.size() < kPiecesInWaveForEachThread * workers_.capacity());
    hand_over(wave, scan_each(wave));
  }
}

void Selection::scan_all(const std::vector<RowRange>& extents, const MatchVisitor& take) {
  const MatchVisitor visitor = [&](const Matches& matches) {
    has_matches_[matches.extent->schema] = true;
    take(matches);
  };
  if (std::ranges::none_of(extents, [&](const RowRange& open) { return plan_of(*open.extent).reads_files(); })) {
    return scan_tags(extents, visitor);
  }
  std::vector<std::vector<Expr>> cuts(plans_.size());
  std::ranges::transform(plans_, cuts.begin(), cuts_on_files);
  FileFilter filter(
      workers_, cache_, terms(), snapshot_.manifest().file_numbers, [&](const EvaluationIssues& found) { note(found); },
      visitor);
  scan_tags(extents, [&](const Matches& matches) { filter.add(matches, cuts[matches.extent->schema]); });
  filter.finish();
  did_read_ = filter.has_read();
  bytes_read_ = filter.bytes_read();
}

Explanation Selection::explain() {
  Explanation explanation{
      .events = snapshot_.events(), .branches_to_read = branches(), .vector_target = vector_target()};
  std::vector<std::uint64_t> events_of_schema(plans_.size());
  for (const Extent& extent : snapshot_.manifest().extents) events_of_schema[extent.schema] += extent.rows;
  // Every plan has the same steps, or none where Cut::labels rules its files out.
  const auto model = std::ranges::find_if(plans_, [](const ScanPlan& plan) { return !plan.steps.empty(); });
  for (std::size_t step = 0; model != plans_.end() && step < model->steps.size(); ++step) {
    Explanation::Term term;
    for (const Place& place : model->steps[step].places) {
      term.text += (term.text.empty() ? "" : " && ") + std::string(cut_.substr(place.begin, place.end - place.begin));
    }
    for (std::size_t schema = 0; schema < plans_.size(); ++schema) {
      if (!plans_[schema].steps.empty() && plans_[schema].steps[step].reads_files)
        term.events_unindexed += events_of_schema[schema];
    }
    if (!term.text.empty()) explanation.terms.push_back(std::move(term));
  }
  const FileRecord* last_file = nullptr;
  scan_tags(open_extents(true), [&](const Matches& matches) {
    explanation.events_to_read += matches.rows.size();
    if (std::exchange(last_file, matches.file) != matches.file) ++explanation.files_to_read;
  });
  explanation.candidates = explanation.events_to_read + count_on_tags(open_extents(false));
  return explanation;
}

}  // namespace skimdex
