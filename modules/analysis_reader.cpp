// Parses analysis files. docs/analysis.md lists their keys.
#include "analysis/reading.h"
#include "base/option_lists.h"
#include "base/text.h"
#include "expr/lexer.h"
#include "expr/parser.h"
#include "profile/yaml_value.h"

namespace skimdex {
namespace {

using profile::YamlValue;

/// YAML's aliases can repeat a value without end, so the number of values that are read has a limit.
constexpr std::size_t kMaxValues = 2'000'000;
constexpr std::size_t kMaxTextBytes = 32 << 20;

Analysis::Text name_of(const YamlValue& member) { return {member.key(), member.place()}; }

/// Throws if YAML has cut an expression apart, or has taken its outer brackets for a list.
void require_whole_expression(const YamlValue& value) {
  int depth = 0;
  bool has_bare_loop = false;
  const std::string text = value.text();
  value.check([&] {
    for (const expr::Token& token : expr::tokenize(text)) {
      if (token.is("(") || token.is("[")) ++depth;
      if (token.is(")") || token.is("]")) --depth;
      has_bare_loop |= depth == 0 && token.is_word("for");
    }
  });
  if (has_bare_loop)
    value.refuse("a loop needs brackets, and YAML takes those for a list; write \"[… for …]\" in quotes");
  if (depth != 0) {
    value.refuse(fmt::format(
        "the brackets of '{}' do not match. Inside [ ] or {{ }}, put an expression with a comma in quotes", text));
  }
}

bool flag_in(const YamlValue& value) {
  const std::string word = lower_case(value.text());
  if (word != "true" && word != "yes" && word != "false" && word != "no")
    value.refuse(value.key() + " is true or false");
  return word == "true" || word == "yes";
}

class AnalysisReader {
 public:
  explicit AnalysisReader(Analysis& analysis) : analysis_(analysis) {}

  void read(const YamlValue& file) {
    const auto for_each = [](auto read_member) {
      return [read_member](const YamlValue& mapping) { std::ranges::for_each(mapping.members(), read_member); };
    };
    file.read_members({
        {"define",
         for_each([&](const YamlValue& each) { analysis_.definitions.push_back({each.key(), expression_in(each)}); })},
        {"tables", for_each([&](const YamlValue& each) { analysis_.tables.push_back(table_in(each)); })},
        {"weight", [&](const YamlValue& value) { analysis_.weight = expression_in(value); }},
        {"regions", for_each([&](const YamlValue& each) { analysis_.regions.push_back(region_in(each)); })},
        {"vary", for_each([&](const YamlValue& each) { analysis_.variations.push_back(variation_in(each)); })},
        {"by", [&](const YamlValue& value) { analysis_.by = names_in(value); }},
        {"histograms", for_each([&](const YamlValue& each) { analysis_.histograms.push_back(histogram_in(each)); })},
        {"names", [&](const YamlValue& value) { analysis_.names = {value.text(), value.place()}; }},
        {"title", [&](const YamlValue& value) { analysis_.title = value.text(); }},
        {"legend", for_each([&](const YamlValue& each) { analysis_.legend.emplace_back(each.key(), text_in(each)); })},
    });
  }

 private:
  std::string text_in(const YamlValue& value) {
    std::string text = value.text();
    if (++values_ > kMaxValues || (text_bytes_ += value.key().size() + text.size()) > kMaxTextBytes)
      value.refuse("the file is too large");
    return text;
  }

  Analysis::Text expression_in(const YamlValue& value) {
    Analysis::Text expression{text_in(value), value.place()};
    require_whole_expression(value);
    return expression;
  }

  std::vector<Analysis::Text> names_in(const YamlValue& list) {
    std::vector<Analysis::Text> names;
    for (const YamlValue& item : list.items()) {
      for (std::string& name : split_lists({text_in(item)})) names.emplace_back(std::move(name), item.place());
    }
    if (names.empty()) list.refuse(list.key() + " has no value");
    return names;
  }

  /// Adds the numbers of a list, which may hold lists, and notes its length at each depth in `shape`.
  void add_numbers(const YamlValue& value, std::size_t depth, std::vector<std::size_t>& shape,
                   std::vector<double>& numbers) {
    if (!value.is_list()) {
      const std::optional<double> number = real_in(text_in(value));
      if (!number) value.refuse(fmt::format("{} takes numbers in [ ], and not '{}'", value.key(), value.text()));
      if (depth != shape.size()) value.refuse("the rows of " + value.key() + " differ in length");
      return numbers.push_back(*number);
    }
    const std::vector<YamlValue> items = value.items();
    if (depth == shape.size() && numbers.empty()) shape.push_back(items.size());
    if (items.empty() || depth > 3)
      value.refuse(value.key() + " has an empty list, or lists that are nested too deeply");
    if (depth >= shape.size() || shape[depth] != items.size())
      value.refuse("the rows of " + value.key() + " differ in length");
    for (const YamlValue& item : items) add_numbers(item, depth + 1, shape, numbers);
  }

  std::vector<double> numbers_of(const YamlValue& list) {
    std::vector<std::size_t> shape;
    std::vector<double> numbers;
    add_numbers(list, 0, shape, numbers);
    if (shape.size() != 1) list.refuse(list.key() + " takes a list of numbers here, such as [0, 200]");
    return numbers;
  }

