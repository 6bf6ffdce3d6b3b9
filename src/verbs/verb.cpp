#include "verbs/verb.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace skimdex::verbs {
namespace {

Cell cell_of_number(const Json& value) {
  if (value.is_number_unsigned()) return value.get<std::uint64_t>();
  if (value.is_number_integer()) return value.get<std::int64_t>();
  return value.is_null() ? Cell() : Cell(value.get<double>());
}

}  // namespace

void Report::start(std::vector<std::string> names, std::size_t names_before_labels) {
  if (printer_) sink_("\n");
  names_before_labels_ = names_before_labels;
  names.insert(names.begin() + static_cast<std::ptrdiff_t>(names_before_labels), by_.begin(), by_.end());
  printer_.emplace(format_, sink_).start(names);
}

void Report::add(const Labels& group, const std::vector<Cell>& cells) {
  const auto after_labels = cells.begin() + static_cast<std::ptrdiff_t>(names_before_labels_);
  std::vector<Cell> row;
  row.reserve(by_.size() + cells.size());
  row.insert(row.end(), cells.begin(), after_labels);
  for (const std::string& name : by_) row.push_back(output::text_cell(group.at(name)));
  row.insert(row.end(), after_labels, cells.end());
  printer_->add(row);
}

void Report::print_fields(const Results& results, const std::vector<std::string>& names) {
  if (names.size() == 1 && by_.empty() && !is_format_chosen_) {
    const Json value = results.json_of(0)[names[0]];
    return sink_((value.is_number_float() ? fmt::format("{}", value.get<double>()) : value.dump()) + "\n");
  }
  start(names);
  for (std::size_t group = 0; group < results.groups.size(); ++group) {
    const Json result = results.json_of(group);
    std::vector<Cell> cells;
    cells.reserve(names.size());
    for (const std::string& name : names) cells.push_back(cell_of_number(result[name]));
    add(results.groups[group], cells);
  }
  finish();
}

bool Verb::takes_cuts() const {
  return std::ranges::any_of(parameters, [](const Parameter& each) { return std::string_view(each.name) == "cuts"; });
}

Json Verb::answer(const VerbCall& call) const {
  const Results results = run(call);
  if (results.by.empty()) return results.json_of(0);
  Json groups = Json::array();
  for (std::size_t group = 0; group < results.groups.size(); ++group)
    groups.emplace_back(results.json_of(group))["labels"] = results.groups[group];
  return {{"by", results.by}, {"groups", std::move(groups)}};
}

void Verb::report(const VerbCall& call, Report& report) const {
  const Results results = run(call);
  report.group_by(results.by);
  print(results, call.arguments, report);
}

const Verb* find_verb(std::string_view name) {
  const auto verb =
      std::ranges::find(aggregate_verbs(), name, [](const Verb& each) { return std::string_view(each.name); });
  return verb == aggregate_verbs().end() ? nullptr : &*verb;
}

}  // namespace skimdex::verbs
