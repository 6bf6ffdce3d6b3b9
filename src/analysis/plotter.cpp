#include "analysis/plotter.h"

#include <poll.h>

#include <nlohmann/json.hpp>

#include "analysis/histogram_json.h"
#include "base/report.h"
#include "base/text.h"
#include "tasks/channel.h"

namespace skimdex::analysis {
namespace {

/// This finds the package and does not import it, so plots need none of its compiled modules.
constexpr const char* kRunScript =
    "import importlib.util, runpy\n"
    "[folder] = importlib.util.find_spec('skimdex').submodule_search_locations\n"
    "runpy.run_path(folder + '/_plots.py', run_name='__main__')";

std::string request_for(const Plot& plot) {
  const PlotStyle& style = plot.style;
  nlohmann::ordered_json request{{"format", plot.format}};
  request["style"] = {{"title", style.title}, {"region", style.region}, {"quantity", style.quantity},
                      {"stack", style.stack}, {"log", style.log},       {"is_title_a_label", style.is_title_a_label}};
  request["style"]["legend"] = nlohmann::ordered_json::object();
  for (const auto& [group, label] : style.legend) request["style"]["legend"][group] = label;
  for (const FilledHistogram* group : plot.groups)
    request["groups"].emplace_back(json_of(*group))["labels"] = group->labels;
  return request.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace);
}

}  // namespace

std::string picture_format_of(const std::string& path) {
  const std::string ending = lower_case(std::filesystem::path(path).extension().native());
  return ending == ".pdf" || ending == ".svg" || ending == ".png" ? ending.substr(1) : "";
}

Plotter::Plotter(std::size_t processes, const RunOptions& run) : run_(run) {
  while (processes_.size() < processes) processes_.push_back(tasks::start_python({"-c", kRunScript}));
}

std::string Plotter::receive_from(const tasks::WorkerProcess& process) const {
  for (pollfd link{process.socket(), POLLIN}; ::poll(&link, 1, 100) <= 0;) throw_if_cancelled(run_);
  // A message starts with + before a picture, and with - before an error.
  const std::optional<std::string> message = tasks::receive_message(process.socket());
  if (message && message->starts_with('+')) return message->substr(1);
  if (!is_ready_) fail(ErrorCode::kFailed, "plots need a Python with matplotlib, which SKIMDEX_PYTHON may name");
  fail(ErrorCode::kFailed, "cannot draw a plot: {}", message ? message->substr(1) : "Python has ended");
}

void Plotter::require_ready() {
  for (std::size_t i = 0; !is_ready_ && i < processes_.size(); ++i) receive_from(*processes_[i]);
  is_ready_ = true;
}

void Plotter::draw(const std::vector<Plot>& plots, const std::function<void(std::size_t, std::string_view)>& take) {
  require_ready();
  // Each process has one plot at a time.
  for (std::size_t i = 0; i < plots.size() + processes_.size(); ++i) {
    const tasks::WorkerProcess& process = *processes_[i % processes_.size()];
    if (i >= processes_.size()) {
      take(i - processes_.size(), receive_from(process));
      report_progress(run_, "drawing", i - processes_.size() + 1, plots.size());
    }
    if (i < plots.size()) std::ignore = tasks::send_message(process.socket(), request_for(plots[i]));
  }
}

}  // namespace skimdex::analysis