  Analysis::Table table_in(const YamlValue& value) {
    Analysis::Table table{name_of(value)};
    if (!value.is_mapping()) {
      table.source = text_in(value);
      return table;
    }
    std::vector<std::size_t> shape;
    std::vector<std::size_t> shape_of_errors;
    value.read_members({
        {"edges",
         [&](const YamlValue& edges) {
           const std::vector<YamlValue> axes = edges.items();
           for (const YamlValue& axis : !axes.empty() && axes[0].is_list() ? axes : std::vector{edges})
             table.edges.push_back(numbers_of(axis));
         }},
        {"values", [&](const YamlValue& values) { add_numbers(values, 0, shape, table.values); }},
        {"errors", [&](const YamlValue& errors) { add_numbers(errors, 0, shape_of_errors, table.errors); }},
    });
    if (table.edges.empty() || table.values.empty())
      value.refuse("a table is FILE.root:HISTOGRAM, or has `edges` and `values`");
    const auto fits = [](std::size_t count, const std::vector<double>& edges) { return count + 1 == edges.size(); };
    if (!std::ranges::equal(shape, table.edges, fits) || (!table.errors.empty() && shape_of_errors != shape))
      value.refuse(
          "the values and errors must have a row for each bin of the first axis, and in it one for each bin of the "
          "next");
    return table;
  }

  Analysis::Region region_in(const YamlValue& value) {
    Analysis::Region region{name_of(value)};
    for (const YamlValue& step : value.is_list() ? value.items() : std::vector{value})
      region.steps.push_back(expression_in(step));
    return region;
  }

  Analysis::Variation variation_in(const YamlValue& value) {
    Analysis::Variation variation{name_of(value)};
    for (const YamlValue& each : value.members()) variation.replacements.push_back({each.key(), expression_in(each)});
    return variation;
  }

  void add_axes(const YamlValue& of, std::vector<Analysis::Axis>& axes) {
    if (of.is_list()) {
      for (const YamlValue& each : of.items()) axes.push_back({expression_in(each)});
      return;
    }
    for (std::string& text : expr::split_axes(expression_in(of).text)) axes.push_back({{std::move(text), of.place()}});
  }

  /// Returns the part of `value` for each axis. With `is_list`, the part for one axis is a list itself.
  static std::vector<YamlValue> for_each_axis(const YamlValue& value, std::size_t axes, bool is_list) {
    std::vector<YamlValue> items = value.items();
    const bool has_lists = std::ranges::any_of(items, &YamlValue::is_list);
    const bool is_for_all = !value.is_list() || (!has_lists && (is_list || (axes == 1 && items.size() > 1)));
    if (is_for_all) return std::vector(axes, value);
    if (items.size() != axes)
      value.refuse(fmt::format("{} has {}, but the histogram has {} {}", value.key(), counted(items.size(), "item"),
                               axes, axes == 1 ? "axis" : "axes"));
    return items;
  }

  void set_edges(const YamlValue& value, Analysis::Axis& axis) {
    if (!axis.edges.empty()) value.refuse("give all edges or a range, not both");
    axis.edges = numbers_of(value);
    const bool is_range = value.key() == "range";
    if (is_range ? axis.edges.size() != 2 : axis.edges.size() < 2)
      value.refuse(is_range ? "a range is two numbers, as in [0, 200]" : "there must be two edges or more");
    if (!is_range && axis.bins != 0) value.refuse("give all edges or the number of bins, not both");
    if (!is_range && axis.edges.size() == 2) axis.bins = 1;
  }

  void set_bins(const YamlValue& value, Analysis::Axis& axis) {
    if (value.is_list()) return set_edges(value, axis);
    axis.bins = count_in(text_in(value)).value_or(0);
    if (axis.bins == 0)
      value.refuse(fmt::format("bins takes a whole number from 1 up, or a list of edges, and not '{}'", value.text()));
  }

  Analysis::Histogram histogram_in(const YamlValue& value) {
    Analysis::Histogram histogram{name_of(value)};
    std::vector<Analysis::Axis>& axes = histogram.axes;
    if (!value.is_mapping() && !value.items().empty()) {
      add_axes(value, axes);
      return histogram;
    }
    // The other keys need the number of axes, and so are read after `of`.
    std::map<std::string, YamlValue> settings;
    const YamlValue::Reader keep = [&](const YamlValue& setting) { settings.emplace(setting.key(), setting); };
    value.read_members({
        {"of", [&](const YamlValue& of) { add_axes(of, axes); }},
        {"regions", [&](const YamlValue& regions) { histogram.regions = names_in(regions); }},
        {"factor", [&](const YamlValue& factor) { histogram.factor = expression_in(factor); }},
        {"log", [&](const YamlValue& log) { histogram.log = flag_in(log); }},
        {"bins", keep},
        {"edges", keep},
        {"range", keep},
        {"label", keep},
        {"unit", keep},
    });
    if (axes.empty()) axes.push_back({name_of(value)});
    for (const auto& [key, setting] : settings) {
      const std::vector<YamlValue> parts = for_each_axis(setting, axes.size(), key == "edges" || key == "range");
      for (std::size_t i = 0; i < axes.size(); ++i) {
        // With several axes, `~` leaves one of them as it is.
        if (axes.size() > 1 && !parts[i].is_list() && parts[i].items().empty()) continue;
        if (key == "bins") set_bins(parts[i], axes[i]);
        if (key == "edges" || key == "range") set_edges(parts[i], axes[i]);
        if (key == "label" || key == "unit") (key == "label" ? axes[i].label : axes[i].unit) = text_in(parts[i]);
      }
    }
    return histogram;
  }

  Analysis& analysis_;
  std::size_t values_ = 0;
  std::size_t text_bytes_ = 0;
};

}  // namespace
}  // namespace skimdex

void skimdex_parse_analysis(const std::string& yaml, const std::string& origin, skimdex::Analysis& analysis) {
  skimdex::AnalysisReader(analysis).read(skimdex::profile::YamlValue::load(yaml, origin));
}
