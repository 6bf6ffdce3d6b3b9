// The verbs that describe a dataset or a file.
#include <set>

#include "base/nested_columns.h"
#include "base/object_columns.h"
#include "base/text.h"
#include "dataset/access.h"
#include "execute/executor.h"
#include "expr/binder.h"
#include "query/scope.h"
#include "sources/inputs.h"
#include "tag_index/origins.h"
#include "tasks/task_queue.h"

namespace skimdex {
namespace {

ColumnDescription describe(const ColumnInfo& column, tag_index::TagLevel level) {
  const char* tag = level == tag_index::TagLevel::kValues   ? "values"
                    : level == tag_index::TagLevel::kLength ? "length"
                                                            : "no";
  if (!column.formula.empty()) return {column.name, "alias", "no", "= " + column.formula};
  return {column.name, fmt::format("{}{}", name_of(column.type), column.is_array ? "[]" : ""), tag,
          column.opaque_reason};
}

/// Describes columns as users know them: an array of arrays is one column, of a type such as `float[][]`, and
/// what has columns for its members is an object.
std::vector<ColumnDescription> describe(std::span<const ColumnInfo> columns,
                                        std::span<const tag_index::TagLevel> levels) {
  const expr::Catalog catalog(columns, {});
  std::set<std::string_view> owners;
  for (const ColumnInfo& column : columns) {
    for (std::size_t dot = column.name.find('.'); dot != std::string::npos; dot = column.name.find('.', dot + 1))
      owners.insert(std::string_view(column.name).substr(0, dot));
  }
  std::vector<ColumnDescription> all;
  for (const ColumnInfo& column : columns) {
    if (is_nesting_part(column.name)) continue;
    const auto level_of = [&](const ColumnInfo& each) {
      return levels.empty() ? tag_index::TagLevel::kNothing : levels[&each - columns.data()];
    };
    const std::vector<const ColumnInfo*> values = catalog.forms(flat_values_name(column.name));
    const ColumnInfo& shown = values.empty() ? column : *values[0];
    ColumnDescription& description = all.emplace_back(describe(shown, std::max(level_of(column), level_of(shown))));
    description.name = column.name;
    if (shown.type == Type::kOpaque && shown.formula.empty() &&
        (owners.contains(column.name) || column.opaque_reason.ends_with(kWithNoMembers))) {
      description.type = column.is_array ? "object[]" : "object";
      for (std::string rows = row_lengths_name(column.name); catalog.knows(rows); rows = row_lengths_name(rows))
        description.type += "[]";
    }
    for (auto rows = catalog.forms(row_lengths_of(shown.length_group)); !rows.empty();
         rows = catalog.forms(row_lengths_of(rows[0]->length_group)))
      description.type += "[]";
  }
  return all;
}

const char* type_of(expr::Kind kind) {
  return std::array{"bool", "int64", "double", "text"}.at(static_cast<std::size_t>(kind));
}

ColumnDescription describe(const expr::LabelInfo& label, const tag_index::Manifest& manifest) {
  std::set<std::string> values;
  for (const tag_index::SchemaRow& schema : manifest.schemas)
    values.insert(expr::label_value(schema.labels, label.name));
  values.erase("");
  return {label.name, type_of(label.kind), "label", join_some(std::vector(values.begin(), values.end()))};
}

ColumnDescription describe(const expr::Definition& definition, const tag_index::Snapshot& snapshot) {
  ColumnDescription description{definition.name, "unknown", "no", "= " + definition.expression};
  try {
    if (expr::names_objects(definition.name, snapshot.catalog()))
      return {definition.name, "objects", "no", description.note};
    const expr::Expr expr = expr::compile_name(definition.name, snapshot.catalog());
    description.type = fmt::format("{}{}", type_of(expr.kind), expr.is_array ? "[]" : "");
    for (std::uint32_t schema = 0; schema < snapshot.manifest().schemas.size() && description.tag == "no"; ++schema) {
      const expr::Op op = tag_index::specialised(expr, snapshot, schema, true).op;
      if (op == expr::Op::kTag || op == expr::Op::kGuard) description.tag = "values";
    }
  } catch (const Error& error) {
    const std::string_view cause = error.what();
    description.note += fmt::format(" ({})", cause.substr(0, cause.find('\n')));
  }
  return description;
}

Provenance provenance_in(const tasks::SurveyReply& reply) {
  Provenance provenance{reply.steps};
  for (const auto& [origin, doubt] : tag_index::distinct_origins(reply.origins)) {
    OriginDescription& source =
        provenance.sources.emplace_back(origin.address, origin.identity, origin.events, origin.labels);
    if (!origin.weights) continue;
    source.sum_of_weights = origin.weights->sum;
    source.note = doubt;
  }
  return provenance;
}

}  // namespace

DatasetInfo Dataset::info() const {
  const tag_index::Snapshot& snapshot = *state_->snapshot;
  const tag_index::Manifest& manifest = snapshot.manifest();
  DatasetInfo info{.tree = {manifest.settings.tree, snapshot.events()},
                   .files = manifest.files,
                   .ids = manifest.settings.ids,
                   .profile = manifest.settings.profile.name};
  info.plugins = state_->plugins();
  info.index_bytes = snapshot.index_bytes();
  std::vector levels(manifest.columns.size(), tag_index::TagLevel::kValues);
  for (std::size_t i = 0; i < manifest.columns.size(); ++i) {
    tag_index::TagLevel& least = levels[i];
    for (const tag_index::SchemaRow& schema : manifest.schemas) {
      if (schema.tag_levels[i] != tag_index::TagLevel::kAbsent) least = std::min(least, schema.tag_levels[i]);
    }
  }
  info.tree.columns = describe(manifest.columns, levels);
  for (const expr::Definition& definition : snapshot.catalog().definitions())
    info.tree.columns.push_back(describe(definition, snapshot));
  for (const expr::LabelInfo& label : snapshot.catalog().labels())
    info.tree.columns.push_back(describe(label, manifest));
  for (ColumnDescription& column : info.tree.columns) {
    const tag_index::TagNote note = manifest.settings.profile.note_on({column.name});
    column.unit = note.unit;
    column.description = note.description;
  }
  return info;
}

std::vector<SampleDescription> Dataset::samples() const { return state_->snapshot->samples(); }

Explanation Dataset::explain(const Cut& cut, const RunOptions& run) const {
  return execute::Executor::of(state_->for_cut(cut, run), run)->explain(cut);
}

std::vector<SkippedFile> Dataset::check(const RunOptions& run, CheckDepth depth) const {
  return execute::Executor::of(*state_, run)->check(depth);
}

std::vector<Labels> Dataset::groups(const std::vector<std::string>& by, const Cut& cut) const {
  return query::Grouping(*state_->snapshot, cut, by).groups();
}

std::vector<FileDescription> Dataset::files() const {
  std::vector<FileDescription> all;
  state_->snapshot->for_each_file([&](std::uint64_t number, const tag_index::FileRecord& file, EntryRange) {
    all.push_back({number, file.source.address, file.entries(), file.source.stamp.size_bytes, file.labels()});
  });
  return all;
}

std::vector<SkippedFile> Dataset::skipped() const {
  std::vector<SkippedFile> all;
  for (const tag_index::Failure& failure : state_->snapshot->manifest().failures)
    all.push_back({failure.address, failure.cause});
  return all;
}

std::uint64_t Dataset::version() const { return state_->version(); }

std::vector<TreeDescription> inspect(const std::string& file, const std::string& tree, const RunOptions& run) {
  return describe_file(file, tree, run).trees;
}

FileContents describe_file(const std::string& file, const std::string& tree, const RunOptions& run, bool recover) {
  const auto reply = std::get<tasks::SurveyReply>(tasks::run_or_recall(
      tasks::SurveyTask{.address = sources::address_of(file), .tree = tree, .all_trees = true, .recovers = recover},
      file, run));
  if (!tree.empty() && reply.trees.empty())
    fail(ErrorCode::kBadRequest, "{}: {}", file, describe_missing_tree(tree, reply.tree_paths));
  FileContents contents;
  for (const tasks::TreeSurvey& survey : reply.trees) {
    TreeDescription& described = contents.trees.emplace_back(TreeDescription{survey.tree.path, survey.tree.entries});
    described.columns = describe(survey.columns, {});
  }
  if (!reply.steps.empty()) contents.provenance = provenance_in(reply);
  return contents;
}

}  // namespace skimdex
