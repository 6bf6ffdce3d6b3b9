#include "aggregate/fill_sink.h"

#include "base/error_context.h"
#include "base/text.h"
#include "expr/program.h"
#include "expr/varied_compiler.h"

namespace skimdex::aggregate {
namespace {

std::string_view or_one(const Analysis::Text& factor) {
  return trimmed(factor.text).empty() ? "1" : std::string_view(factor.text);
}

bool is_of_weight(const Analysis::Definition& replacement) { return replacement.name == kWeightName; }

/// A sink may come from a client, so nothing about it can be trusted.
void require_valid(const FillSink& sink) {
  const auto require = [](bool holds) {
    if (!holds) fail(ErrorCode::kBadRequest, "the parts of an analysis do not fit together");
  };
  require(!sink.variations.empty() && sink.variations[0].replacements.empty());
  for (std::size_t i = 0; i < sink.steps.size(); ++i) require(sink.steps[i].stage <= i);
  for (const FillSink::Booking& booking : sink.bookings) {
    require(!booking.axes.empty() && booking.axes.size() <= FillSink::kMaxAxes);
    require(!booking.stages.empty() && std::ranges::max(booking.stages) <= sink.steps.size());
    for (const FillSink::Axis& axis : booking.axes) axis.binning.check();
  }
  require(sink.cells() <= FillSink::kMaxCells);
  if (sink.results_in_variation() * sink.variations.size() > FillSink::kMaxResults) {
    fail(ErrorCode::kBadRequest, "{} in {} are too many; their product is at most {}",
         counted(sink.results_in_variation(), "expression"), counted(sink.variations.size(), "variation"),
         FillSink::kMaxResults);
  }
}

/// Compiles the expressions of a sink into one program.
class FillCompiler {
 public:
  FillCompiler(const FillSink& sink, const expr::Catalog& catalog) : sink_(sink), catalog_(catalog) {}

  expr::Expr program(bool varies_only_simulation) && {
    const std::vector<expr::Expr> nominal = results_under(sink_.variations[0], {});
    std::vector<expr::Expr> all = nominal;
    for (const Analysis::Variation& variation : std::span(sink_.variations).subspan(1)) {
      std::vector<expr::Expr> varied = results_under(variation, nominal);
      for (std::size_t i = 0; i < varied.size(); ++i) {
        if (varies_only_simulation && varied[i].text != nominal[i].text)
          varied[i] = {.op = expr::Op::kIfSimulated, .args = expr::list_of(std::move(varied[i]), nominal[i])};
        all.push_back(std::move(varied[i]));
      }
    }
    return std::move(builder_).finish(std::move(all));
  }

 private:
  /// Adds `compile()` to the program. Its errors name where `text` was written.
  template <typename Compile>
  expr::Expr add(const Analysis::Text& text, const Compile& compile) {
    return with_error_context(text.origin,
                              [&] { return with_error_context(variation_, [&] { return builder_.add(compile()); }); });
  }

  expr::Expr add_weight(const Analysis::Text& text, const std::function<expr::Expr()>& compile) {
    return add(text, [&] {
      expr::Expr weight = compile();
      if (weight.is_array)
        expr::fail_at(text.text, weight.place,
                      "an event has one weight, and this is an array; multiply them with prod(…), or give a histogram "
                      "a `factor`");
      return weight;
    });
  }

  std::vector<expr::Expr> results_under(const Analysis::Variation& variation, const std::vector<expr::Expr>& nominal) {
    expr::VariedCompiler compiler(catalog_);
    variation_ = "";
    std::optional<expr::Expr> weight;
    for (const auto& [name, expression] : variation.replacements) {
      if (name == kWeightName) {
        weight = add_weight(expression, [&] { return compiler.compile_weight(expression.text, or_one(sink_.weight)); });
      } else {
        with_error_context(expression.origin, [&] { compiler.replace(name, expression.text); });
      }
    }
    if (!nominal.empty()) variation_ = "under the variation " + variation.name.text;
    const bool varies_only_weight = !nominal.empty() && std::ranges::all_of(variation.replacements, is_of_weight);
    std::vector<expr::Expr> results = varies_only_weight ? nominal : results_of(compiler);
    if (weight) results[0] = std::move(*weight);
    return results;
  }

  std::vector<expr::Expr> results_of(expr::VariedCompiler& compiler) {
    std::vector<expr::Expr> results;
    results.push_back(add_weight(sink_.weight, [&] { return compiler.compile(or_one(sink_.weight)); }));
    for (const FillSink::Step& step : sink_.steps)
      results.push_back(add(step.cut, [&] { return compiler.compile_passes(step.cut.text); }));
    for (const FillSink::Booking& booking : sink_.bookings) {
      bool has_array = false;
      for (const FillSink::Axis& axis : booking.axes)
        has_array |= results.emplace_back(add(axis.of, [&] { return compiler.compile(axis.of.text); })).is_array;
      results.push_back(add(booking.factor, [&] {
        expr::Expr factor = compiler.compile(or_one(booking.factor));
        if (factor.is_array && !has_array)
          expr::fail_at(booking.factor.text, factor.place, "an event has one value, so its weight cannot be an array");
        return factor;
      }));
    }
    return results;
  }

