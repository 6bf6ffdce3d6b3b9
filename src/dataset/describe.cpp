// The verbs that describe a dataset or a file.
#include "dataset/choose_settings.h"
#include "dataset/dataset_state.h"
#include "expr/binder.h"

namespace skimdex {
namespace {

ColumnDescription describe(const ColumnInfo& column, Holding holding) {
  const char* tag = holding == Holding::kValues ? "values" : holding == Holding::kLength ? "length" : "no";
  return {column.name, fmt::format("{}{}", name_of(column.type), column.is_array ? "[]" : ""), tag,
          column.opaque_reason};
}

ColumnDescription describe(const Definition& definition, const Snapshot& snapshot) {
  constexpr std::array kTypes = {"bool", "int64", "double", "text"};
  ColumnDescription description{definition.name, "unknown", "no", "= " + definition.expression};
  try {
    const Expr expr = compile_name(definition.name, snapshot.catalog());
    description.type = fmt::format("{}{}", kTypes.at(static_cast<std::size_t>(expr.kind)), expr.is_array ? "[]" : "");
    const auto holds_it = [&](const SchemaRow& schema) { return std::ranges::count(schema.derived, expr.text) > 0; };
    if (std::ranges::any_of(snapshot.manifest().schemas, holds_it)) description.tag = "values";
  } catch (const Error& error) {
    const std::string_view cause = error.what();
    description.note += fmt::format(" ({})", cause.substr(0, cause.find('\n')));
  }
  return description;
}

}  // namespace

DatasetInfo Dataset::info() const {
  const Snapshot& snapshot = *state_->snapshot;
  const Manifest& manifest = snapshot.manifest();
  DatasetInfo info{
      .tree = {manifest.settings.tree, snapshot.events()}, .files = manifest.files, .ids = manifest.settings.ids};
  for (const SegmentInfo& segment : manifest.segments) info.index_bytes += segment.size_bytes;
  for (std::size_t i = 0; i < manifest.columns.size(); ++i) {
    Holding least = Holding::kValues;
    for (const SchemaRow& schema : manifest.schemas) {
      if (schema.holdings[i] != Holding::kAbsent) least = std::min(least, schema.holdings[i]);
    }
    info.tree.columns.push_back(describe(manifest.columns[i], least));
  }
  for (const Definition& definition : manifest.settings.definitions)
    info.tree.columns.push_back(describe(definition, snapshot));
  return info;
}

std::vector<FileDescription> Dataset::files() const {
  std::vector<FileDescription> all;
  for (std::uint64_t number = 0; number < state_->snapshot->manifest().file_numbers; ++number) {
    const FileRecord& file = state_->snapshot->file(number);
    if (!file.source.address.empty())
      all.push_back({number, file.source.address, file.entries(), file.source.stamp.size_bytes});
  }
  return all;
}

std::vector<SkippedFile> Dataset::skipped() const {
  std::vector<SkippedFile> all;
  for (const Failure& failure : state_->snapshot->manifest().failures) all.push_back({failure.address, failure.cause});
  return all;
}

std::uint64_t Dataset::version() const { return state_->scratch ? 0 : state_->snapshot->version(); }

std::vector<TreeDescription> inspect(const std::string& file, const std::string& tree, const RunOptions& run) {
  WorkerPool workers(run);
  const auto reply =
      std::get<SurveyReply>(run_task(workers, SurveyTask{std::filesystem::absolute(file), tree, true}, file));
  if (!tree.empty() && reply.trees.empty())
    fail(ErrorCode::kBadRequest, "{}: {}", file, describe_missing_tree(tree, reply.tree_paths));
  std::vector<TreeDescription> trees;
  for (const TreeSurvey& survey : reply.trees) {
    TreeDescription& described = trees.emplace_back(TreeDescription{survey.tree.path, survey.tree.entries});
    for (const ColumnInfo& column : survey.columns) described.columns.push_back(describe(column, Holding::kNothing));
  }
  return trees;
}

}  // namespace skimdex
