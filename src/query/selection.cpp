#include "query/selection.h"

#include <numeric>

#include "base/report.h"
#include "base/waiting.h"
#include "expr/binder.h"
#include "query/dataset_share.h"
#include "query/file_filter.h"
#include "query/scope.h"
#include "query/stripe_filter.h"
#include "tasks/parallel.h"

namespace skimdex::query {
namespace {

/// A piece is one thread's unit of work. It is long enough to repay its set-up, and short enough to share out evenly.
constexpr std::uint32_t kPieceRows = 64 * tag_index::kBlockRows;
constexpr std::size_t kPiecesInWaveForEachThread = 16;

void add_pieces(const tag_index::RowRange& whole, std::vector<tag_index::RowRange>& pieces) {
  for (std::uint32_t begin = whole.begin; begin < whole.end; begin = pieces.back().end) {
    pieces.push_back({whole.extent, begin, std::min(whole.end, (begin / kPieceRows + 1) * kPieceRows)});
  }
}

std::vector<expr::Expr> cuts_on_files(const tag_index::ScanPlan& plan) {
  std::vector<expr::Expr> cuts;
  if (plan.on_files) cuts.push_back(*plan.on_files);
  if (plan.last_on_files) cuts.push_back(*plan.last_on_files);
  return cuts;
}

/// An OR of no terms passes no event.
tag_index::ScanPlan plan_of_nothing() { return {.on_tags = {.kind = tag_index::Term::Kind::kAny}}; }

bool is_always_true(const tag_index::Term& term) {
  return term.kind == tag_index::Term::Kind::kAll && !term.inverted && std::ranges::all_of(term.parts, is_always_true);
}

std::uint64_t total_of(const std::vector<std::uint64_t>& counts) { return std::reduce(counts.begin(), counts.end()); }

bool passes_all(const tag_index::ScanPlan& plan) {
  return is_always_true(plan.on_tags) && plan.ids == nullptr && !plan.last_on_tags && !plan.reads_files();
}

bool is_one_range(const tag_index::ScanPlan& plan) {
  return plan.on_tags.kind == tag_index::Term::Kind::kRange && plan.ids == nullptr && !plan.last_on_tags;
}

}  // namespace

/// The rows of a range that passed the terms on tags, as a bit mask for each block in which some did.
struct Selection::ScanResult {
  struct Block {
    std::uint32_t number = 0;
    /// The length of its mask in `masks`.
    std::uint32_t words = 0;
  };

