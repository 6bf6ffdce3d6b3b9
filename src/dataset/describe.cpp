// The verbs that describe a dataset or a file.
#include <set>

#include "base/text.h"
#include "dataset/dataset_state.h"
#include "dataset/inputs.h"
#include "dataset/scope.h"
#include "dataset/weights.h"
#include "expr/binder.h"

namespace skimdex {
namespace {

ColumnDescription describe(const ColumnInfo& column, Holding holding) {
  const char* tag = holding == Holding::kValues ? "values" : holding == Holding::kLength ? "length" : "no";
  return {column.name, fmt::format("{}{}", name_of(column.type), column.is_array ? "[]" : ""), tag,
          column.opaque_reason};
}

const char* type_of(Kind kind) {
  return std::array{"bool", "int64", "double", "text"}.at(static_cast<std::size_t>(kind));
}

ColumnDescription describe(const LabelInfo& label, const Manifest& manifest) {
  std::set<std::string> values;
  for (const SchemaRow& schema : manifest.schemas) values.insert(label_value(schema.labels, label.name));
  values.erase("");
  return {label.name, type_of(label.kind), "label", join_some(std::vector(values.begin(), values.end()))};
}

ColumnDescription describe(const Definition& definition, const Snapshot& snapshot) {
  ColumnDescription description{definition.name, "unknown", "no", "= " + definition.expression};
  try {
    const Expr expr = compile_name(definition.name, snapshot.catalog());
    description.type = fmt::format("{}{}", type_of(expr.kind), expr.is_array ? "[]" : "");
    for (std::uint32_t schema = 0; schema < snapshot.manifest().schemas.size() && description.tag == "no"; ++schema) {
      const Op op = specialised(expr, snapshot, schema, true).op;
      if (op == Op::kTag || op == Op::kGuard) description.tag = "values";
    }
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
  DatasetInfo info{.tree = {manifest.settings.tree, snapshot.events()},
                   .files = manifest.files,
                   .ids = manifest.settings.ids,
                   .profile = manifest.settings.profile.name};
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
  for (const LabelInfo& label : snapshot.catalog().labels()) info.tree.columns.push_back(describe(label, manifest));
  for (ColumnDescription& column : info.tree.columns) {
    const TagNote note = manifest.settings.profile.note_on({column.name});
    column.unit = note.unit;
    column.description = note.description;
  }
  return info;
}

std::vector<SampleDescription> Dataset::samples() const {
  struct Totals {
    std::uint64_t files = 0;
    std::uint64_t events = 0;
    Sum weights;
    std::set<std::string> trees;
    bool lacks_weights = false;
  };
  std::map<std::array<std::string, 3>, Totals> all;
  for (std::uint64_t number = 0; number < state_->snapshot->manifest().file_numbers; ++number) {
    const FileRecord& file = state_->snapshot->file(number);
    if (file.source.address.empty()) continue;
    Labels labels = file.labels();
    Totals& totals = all[{labels[kSampleLabel], labels[kKindLabel], labels[kVersionLabel]}];
    ++totals.files;
    totals.events += file.entries();
    totals.lacks_weights |= !file.weights && file.entries() > 0;
    if (!file.weights) continue;
    totals.weights.add(file.weights->sum);
    totals.trees.insert(file.weights->tree);
  }
  std::vector<SampleDescription> samples;
  for (const auto& [names, totals] : all) {
    SampleDescription& sample = samples.emplace_back(names[0], names[1], names[2], totals.files, totals.events);
    if (totals.lacks_weights || totals.trees.empty()) continue;
    sample.sum_of_weights = totals.weights.value();
    sample.weights_from.assign(totals.trees.begin(), totals.trees.end());
  }
  return samples;
}

std::vector<Labels> Dataset::groups(const std::vector<std::string>& by, const Cut& cut) const {
  return Scope(*state_->snapshot, cut).groups(by);
}

std::vector<FileDescription> Dataset::files() const {
  std::vector<FileDescription> all;
  for (std::uint64_t number = 0; number < state_->snapshot->manifest().file_numbers; ++number) {
    const FileRecord& file = state_->snapshot->file(number);
    if (!file.source.address.empty())
      all.push_back({number, file.source.address, file.entries(), file.source.stamp.size_bytes, file.labels()});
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
  const auto reply = std::get<SurveyReply>(run_task(workers, SurveyTask{address_of(file), tree, true}, file));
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
