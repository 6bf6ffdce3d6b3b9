#include "analysis/fill_plan.h"

#include "analysis/language.h"
#include "base/error_context.h"
#include "base/text.h"
#include "expr/parser.h"
#include "expr/varied_compiler.h"
#include "query/scope.h"

namespace skimdex::analysis {
namespace {

using aggregate::FillSink;

template <typename... Args>
[[noreturn]] void refuse_at(const Analysis::Text& text, fmt::format_string<Args...> format, Args&&... args) {
  fail(ErrorCode::kBadRequest, "{}{}{}", text.origin, text.origin.empty() ? "" : ": ",
       fmt::format(format, std::forward<Args>(args)...));
}

template <typename Item>
void require_distinct_names(const std::vector<Item>& items, std::string_view what) {
  std::set<std::string> names;
  for (const Item& item : items) {
    require_name(item.name, what);
    if (!names.insert(item.name.text).second) refuse_at(item.name, "there are two {}s {}", what, item.name.text);
  }
}

/// Returns whether a compiled `passes(…)` asks for an element of an array.
bool tests_elements(const expr::Expr& test) {
  if (test.op == expr::Op::kAnd) return std::ranges::any_of(test.args, tests_elements);
  return test.op == expr::Op::kPasses && test.args[0].is_array;
}

/// Returns the cells of a histogram in all its regions, or a lower bound if that is over the limit.
std::uint64_t cells_of(const Analysis::Histogram& histogram, std::size_t all_regions) {
  std::set<std::string_view> regions;
  for (const Analysis::Text& name : histogram.regions) regions.insert(name.text);
  std::uint64_t cells = regions.empty() ? all_regions : regions.size();
  for (const Analysis::Axis& axis : histogram.axes) {
    const std::uint64_t bins = axis.edges.size() > 2 ? axis.edges.size() - 1 : axis.bins;
    cells = std::min(cells * (std::min(bins, FillSink::kMaxCells) + 2), FillSink::kMaxCells + 1);
  }
  return cells;
}

/// Returns nothing if no variation changes `cut`. Otherwise it returns its terms that none changes, and that mean the
/// same without the others.
std::optional<std::string> unvaried_terms(const std::string& cut, const Analysis& analysis,
                                          const expr::Catalog& catalog) {
  if (trimmed(cut).empty()) return std::nullopt;
  const expr::Expr tree = expr::parse(cut, catalog.dialect());
  std::vector<std::string> texts{cut};
  for (const expr::Expr& term : tree.op == expr::Op::kAnd ? std::span(tree.args) : std::span<const expr::Expr>()) {
    std::string text = cut.substr(term.place.begin, term.place.end - term.place.begin);
    const bool counts_iterations =
        text.find("Iteration$") != std::string::npos || text.find("Length$") != std::string::npos;
    if (!counts_iterations && !tests_elements(expr::VariedCompiler(catalog).compile_passes(text)))
      texts.push_back(std::move(text));
  }
  const auto meanings_under = [&](const Analysis::Variation& variation) {
    expr::VariedCompiler compiler(catalog);
    for (const auto& [name, expression] : variation.replacements) {
      if (name != aggregate::kWeightName)
        with_error_context(expression.origin, [&] { compiler.replace(name, expression.text); });
    }
    std::vector<std::string> meanings(texts.size());
    std::ranges::transform(texts, meanings.begin(),
                           [&](const std::string& text) { return expr::meaning_of(compiler.compile_passes(text)); });
    return meanings;
  };
  const std::vector<std::string> plain = meanings_under({});
  std::vector<bool> are_varied(texts.size());
  for (const Analysis::Variation& variation : analysis.variations) {
    const std::vector<std::string> varied = meanings_under(variation);
    for (std::size_t i = 0; i < texts.size(); ++i) are_varied[i] = are_varied[i] || varied[i] != plain[i];
  }
  if (!are_varied[0]) return std::nullopt;
  std::string kept;
  for (std::size_t i = 1; i < texts.size(); ++i) {
    if (!are_varied[i]) kept += fmt::format("{}({})", kept.empty() ? "" : " && ", texts[i]);
  }
  return kept;
}

}  // namespace

FillPlan::FillPlan(const Analysis& analysis, const Cut& given_cut, const tag_index::Snapshot& snapshot,
                   std::uint64_t max_cells)
    : cut(given_cut), analysis_(analysis), max_cells_(max_cells) {
  if (analysis.histograms.empty()) fail(ErrorCode::kBadRequest, "the analysis has no histograms");
  require_distinct_names(analysis.regions, "region");
  require_distinct_names(analysis.variations, "variation");
  require_distinct_names(analysis.histograms, "histogram");
  sink.weight = analysis.weight;
  sink.variations.push_back({"nominal"});
  for (const Analysis::Variation& variation : analysis.variations) {
    if (variation.name.text == "nominal")
      refuse_at(variation.name, "nominal is the name for no variation; choose another");
    if (variation.replacements.empty())
      refuse_at(variation.name, "the variation {} replaces nothing", variation.name.text);
    for (const auto& [name, expression] : variation.replacements) {
      const auto is_named = [&](const Analysis::Region& region) {
        return region.name.text == name && !is_its_own_name(region);
      };
      if (std::ranges::any_of(analysis.regions, is_named))
        refuse_at(expression, "{} is a region; vary a column or a definition that it uses", name);
    }
    sink.variations.push_back(variation);
  }
  if (std::optional<std::string> unvaried = unvaried_terms(cut.text, analysis, snapshot.catalog()))
    sink.steps.push_back({std::exchange(cut.text, std::move(*unvaried))});
  for (const Analysis::Text& label : analysis.by) {
    with_error_context(label.origin, [&] { return query::Grouping(snapshot, {}, {label.text}); });
    if (std::ranges::count(by, label.text) == 0) by.push_back(label.text);
  }
  groups = query::Grouping(snapshot, cut, by).groups();
  add_regions(static_cast<std::uint32_t>(sink.steps.size()));
  // Working out edges takes time, so their number is checked first.
  for (std::uint64_t cells = 0; const Analysis::Histogram& histogram : analysis.histograms) {
    cells += cells_of(histogram, regions.size());
    with_error_context(histogram.name.origin, [&] { require_few_cells(cells * sink.variations.size()); });
  }
  for (const Analysis::Histogram& histogram : analysis.histograms) add_histogram(histogram);
  require_few_cells(sink.cells());
  if (sink.histograms() * groups.size() > max_cells / FillSink::kLeastCellsCharged) {
    fail(ErrorCode::kBadRequest, "an analysis has at most {} histograms, counted in all regions, variations and groups",
         max_cells / FillSink::kLeastCellsCharged);
  }
}

void FillPlan::add_regions(std::uint32_t first_stage) {
  if (analysis_.regions.empty()) regions.push_back({"all", {}, {first_stage}});
  // Regions that start with the same steps share those stages.
  std::map<std::pair<std::uint32_t, std::string>, std::uint32_t> stages;
  for (const Analysis::Region& given : analysis_.regions) {
    Region& region = regions.emplace_back(Region{given.name.text, {}, {first_stage}});
    for (const Analysis::Text& step : given.steps) {
      const auto [known, is_new] = stages.try_emplace({region.stages.back(), step.text}, sink.steps.size() + 1);
      if (is_new) sink.steps.push_back({step, region.stages.back()});
      region.steps.push_back(step.text);
      region.stages.push_back(known->second);
    }
  }
}

void FillPlan::add_histogram(const Analysis::Histogram& histogram) {
  if (histogram.axes.empty() || histogram.axes.size() > FillSink::kMaxAxes)
    refuse_at(histogram.name, "a histogram has one to three axes, and this has {}", histogram.axes.size());
  std::vector<std::string> names(regions.size());
  std::ranges::transform(regions, names.begin(), &Region::name);
  for (const Analysis::Text& name : histogram.regions) {
    if (std::ranges::count(names, name.text) > 0) continue;
    const std::string suggestion = suggest(name.text, names);
    refuse_at(name, "there is no region {}{}", name.text,
              suggestion.empty() ? "; the regions are " + join_some(names) : suggestion);
  }
  for (const Analysis::Axis& axis : histogram.axes) {
    if (axis.label.size() + axis.unit.size() > kMaxTextBytes)
      refuse_at(histogram.name, "a label and its unit have at most {} bytes", kMaxTextBytes);
  }
  FillSink::Booking& booking = sink.bookings.emplace_back(FillSink::Booking{.factor = histogram.factor});
  std::vector<std::size_t>& own = regions_of_histograms.emplace_back();
  for (std::size_t i = 0; i < regions.size(); ++i) {
    if (!histogram.regions.empty() && std::ranges::count(histogram.regions, names[i], &Analysis::Text::text) == 0)
      continue;
    own.push_back(i);
    booking.stages.push_back(regions[i].stages.back());
  }
  with_error_context(histogram.name.origin, [&] {
    for (const Analysis::Axis& axis : histogram.axes)
      booking.axes.push_back(
          {axis.of, aggregate::Binning({axis.bins, axis.edges.empty() ? std::vector{0.0, 1.0} : axis.edges})});
  });
}

void FillPlan::require_few_cells(std::uint64_t cells_in_group) const {
  if (cells_in_group <= max_cells_ / std::max<std::size_t>(groups.size(), 1)) return;
  fail(ErrorCode::kBadRequest,
       "an analysis has at most {} bins, counted in all regions, variations and groups, and with underflows and "
       "overflows. This one has more, in {} and {}",
       max_cells_, counted(sink.variations.size(), "variation"), counted(groups.size(), "group"));
}

bool FillPlan::needs_ranges() const {
  const auto lacks_edges = [](const Analysis::Axis& axis) { return axis.edges.empty(); };
  return std::ranges::any_of(analysis_.histograms, [&](const Analysis::Histogram& each) {
    return std::ranges::any_of(each.axes, lacks_edges);
  });
}

void FillPlan::choose_edges(const std::vector<FillSink::AxisRange>& ranges) {
  auto found = ranges.begin();
  for (std::size_t i = 0; i < sink.bookings.size(); ++i) {
    for (auto axis = sink.bookings[i].axes.begin(); const Analysis::Axis& given : analysis_.histograms[i].axes) {
      const ValueRange range = aggregate::RangeSink::result(found->range).value_or(ValueRange());
      if (given.edges.empty())
        axis->binning = aggregate::Binning::around(range.least, range.greatest, !found->has_reals, given.bins);
      ++axis;
      ++found;
    }
  }
  require_few_cells(sink.cells());
}

}  // namespace skimdex::analysis
