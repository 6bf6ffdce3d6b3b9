#include "query/scope.h"

#include <set>

#include "base/text.h"
#include "expr/binder.h"

namespace skimdex::query {
namespace {

void require_label(const std::string& name, const expr::Catalog& catalog) {
  if (catalog.label(name) != nullptr) return;
  std::vector<std::string> names;
  for (const expr::LabelInfo& label : catalog.labels()) names.push_back(label.name);
  fail(ErrorCode::kBadRequest, "there is no label {}; {}", name,
       names.empty() ? "`skimdex index --label NAME=VALUE` gives files one"
                     : "this dataset has " + join_some(names, 32));
}

}  // namespace

bool has_labels(const Labels& labels, const Labels& wanted) {
  return std::ranges::all_of(wanted,
                             [&](const auto& label) { return expr::label_value(labels, label.first) == label.second; });
}

Scope::Scope(const tag_index::Snapshot& snapshot, const Cut& cut)
    : snapshot_(snapshot), wanted_(cut.labels), cut_(expr::compile_cut(cut.text, snapshot.catalog())) {}

bool Scope::admits(const Labels& labels) {
  const auto [verdict, is_new] = verdicts_.try_emplace(labels);
  if (is_new) verdict->second = has_labels(labels, wanted_) && expr::may_pass(cut_, labels);
  return verdict->second;
}

std::vector<std::uint32_t> Scope::schemas() {
  std::vector<std::uint32_t> all;
  std::vector<std::uint32_t> admitted;
  for (const tag_index::SchemaRow& schema : snapshot_.manifest().schemas) {
    if (admits(schema.labels)) admitted.push_back(all.size());
    all.push_back(all.size());
  }
  return admitted.empty() ? all : admitted;
}

void Scope::for_each_file(const tag_index::Snapshot::FileVisitor& visitor, EntryRange numbers) {
  const auto may_admit = [&](std::uint32_t id) {
    return id == tag_index::kNoSchemaId || admits(snapshot_.manifest().schemas[snapshot_.schema_with_id(id)].labels);
  };
  snapshot_.for_each_file(
      [&](std::uint64_t number, const tag_index::FileRecord& file, EntryRange events) {
        if (file.tree || admits(file.labels())) visitor(number, file, events);
      },
      numbers, [&](const tag_index::Summary& below) { return std::ranges::any_of(below.schemas, may_admit); });
}

std::vector<std::uint64_t> Scope::files() {
  std::vector<std::uint64_t> numbers;
  for_each_file([&](std::uint64_t number, const tag_index::FileRecord&, EntryRange) { numbers.push_back(number); });
  return numbers;
}

Grouping::Grouping(const tag_index::Snapshot& snapshot, const Cut& cut, const std::vector<std::string>& by) {
  if (by.empty()) {
    groups_.emplace_back();
    return;
  }
  Scope scope(snapshot, cut);
  for (const std::string& name : by) require_label(name, snapshot.catalog());
  const std::vector<tag_index::SchemaRow>& schemas = snapshot.manifest().schemas;
  std::map<std::vector<std::string>, std::vector<std::uint32_t>> schemas_by_values;
  for (std::uint32_t schema = 0; schema < schemas.size(); ++schema) {
    if (!scope.admits(schemas[schema].labels)) continue;
    std::vector<std::string> values;
    values.reserve(by.size());
    for (const std::string& name : by) values.push_back(expr::label_value(schemas[schema].labels, name));
    schemas_by_values[std::move(values)].push_back(schema);
  }
  of_schema_.resize(schemas.size());
  for (const auto& [values, members] : schemas_by_values) {
    for (const std::uint32_t schema : members) of_schema_[schema] = groups_.size();
    groups_.push_back(expr::select_labels(schemas[members[0]].labels, by));
  }
}

Cut within(Cut cut, const Labels& group) {
  cut.labels.insert(group.begin(), group.end());
  return cut;
}

std::string group_name(const Labels& group, const std::vector<std::string>& by) {
  std::string name;
  for (const std::string& label : by) {
    if (!name.empty()) name += '+';
    const std::string value = expr::label_value(group, label);
    if (value.empty()) name += "no~" + label;
    for (const unsigned char c : value) {
      const bool is_plain = std::isalnum(c) != 0 || c == '_' || (!name.empty() && (c == '.' || c == '-'));
      name += is_plain ? std::string(1, static_cast<char>(c)) : fmt::format("%{:02X}", c);
    }
  }
  return name;
}

}  // namespace skimdex::query
