// Chooses the source or processor that a step's settings name.
#include <dlfcn.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "pipeline/rules_stage.h"
#include "pipeline/state_folder.h"
#include "tasks/toolkit.h"

namespace skimdex::pipeline {
namespace {

const std::vector<std::string> kSourceKinds{"dataset", "root", "table", "jsonl", "csv",
                                            "stream",  "pack", "tcp",   "mqtt",  "plugin"};
const std::vector<std::string> kStageKinds{"cut",   "define", "prescale", "limit", "histogram", "tally",
                                           "rules", "write",  "detect",   "tdoa",  "plugin"};

/// Loads a plug-in and calls its factory. The library stays loaded, since events may refer to its code.
template <typename Made>
std::shared_ptr<Made> made_by_plugin(StepReader& settings, const char* function) {
  const std::string typed = settings.required("plugin");
  const std::string path = std::filesystem::absolute(settings.resolved(typed));
  const bool is_beside = typed.find('/') != std::string::npos || std::filesystem::exists(path);
  void* library = ::dlopen((is_beside ? path : typed).c_str(), RTLD_NOW);
  if (library == nullptr) fail(ErrorCode::kBadRequest, "cannot load the plug-in: {}", ::dlerror());
  auto* make = reinterpret_cast<Made* (*)(const StepSettings&)>(::dlsym(library, function));
  if (make == nullptr) fail(ErrorCode::kBadRequest, "{} has no function {}", typed, function);
  try {
    return std::shared_ptr<Made>(make(settings.take_unused()));
  } catch (const std::exception& error) {
    fail(ErrorCode::kBadRequest, "{}: {}", typed, error.what());
  }
}

std::vector<std::string> ids_picked(StepReader& settings, bool is_of_dataset) {
  std::vector<std::string> ids = settings.list("pick");
  const std::string list = settings.resolved(settings.text("pick_list"));
  if (list.empty()) return ids;
  const std::size_t before = ids.size();
  if (is_of_dataset) {
    std::ranges::move(read_id_list(list), std::back_inserter(ids));
  } else {
    const std::string text = read_named_file(list);
    for (std::string_view line : text_lines(text, list)) {
      line = trimmed(line.substr(0, line.find('#')));
      if (!line.empty()) ids.emplace_back(line);
    }
  }
  if (ids.size() == before) fail(ErrorCode::kBadRequest, "{} holds no ids", list);
  return ids;
}

StagePlan plan_of_kind(const std::string& kind, StepReader& settings) {
  if (kind == "histogram") return plan_histogram(settings);
  if (kind == "tally") return plan_tally(settings);
  if (kind == "write") return plan_writer(settings);
  if (kind == "rules") return plan_rules({settings.resolved(settings.required(kind))});
  if (kind == "detect" || kind == "tdoa") {
    StagePlan plan;
    reinterpret_cast<decltype(&skimdex_toolkit_stage)>(tasks::toolkit_function("seismic", "skimdex_toolkit_stage"))(
        kind, settings, plan);
    return plan;
  }
  if (kind != "plugin") return plan_simple_stage(kind, settings);
  std::string name = std::filesystem::path(settings.required(kind)).filename();
  return plan_user_stage(std::move(name), made_by_plugin<Processor>(settings, "skimdex_processor_v1"));
}

}  // namespace

SourcePlan plan_source(StepReader& settings) {
  const std::string kind = settings.kind(kSourceKinds, "source");
  const bool is_of_dataset = kind == "dataset" || kind == "root";
  std::vector<std::string> ids = ids_picked(settings, is_of_dataset);
  SourcePlan plan;
  if (kind == "plugin") {
    std::vector<std::string> id_names = settings.list("id");
    plan = plan_user_source(made_by_plugin<Source>(settings, "skimdex_source_v1"), std::move(id_names));
    plan.address = settings.text("plugin");
  } else if (kind == "pack") {
    plan = plan_pack_source(kind, settings);
  } else {
    const bool is_live = kind == "tcp" || kind == "mqtt";
    plan = (is_of_dataset ? plan_dataset_source : is_live ? plan_live_source : plan_file_source)(kind, settings);
  }
  settings.require_all_used();
  const auto is_set = [&](const char* key) { return !settings.all(key).empty(); };
  plan.skips_events = !ids.empty() || (is_of_dataset ? is_set("cut") || is_set("mask") || is_set("shard")
                                                     : kind != "plugin" && settings.flag("lossy"));
  plan.ids = std::move(ids);
  return plan;
}

std::unique_ptr<StateFolder> state_folder_for(const SourcePlan& plan, const std::string& owner) {
  return std::make_unique<StateFolder>(plan.state, owner + "\n" + plan.address);
}

StagePlan plan_stage(StepReader& settings) {
  const std::string name = settings.text("name");
  const std::string kind = settings.kind(kStageKinds, "processor");
  const std::string operation = fmt::format("{}: {}", kind, fmt::join(settings.all(kind), "; "));
  StagePlan plan = plan_of_kind(kind, settings);
  plan.operation = operation;
  settings.require_all_used();
  if (!name.empty()) plan.name = name;
  // Constructing the stage once validates its settings early.
  plan.make();
  return plan;
}

}  // namespace skimdex::pipeline