  std::vector<Block> blocks;
  Buffer<std::uint64_t> masks;
  expr::EvaluationIssues issues;
};

void SelectionNotes::add(SelectionNotes more) {
  warnings.merge(more.warnings);
  schemas_with_matches.merge(more.schemas_with_matches);
  branches_read.merge(more.branches_read);
  bytes_read += more.bytes_read;
}

void require_no_overflow(const expr::EvaluationIssues& issues, std::string_view source) {
  if (!issues.overflow) return;
  expr::fail_at(source, *issues.overflow,
                "in some event an integer here is too large for 64 bits; multiply by 1.0 to use reals");
}

Selection::Selection(const tag_index::Snapshot& snapshot, const Cut& cut, tasks::WorkerPool& workers,
                     cache::Cache* cache, EventRange window)
    : snapshot_(snapshot),
      cut_(cut.text),
      workers_(workers),
      cache_(cache),
      run_(workers.run_options()),
      bound_(expr::compile_cut(cut.text, snapshot.catalog())),
      labels_(cut.labels),
      has_matches_(snapshot.manifest().schemas.size()) {
  const ScopedWaitCallback cancellable(run_);
  const EventRange share = share_of_shard(snapshot, cut.shard).events;
  events_ = {std::max(share.begin, window.begin), std::min(share.end, window.end)};
  // The cache remembers what passes only for whole files.
  if (divides_files(snapshot, events_)) is_remembered_ = false;
  // A sum of weights changes as other files are added.
  expr::for_each_node(bound_, [&](const expr::Expr& node) {
    if (node.op == expr::Op::kSumOfWeights) is_remembered_ = false;
  });
  if (cut.mask) {
    mask_ = std::make_unique<const AppliedMask>(cut, snapshot);
    other_terms_.push_back(mask_->meaning());
  }
  for (const tag_index::SchemaRow& schema : snapshot.manifest().schemas) {
    tag_index::ScanPlan plan =
        has_labels(schema.labels, labels_) ? tag_index::plan_cut(bound_, snapshot, plans_.size()) : plan_of_nothing();
    if (mask_) plan.ids = mask_->ranges_for(schema);
    plans_.push_back(std::move(plan));
  }
}

Selection Selection::narrowed(const EventSet& passing, const std::string& cut) const {
  Selection further(snapshot_, within(cut, labels_), workers_, cache_);
  further.is_remembered_ &= is_remembered_;
  further.events_ = events_;
  further.within_ = &passing;
  further.other_terms_ = all_term_digests();
  return further;
}

std::vector<std::string> Selection::all_term_digests() const {
  std::vector<std::string> all;
  std::ranges::set_union(tag_index::term_digests(bound_), other_terms_, std::back_inserter(all));
  return all;
}

tag_index::Mask Selection::scan(tag_index::Scanner& scanner, const tag_index::Extent& extent,
                                std::uint32_t block) const {
  if (within_ == nullptr) return scanner.scan(block);
  const std::span<const std::uint64_t> open = within_->mask(EventSet::slot_of(extent, block));
  return open.empty() ? tag_index::Mask() : scanner.scan(block, open.data());
}

std::vector<std::string> Selection::branches_to_read() const {
  std::set<std::string> names;
  for (const tag_index::ScanPlan& plan : plans_) {
    for (tag_index::Input& input : inputs_on_files(plan)) names.insert(std::move(input.name));
  }
  return {names.begin(), names.end()};
}

bool Selection::may_pass(std::uint32_t schema, std::span<const tag_index::IdColumn> ids) const {
  const tag_index::ScanPlan& plan = plans_[schema];
  return tag_index::may_match(plan.on_tags, ids) && (plan.ids == nullptr || plan.ids->may_overlap(ids));
}

void Selection::for_each_candidate(const std::function<void(const tag_index::Extent&, EventRange)>& visitor) const {
  const auto visit = [&](const tag_index::Extent& extent) {
    visitor(extent, {std::max(extent.position, events_.begin), std::min(extent.events().end, events_.end)});
  };
  snapshot_.for_each_extent(visit, events_, std::bind_front(&Selection::may_pass, this));
}

std::vector<tag_index::RowRange> Selection::candidate_ranges(std::optional<bool> reading_files) const {
  const auto is_candidate = [&](std::uint32_t schema, std::span<const tag_index::IdColumn> ids) {
    return reading_files != !plans_[schema].reads_files() && may_pass(schema, ids);
  };
  std::vector<tag_index::RowRange> open;
  if (within_ == nullptr) {
    for (const tag_index::Extent* extent : snapshot_.extents(events_, is_candidate))
      open.push_back(rows_within(*extent, events_));
    return open;
  }
  for (const tag_index::Extent* extent : within_->used_extents()) {
    if (is_candidate(extent->schema, extent->segment.ids)) open.push_back(rows_within(*extent, events_));
  }
  return open;
}

void Selection::note(const expr::EvaluationIssues& issues) {
  issues_.add(issues);
  require_no_overflow(issues_, cut_);
}

SelectionNotes Selection::notes() const {
  SelectionNotes notes{.bytes_read = bytes_read_};
  if (issues_.uneven_pairing) {
    notes.warnings.insert(
        expr::with_caret(cut_, *issues_.uneven_pairing,
                         "warning: arrays of different lengths are paired by position here, up to the "
                         "shorter; to ask for one element of each, write Any(…) && Any(…)"));
  }
  for (std::uint32_t schema = 0; schema < has_matches_.size(); ++schema) {
    if (has_matches_[schema]) notes.schemas_with_matches.insert(schema);
  }
  if (has_read_files_)
    std::ranges::move(branches_to_read(), std::inserter(notes.branches_read, notes.branches_read.end()));
  return notes;
}

std::vector<std::uint64_t> Selection::count_on_tags(const std::vector<tag_index::RowRange>& ranges) {
  std::vector<std::uint64_t> counts(plans_.size());
  const auto add = [&](const tag_index::Extent& extent, std::uint64_t passed) {
    counts[extent.schema] += passed;
    if (passed > 0) has_matches_[extent.schema] = true;
  };
  std::vector<std::optional<std::uint64_t>> known(ranges.size());
  tasks::parallel_for_each(ranges.size(), run_, [&](std::size_t i) {
    const auto& [extent, begin, end] = ranges[i];
    const tag_index::ScanPlan& plan = plan_of(*extent);
    if (is_one_range(plan) && begin == 0 && end == extent->segment.rows)
      known[i] = tag_index::count_from_value_table(plan.on_tags, *snapshot_.segment(extent->segment));
  });
  std::vector<tag_index::RowRange> pieces;
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    add(*ranges[i].extent, known[i].value_or(0));
    if (!known[i]) add_pieces(ranges[i], pieces);
  }
  std::vector<std::pair<std::uint64_t, expr::EvaluationIssues>> results(pieces.size());
  tasks::parallel_for_each(pieces.size(), run_, [&](std::size_t i) {
    tag_index::Scanner scanner(snapshot_, plan_of(*pieces[i].extent), pieces[i]);
    results[i].first = scanner.count();
    results[i].second = scanner.issues();
  });
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    add(*pieces[i].extent, results[i].first);
    note(results[i].second);
  }
  return counts;
}

