#include "dataset/selection.h"

#include "base/report.h"
#include "dataset/file_filter.h"
#include "dataset/parallel.h"
#include "expr/binder.h"

namespace skimdex {
namespace {

/// A thread's piece of work: long enough to repay fitting the plan, and short enough to share out evenly.
constexpr std::uint32_t kPieceRows = 64 * kBlockRows;
constexpr std::size_t kPiecesInWaveForEachThread = 16;

void add_pieces(const Stretch& whole, std::vector<Stretch>& pieces) {
  for (std::uint32_t begin = whole.begin; begin < whole.end; begin = pieces.back().end) {
    pieces.push_back({whole.extent, begin, std::min(whole.end, (begin / kPieceRows + 1) * kPieceRows)});
  }
}

/// What passed in a piece, in at most a bit for each row.
struct PieceResult {
  struct Block {
    std::uint32_t number;
    std::uint32_t words;
  };

  std::vector<Block> blocks;
  Buffer<std::uint64_t> masks;
  Findings findings;
};

std::vector<Expr> cuts_on_files(const Plan& plan) {
  std::vector<Expr> cuts;
  if (plan.on_files) cuts.push_back(*plan.on_files);
  if (plan.last_on_files) cuts.push_back(*plan.last_on_files);
  return cuts;
}

}  // namespace

void require_no_overflow(const Findings& findings, std::string_view source) {
  if (!findings.overflow) return;
  fail_at(source, *findings.overflow,
          "in some event an integer here is too large for 64 bits; multiply by 1.0 to use reals");
}

Selection::Selection(const Snapshot& snapshot, std::string_view cut, WorkerPool& workers, Cache* cache)
    : snapshot_(snapshot),
      cut_(cut),
      workers_(workers),
      cache_(cache),
      run_(workers.run_options()),
      bound_(compile_cut(cut, snapshot.catalog())) {
  for (std::uint32_t schema = 0; schema < snapshot.manifest().schemas.size(); ++schema) {
    plans_.push_back(plan_cut(bound_, snapshot, schema));
  }
}

std::vector<std::string> Selection::branches() const {
  std::vector<Input> inputs;
  for (const Plan& plan : plans_) {
    for (const Expr& cut : cuts_on_files(plan)) add_inputs(cut, inputs);
  }
  std::vector<std::string> names;
  for (const Input& input : inputs) {
    if (names.empty() || names.back() != input.name) names.push_back(input.name);
  }
  return names;
}

std::vector<Stretch> Selection::open_extents(std::optional<bool> reading_files) const {
  std::vector<Stretch> open;
  for (const Extent& extent : snapshot_.manifest().extents) {
    const Plan& plan = plan_of(extent);
    if (reading_files == !plan.reads_files() || !may_match(plan.on_tags, snapshot_.manifest().segments[extent.segment]))
      continue;
    open.push_back({&extent, extent.first_row, extent.first_row + extent.rows});
  }
  return open;
}

void Selection::note(const Findings& findings) {
  findings_.add(findings);
  require_no_overflow(findings_, cut_);
}

void Selection::notify_findings() const {
  if (!findings_.uneven_pairing) return;
  notify(run_, "{}",
         with_caret(cut_, *findings_.uneven_pairing,
                    "warning: arrays of different lengths are paired by position here, up to the shorter; "
                    "to ask for one element of each, write Any(…) && Any(…)"));
}

std::uint64_t Selection::count_on_tags(const std::vector<Stretch>& extents) {
  std::vector<std::optional<std::uint64_t>> known(extents.size());
  parallel_for_each(extents.size(), run_, [&](std::size_t i) {
    const Plan& plan = plan_of(*extents[i].extent);
    if (plan.on_tags.sort == Term::Sort::kRange) known[i] = Scanner(snapshot_, plan, extents[i]).known_count();
  });
  std::uint64_t total = 0;
  std::vector<Stretch> pieces;
  for (std::size_t i = 0; i < extents.size(); ++i) {
    total += known[i].value_or(0);
    if (!known[i]) add_pieces(extents[i], pieces);
  }
  std::vector<std::pair<std::uint64_t, Findings>> results(pieces.size());
  parallel_for_each(pieces.size(), run_, [&](std::size_t i) {
    Scanner scanner(snapshot_, plan_of(*pieces[i].extent), pieces[i]);
    results[i].first = scanner.count();
    results[i].second = scanner.findings();
  });
  for (const auto& [passed, findings] : results) {
    total += passed;
    note(findings);
  }
  return total;
}

std::uint64_t Selection::count() {
  std::uint64_t total = count_on_tags(open_extents(false));
  scan_all(open_extents(true), [&](const Matches& matches) { total += matches.rows.size(); });
  return total;
}

void Selection::for_each(const MatchVisitor& visitor) { scan_all(open_extents(std::nullopt), visitor); }

void Selection::scan_tags(const std::vector<Stretch>& extents, const MatchVisitor& visitor) {
  FileSplitter splitter(snapshot_);
  Positions rows;
  std::vector<Stretch> wave;
  for (auto extent = extents.begin(); extent != extents.end(); wave.clear()) {
    do {
      add_pieces(*extent++, wave);
    } while (extent != extents.end() && wave.size() < kPiecesInWaveForEachThread * workers_.capacity());
    std::vector<PieceResult> results(wave.size());
    parallel_for_each(wave.size(), run_, [&](std::size_t i) {
      Scanner scanner(snapshot_, plan_of(*wave[i].extent), wave[i]);
      for (std::uint32_t block = wave[i].first_block(); block < wave[i].end_block(); ++block) {
        const Mask mask = scanner.scan(block);
        if (mask.empty()) continue;
        results[i].blocks.push_back({block, static_cast<std::uint32_t>(mask.size())});
        results[i].masks.append(mask);
      }
      results[i].findings = scanner.findings();
    });
    for (std::size_t i = 0; i < wave.size(); ++i) {
      throw_if_cancelled(run_);
      note(results[i].findings);
      std::uint64_t* mask = results[i].masks.data();
      for (const PieceResult::Block& block : results[i].blocks) {
        const Mask passed(mask, block.words);
        rows.resize(count_bits(passed) + 8);
        rows.resize(positions_of(passed, rows.data()));
        splitter.split(*wave[i].extent, block.number, rows, visitor);
        mask += block.words;
      }
    }
  }
}

void Selection::scan_all(const std::vector<Stretch>& extents, const MatchVisitor& visitor) {
  if (std::ranges::none_of(extents, [&](const Stretch& open) { return plan_of(*open.extent).reads_files(); })) {
    return scan_tags(extents, visitor);
  }
  std::vector<std::vector<Expr>> cuts(plans_.size());
  std::ranges::transform(plans_, cuts.begin(), cuts_on_files);
  FileFilter filter(
      workers_, cache_, term_digests(bound_), snapshot_.manifest().file_numbers,
      [&](const Findings& found) { note(found); }, visitor);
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
  // Every plan has the same steps.
  for (std::size_t step = 0; !plans_.empty() && step < plans_[0].steps.size(); ++step) {
    Explanation::Term term;
    for (const Place& place : plans_[0].steps[step].places) {
      term.text += (term.text.empty() ? "" : " && ") + std::string(cut_.substr(place.begin, place.end - place.begin));
    }
    for (std::size_t schema = 0; schema < plans_.size(); ++schema) {
      if (plans_[schema].steps[step].reads_files) term.events_unindexed += events_of_schema[schema];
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
