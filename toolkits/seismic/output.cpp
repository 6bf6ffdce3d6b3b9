#include "seismic/output.h"

#include <fcntl.h>

#include "base/text.h"
#include "tasks/task_queue.h"

namespace skimdex::seismic {
namespace {

std::vector<std::string> with_table_endings(std::vector<std::string> endings) {
  endings.insert(endings.end(), {".csv", ".jsonl"});
  return endings;
}

}  // namespace

std::string json_lines_of(const std::function<void(RowSink&)>& print) {
  std::string text;
  PrintedRows rows(output::Format::kJsonLines, [&](std::string_view part) { text += part; });
  print(rows);
  rows.flush();
  return text;
}

Output::Output(pipeline::StepReader& settings, const std::vector<std::string>& endings,
               const std::vector<std::string>& inputs, RowSink& rows)
    : Output(settings, "output", with_table_endings(endings), inputs) {
  rows_ = &rows;
}

Output::Output(pipeline::StepReader& settings, const std::string& key, const std::vector<std::string>& endings,
               const std::vector<std::string>& inputs)
    : path_(settings.text(key)), ending_(lower_case(std::filesystem::path(path_).extension().native())) {
  const bool force = settings.flag("force");
  if (path_.empty()) return;
  if (std::ranges::count(endings, ending_) == 0)
    fail(ErrorCode::kBadRequest, "{} must end in one of {}", path_, join_some(endings));
  output::OutputGuard(inputs).check(path_, force);
  draft_.emplace(path_, force);
  if (is(".root")) {
    spool_.emplace(draft_->folder() / "rows");
    return;
  }
  file_ = open_file(draft_->path(), O_WRONLY | O_CREAT);
  if (is(".csv") || is(".jsonl"))
    file_rows_.emplace(is(".csv") ? output::Format::kCsv : output::Format::kJsonLines,
                       [this](std::string_view text) { write(text); });
}

void Output::write(std::string_view text) { write_all(file_, text, path_); }

void Output::add(const Event& event) { spool_->add(event.fields); }

void Output::publish(const RunOptions& run) {
  if (file_rows_ || rows_ != nullptr) rows().flush();
  if (spool_) {
    // The notices are dropped, since they would only say that dots in the sensors' names have become _.
    std::vector<std::string> notices;
    tasks::WorkerPool workers(run);
    tasks::run_task(workers,
                    tasks::TableTask{draft_->folder(), output::Draft::kName, spool_->finish("Events", notices)}, path_);
  }
  if (draft_) draft_->publish();
}

}  // namespace skimdex::seismic
