#pragma once

#include "pipeline/stage.h"
#include "rules/firing.h"

namespace skimdex {

struct RulesSettings {
  std::string path;
  /// No action is carried out.
  bool is_dry = false;
  /// Gets the firings of each batch. By default, logs become notices.
  std::function<void(const std::vector<Firing>&)> on_firings;
};

StagePlan plan_rules(RulesSettings settings);

}  // namespace skimdex