bool Selection::is_counted_by_manifest() const {
  const auto is_decided = [](const tag_index::ScanPlan& plan) {
    return passes_all(plan) || !tag_index::may_match(plan.on_tags, {});
  };
  return within_ == nullptr && std::ranges::all_of(plans_, is_decided);
}

std::vector<std::uint64_t> Selection::count_by_manifest() {
  std::vector<std::uint64_t> counts = snapshot_.events_by_schema(events_);
  for (std::size_t schema = 0; schema < counts.size(); ++schema) {
    if (!passes_all(plans_[schema])) counts[schema] = 0;
    if (counts[schema] > 0) has_matches_[schema] = true;
  }
  return counts;
}

std::vector<std::uint64_t> Selection::count_by_schema() {
  if (is_counted_by_manifest()) return count_by_manifest();
  std::vector<std::uint64_t> counts = count_on_tags(candidate_ranges(false));
  run_on_files(
      candidate_ranges(true),
      [&](const StripeEvents& stripe) { counts[stripe.extent->schema] += tag_index::count_bits(stripe.mask); },
      [&](const Matches& matches) { counts[matches.extent->schema] += matches.rows.size(); });
  return counts;
}

std::uint64_t Selection::count() { return total_of(count_by_schema()); }

EventSet Selection::collect() {
  EventSet passing(snapshot_);
  std::vector<tag_index::RowRange> pieces;
  for (const tag_index::RowRange& extent : candidate_ranges(false)) add_pieces(extent, pieces);
  std::vector<std::pair<bool, expr::EvaluationIssues>> results(pieces.size());
  tasks::parallel_for_each(pieces.size(), run_, [&](std::size_t i) {
    const tag_index::Extent& extent = *pieces[i].extent;
    tag_index::Scanner scanner(snapshot_, plan_of(extent), pieces[i]);
    for (std::uint32_t block = pieces[i].first_block(); block < pieces[i].end_block(); ++block) {
      const tag_index::Mask mask = scan(scanner, extent, block);
      results[i].first |= !mask.empty();
      passing.add(EventSet::slot_of(extent, block), mask);
    }
    results[i].second = scanner.issues();
  });
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    if (results[i].first) has_matches_[pieces[i].extent->schema] = true;
    note(results[i].second);
  }
  const auto add_stripe = [&](const StripeEvents& stripe) {
    stripe.for_each_mask([&](std::uint32_t block, tag_index::Mask rows) {
      passing.add(EventSet::slot_of(*stripe.extent, block), rows);
    });
  };
  run_on_files(candidate_ranges(true), add_stripe, [&](const Matches& matches) { passing.add(matches); });
  return passing;
}

