#pragma once

#include "pipeline/stage.h"
#include "rules/firing.h"

namespace skimdex::pipeline {

struct RulesSettings {
  std::string path;
  /// If set, rules fire but their actions are not carried out.
  bool is_dry = false;
  /// Receives the firings of each batch. If it is null, logged firings become notices.
  std::function<void(const std::vector<rules::Firing>&)> on_firings;
};

StagePlan plan_rules(RulesSettings settings);

}  // namespace skimdex::pipeline
