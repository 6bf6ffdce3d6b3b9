#include "pipeline/stage.h"

#include <fcntl.h>

#include "base/text.h"
#include "dataset/access.h"
#include "pipeline/print_table.h"
#include "pipeline/state_folder.h"
#include "records/json.h"

namespace skimdex::pipeline {

StageContext::StageContext(const BatchSource& source, bool is_live_source, bool may_replace,
                           const RunOptions& run_options)
    : run(run_options),
      dataset(source.dataset()),
      is_live(is_live_source),
      reads_pipe(source.reads_pipe()),
      force(may_replace),
      guard_(dataset != nullptr ? output::OutputGuard(*dataset::opened(dataset->dataset).snapshot)
                                : output::OutputGuard(source.files())) {}

void StageContext::claim_output(const std::string& path, bool appends) {
  guard_.check(path, force || appends);
  if (!claimed_.insert(std::filesystem::weakly_canonical(std::filesystem::absolute(path))).second)
    fail(ErrorCode::kBadRequest, "another processor writes {} too", path);
}

std::filesystem::path StageContext::claim_state_file(const std::string& name) {
  std::filesystem::path path = state->path() / name;
  for (int copy = 2; !claimed_.insert(path).second; ++copy) path = state->path() / fmt::format("{}-{}", copy, name);
  return path;
}

std::vector<FieldNeed> needs_of(const records::FieldExpression& expression) {
  std::vector<FieldNeed> needs;
  needs.reserve(expression.fields().size());
  for (const auto& [name, use] : expression.fields()) needs.push_back({.name = name, .use = use});
  return needs;
}

void for_each_live(records::EventBatch& batch, bool skips_damaged, const std::function<void(std::uint32_t)>& work) {
  const std::size_t first_fault = batch.faults.size();
  for (const std::uint32_t row : batch.live) {
    try {
      work(row);
    } catch (const Error& error) {
      if (!skips_damaged || error.code() != ErrorCode::kDamaged)
        fail(error.code(), "{}: {}", batch.place(row), error.what());
      batch.faults.push_back({row, error.what()});
    } catch (const std::exception& error) {
      fail(ErrorCode::kFailed, "{}: {}", batch.place(row), error.what());
    }
  }
  batch.drop_faulty(first_fault);
}

Event with_fields(const Event& event, const std::vector<std::string>& chosen) {
  Event narrow{{}, event.id, event.raw, event.payloads};
  std::list<FieldValue> members;
  for (const std::string& name : chosen) {
    if (!FieldNeed::of(name).is_glob) {
      if (const FieldValue* value = records::find_field(event, name, members)) narrow.set(name, *value);
      continue;
    }
    const bool may_repeat = !narrow.fields.empty();
    for (const Field& field : event.fields) {
      if (expr::column_matches(name, {.name = field.name})) {
        may_repeat ? narrow.set(field.name, field.value) : narrow.fields.push_back(field);
      } else if (std::holds_alternative<JsonText>(field.value)) {
        for (Field& member : records::flattened({&field, 1})) {
          if (glob_matches(name, member.name)) narrow.set(member.name, std::move(member.value));
        }
      }
    }
  }
  return narrow;
}

TableOutput::TableOutput(std::string path) : path_(std::move(path)) {
  if (!path_.empty() && !lower_case(path_).ends_with(".csv") && !lower_case(path_).ends_with(".jsonl"))
    fail(ErrorCode::kBadRequest, "the output {} ends neither in .csv nor in .jsonl", path_);
}

void TableOutput::start(StageContext& context) {
  if (path_.empty()) return;
  context.claim_output(path_);
  draft_.emplace(path_, context.force);
}

void TableOutput::write(ResultTable table, PipelineReport& report) {
  if (!draft_) return report.tables.push_back(std::move(table));
  const Descriptor file = open_file(draft_->path(), O_WRONLY | O_CREAT);
  print_table(table, lower_case(path_).ends_with(".csv") ? output::Format::kCsv : output::Format::kJsonLines,
              [&](std::string_view text) { write_all(file, text, path_); });
}

void TableOutput::publish() const {
  if (draft_) draft_->publish();
}

}  // namespace skimdex::pipeline