std::vector<Selection::ScanResult> Selection::scan_each(const std::vector<tag_index::RowRange>& ranges) const {
  std::vector<ScanResult> results(ranges.size());
  tasks::parallel_for_each(ranges.size(), run_, [&](std::size_t i) {
    const tag_index::RowRange& range = ranges[i];
    tag_index::Scanner scanner(snapshot_, plan_of(*range.extent), range);
    for (std::uint32_t block = range.first_block(); block < range.end_block(); ++block) {
      const tag_index::Mask mask = scan(scanner, *range.extent, block);
      if (mask.empty()) continue;
      results[i].blocks.push_back({block, static_cast<std::uint32_t>(mask.size())});
      results[i].masks.append(mask);
    }
    results[i].issues = scanner.issues();
  });
  return results;
}

void Selection::scan_masks(const std::vector<tag_index::RowRange>& ranges, const MaskVisitor& visitor) {
  const auto hand_over = [&](std::span<const tag_index::RowRange> scanned, std::vector<ScanResult> results) {
    for (std::size_t i = 0; i < scanned.size(); ++i) {
      throw_if_cancelled(run_);
      note(results.at(i).issues);
      std::uint64_t* mask = results[i].masks.data();
      for (const ScanResult::Block& block : results[i].blocks) {
        visitor(*scanned[i].extent, block.number, {mask, block.words});
        mask += block.words;
      }
    }
  };
  std::vector<tag_index::RowRange> wave;
  for (auto extent = ranges.begin(); extent != ranges.end(); wave.clear()) {
    do {
      add_pieces(*extent++, wave);
    } while (extent != ranges.end() && wave.size() < kPiecesInWaveForEachThread * workers_.capacity());
    hand_over(wave, scan_each(wave));
  }
}

void Selection::scan_tags(const std::vector<tag_index::RowRange>& ranges, const MatchVisitor& visitor) {
  FileSplitter splitter(snapshot_);
  expr::Positions rows;
  scan_masks(ranges, [&](const tag_index::Extent& extent, std::uint32_t block, tag_index::Mask passed) {
    rows.resize(tag_index::count_bits(passed) + 8);
    rows.resize(tag_index::positions_of(passed, rows.data()));
    splitter.split(extent, block, rows, visitor);
  });
}

void Selection::run_on_files(const std::vector<tag_index::RowRange>& ranges, const StripeVisitor& take_stripe,
                             const MatchVisitor& take_matches, std::size_t first_stripes) {
  const MatchVisitor visitor = [&](const Matches& matches) {
    has_matches_[matches.extent->schema] = true;
    take_matches(matches);
  };
  if (std::ranges::none_of(ranges,
                           [&](const tag_index::RowRange& open) { return plan_of(*open.extent).reads_files(); })) {
    return scan_tags(ranges, visitor);
  }
  std::vector<std::vector<expr::Expr>> cuts(plans_.size());
  std::ranges::transform(plans_, cuts.begin(), cuts_on_files);
  FileFilter filter(
      snapshot_, workers_, cache_, is_remembered_ ? std::optional(all_term_digests()) : std::nullopt,
      [&](const expr::EvaluationIssues& found) { note(found); }, visitor);
  const MatchVisitor read_file = [&](const Matches& matches) { filter.add(matches, cuts[matches.extent->schema]); };
  StripeFilter on_columns(snapshot_, workers_, cache_, plans_);
  const StripeReader& reader = on_columns.reader();
  const auto settle = [&](std::span<StripeEvents> wave) {
    note(on_columns.filter(wave, std::bind_front(&FileFilter::knows_outcome, &filter)));
    for (const StripeEvents& stripe : wave) {
      throw_if_cancelled(run_);
      stripe.columns ? filter.skip_part_of(*stripe.file) : stripe.for_each(read_file);
      if (!stripe.columns || !tag_index::has_bits(stripe.mask)) continue;
      has_matches_[stripe.extent->schema] = true;
      take_stripe(stripe);
    }
  };
  if (reader.is_on()) {
    StripeWaves waves(snapshot_, settle, first_stripes);
    scan_masks(ranges, [&](const auto&... block) { waves.add(block...); });
    waves.flush();
  } else {
    scan_tags(ranges, read_file);
  }
  filter.finish();
  has_read_files_ = filter.has_read() || reader.has_read_in_vain();
  bytes_read_ = filter.bytes_read() + reader.bytes_read();
}