  const FillSink& sink_;
  const expr::Catalog& catalog_;
  expr::ProgramBuilder builder_;
  /// What errors say of the current variation.
  std::string variation_;
};

}  // namespace

bool has_simulated_files(const tag_index::Snapshot& snapshot) {
  return std::ranges::any_of(snapshot.manifest().schemas, expr::is_simulated, &tag_index::SchemaRow::labels);
}

std::uint64_t FillSink::Booking::cells() const {
  std::uint64_t product = 1;
  for (const Axis& axis : axes) product *= axis.binning.edges().size() + 1;
  return product;
}

void FillSink::State::merge(const State& other) {
  if (other.histograms.size() != histograms.size() || other.ranges.size() != ranges.size())
    fail(ErrorCode::kDamaged, "a result has the wrong number of histograms");
  for (std::size_t i = 0; i < histograms.size(); ++i) {
    if (histograms[i].empty()) {
      histograms[i] = other.histograms[i];
    } else if (!other.histograms[i].empty()) {
      add_counters(histograms[i], other.histograms[i]);
    }
  }
  add_counters(stages, other.stages);
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    ranges[i].range.merge(other.ranges[i].range);
    ranges[i].has_reals |= other.ranges[i].has_reals;
  }
  uneven_steps.insert(other.uneven_steps.begin(), other.uneven_steps.end());
}

SinkInputs FillSink::inputs(const tag_index::Snapshot& snapshot) const {
  require_valid(*this);
  SinkInputs inputs;
  inputs.columns.push_back({.expr = FillCompiler(*this, snapshot.catalog()).program(has_simulated_files(snapshot))});
  return inputs;
}

void FillSink::check_schema(std::span<const query::RowColumn> columns, const Labels& labels) const {
  const expr::Expr& program = columns[0].expr;
  std::set<std::string> seen_steps;
  std::set<std::string> absent_in_nominal;
  const std::size_t in_variation = results_in_variation();
  for (std::size_t i = 0; i < expr::results_of(program).size(); ++i) {
    const Analysis::Text& variation = variations[i / in_variation].name;
    for (std::vector open{&expr::results_of(program)[i]}; !open.empty();) {
      const expr::Expr& node = *open.back();
      open.pop_back();
      for (const expr::Expr& arg : node.args) open.push_back(&arg);
      if (node.op == expr::Op::kValueOf && !node.text.empty() && seen_steps.insert(node.text).second)
        open.push_back(&expr::step_of(program, node.text));
      // A flag that a file lacks is false.
      if (node.op != expr::Op::kAbsent || (node.kind == expr::Kind::kBool && !node.is_array)) continue;
      if (i < in_variation) absent_in_nominal.insert(node.text);
      if (absent_in_nominal.contains(node.text)) continue;
      with_error_context(variation.origin, [&] {
        fail(ErrorCode::kBadRequest,
             "the variation {} needs {}, which some files{} lack; choose by a label, as in `VARIED if sample == \"tt\" "
             "else PLAIN`",
             variation.text, node.text, labels.empty() ? "" : " with " + labels_text(labels));
      });
    }
  }
}

std::uint64_t FillSink::histograms() const {
  std::uint64_t count = 0;
  for (const Booking& booking : bookings) count += booking.stages.size() * variations.size();
  return count;
}

FillSink::State FillSink::start() const {
  State state{.stages = std::vector<Counter>(steps.size() + 1)};
  if (!finds_ranges) state.histograms.resize(histograms());
  for (const Booking& booking : bookings)
    state.ranges.resize(state.ranges.size() + (finds_ranges ? booking.axes.size() : 0));
  return state;
}

std::uint64_t FillSink::cells() const {
  const auto capped = [](std::uint64_t count) { return std::min(count, kMaxCells + 1); };
  std::uint64_t sum = 0;
  for (const Booking& booking : bookings) sum = capped(sum + capped(booking.cells()) * capped(booking.stages.size()));
  return sum * capped(variations.size());
}

bool FillSink::is_weighted() const {
  const auto has_factor = [](const Booking& booking) { return !trimmed(booking.factor.text).empty(); };
  const auto varies_weight = [](const Analysis::Variation& each) {
    return std::ranges::any_of(each.replacements, is_of_weight);
  };
  return !trimmed(weight.text).empty() || std::ranges::any_of(bookings, has_factor) ||
         std::ranges::any_of(variations, varies_weight);
}

std::size_t FillSink::results_in_variation() const {
  std::size_t count = 1 + steps.size();
  for (const Booking& booking : bookings) count += booking.axes.size() + 1;
  return count;
}

}  // namespace skimdex::aggregate
