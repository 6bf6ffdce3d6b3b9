#include "seismic/output.h"

#include <fcntl.h>

#include "base/text.h"
#include "tasks/task_queue.h"

namespace skimdex::seismic {

Output::Output(pipeline::StepReader& settings, std::vector<std::string> endings, const std::vector<std::string>& inputs,
               RowSink& rows)
    : path_(settings.text("output")),
      ending_(lower_case(std::filesystem::path(path_).extension().native())),
      rows_(rows) {
  const bool force = settings.flag("force");
  if (path_.empty()) return;
  endings.insert(endings.end(), {".csv", ".jsonl"});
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
  rows().flush();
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