void Selection::for_each(const MatchVisitor& visitor) {
  run_on_files(
      candidate_ranges(), [&](const StripeEvents& stripe) { stripe.for_each(visitor); }, visitor,
      StripeWaves::first_for_rows(workers_.capacity()));
}

Explanation Selection::explain() {
  Explanation explanation{.events = snapshot_.events(), .vector_target = tag_index::vector_target()};
  StripeFilter on_columns(snapshot_, workers_, cache_, plans_);
  StripeReader::Forecast forecast;
  StripeWaves waves(snapshot_, [&](std::span<StripeEvents> wave) { on_columns.reader().foresee(wave, forecast); });
  scan_masks(candidate_ranges(true), [&](const tag_index::Extent& extent, std::uint32_t block, tag_index::Mask passed) {
    explanation.candidates += tag_index::count_bits(passed);
    waves.add(extent, block, passed);
  });
  waves.flush();
  explanation.events_from_cache = forecast.cached_events;
  explanation.events_to_read = explanation.candidates - forecast.cached_events;
  explanation.files_to_read = forecast.files_read.size();
  explanation.candidates += total_of(count_on_tags(candidate_ranges(false)));
  explanation.branches_from_cache.assign(forecast.branches_cached.begin(), forecast.branches_cached.end());
  const auto is_cached = [&](const std::string& name) { return forecast.branches_cached.contains(name); };
  const auto is_read = [&](const std::string& name) { return forecast.branches_read.contains(name); };
  std::ranges::copy_if(branches_to_read(), std::back_inserter(explanation.branches_to_read),
                       [&](const std::string& name) { return is_read(name) || !is_cached(name); });

  const std::vector<std::uint64_t> events_of_schema = snapshot_.events_by_schema(tag_index::kEverything);
  // Every plan has the same steps, or none where Cut::labels rules its files out.
  const auto model = std::ranges::find_if(plans_, [](const tag_index::ScanPlan& plan) { return !plan.steps.empty(); });
  for (std::size_t step = 0; model != plans_.end() && step < model->steps.size(); ++step) {
    Explanation::Term term;
    if (!model->steps[step].text.empty()) term.text = model->steps[step].text + " (implied)";
    for (const expr::Place& place : model->steps[step].places) {
      term.text += (term.text.empty() ? "" : " && ") + std::string(cut_.substr(place.begin, place.end - place.begin));
    }
    for (std::size_t schema = 0; schema < plans_.size(); ++schema) {
      if (!plans_[schema].steps.empty() && plans_[schema].steps[step].reads_files)
        term.events_unindexed += events_of_schema[schema];
    }
    const std::vector<tag_index::Input>& inputs = model->steps[step].inputs;
    term.uses_cache = term.events_unindexed > 0 && std::ranges::any_of(inputs, is_cached, &tag_index::Input::name);
    term.reads_files = term.events_unindexed > 0 &&
                       (!term.uses_cache || std::ranges::any_of(inputs, is_read, &tag_index::Input::name));
    if (!term.text.empty()) explanation.terms.push_back(std::move(term));
  }
  return explanation;
}

}  // namespace skimdex::query
