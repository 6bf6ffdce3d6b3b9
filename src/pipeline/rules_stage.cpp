#include "pipeline/rules_stage.h"

#include "base/report.h"
#include "dataset/row_printer.h"
#include "rules/courier.h"
#include "rules/engine.h"

namespace skimdex {
namespace {

constexpr std::size_t kMostHeldFirings = 1000;

class RulesStage final : public Stage {
 public:
  explicit RulesStage(RulesSettings settings)
      : settings_(std::move(settings)), rules_(read_rule_file(settings_.path)) {}

  [[nodiscard]] std::vector<FieldNeed> needs() const override {
    std::vector<FieldNeed> all{{"type", true, false}, {"time", true, false}};
    for (const Rule& rule : rules_) {
      if (rule.condition) std::ranges::copy(needs_of(rule.condition->names()), std::back_inserter(all));
      if (!rule.per.empty()) all.push_back({rule.per});
      for (const std::string& name : rule.shown_fields()) all.push_back({name, false, false});
    }
    return all;
  }

  [[nodiscard]] std::vector<std::string> warnings() const override { return engine_->warnings(); }

  void start(StageContext& context) override {
    context_ = &context;
    engine_.emplace(rules_, context.is_live ? RuleEngine::Clock::kOfWall : RuleEngine::Clock::kOfEvents, "");
    const auto on_notice = [&run = context.run](const std::string& notice) { notify(run, "{}", notice); };
    courier_.emplace(ActionPolicy(), Courier::Callbacks{nullptr, on_notice});
    if (!context.is_live) courier_->lose_patience();
  }

  bool process(EventBatch& batch) override {
    engine_->process(batch, [this](Firing&& firing) { act(std::move(firing)); });
    return true;
  }

  void end_batch() override {
    if (context_->is_live) engine_->advance(wall_time(), [this](Firing&& firing) { act(std::move(firing)); });
    tell_firings();
  }

  void finish(PipelineReport& report) override {
    courier_->lose_patience();
    courier_->wait_until("", [](const Courier::Backlog& backlog) { return backlog.items == 0; });
    report.undelivered += courier_->given_up() + left_out_;
  }

 private:
  void act(Firing&& firing) {
    for (Delivery& delivery : std::exchange(firing.deliveries, {})) {
      if (settings_.is_dry) break;
      if (!context_->is_live) {
        courier_->wait_until("", [](const Courier::Backlog& backlog) { return !backlog.is_full(); });
      } else if (courier_->backlog("").is_full()) {
        // A dead webhook must not hold up the taking of data.
        if (left_out_++ == 0) notify(context_->run, "warning: too many actions are waiting, so new ones are dropped");
        continue;
      }
      courier_->add({"", 0, std::move(delivery)});
    }
    held_.push_back(std::move(firing));
    if (held_.size() >= kMostHeldFirings) tell_firings();
  }

  void tell_firings() {
    const std::vector<Firing> firings = std::exchange(held_, {});
    if (settings_.on_firings) return firings.empty() ? void() : settings_.on_firings(firings);
    for (const Firing& firing : firings) {
      if (firing.is_logged)
        notify(context_->run, "{} {}: {}", time_text(firing.time), firing.rule, printable(firing.message));
    }
  }

  RulesSettings settings_;
  std::vector<Rule> rules_;
  const StageContext* context_ = nullptr;
  std::optional<RuleEngine> engine_;
  std::optional<Courier> courier_;
  std::vector<Firing> held_;
  std::uint64_t left_out_ = 0;
};

}  // namespace

StagePlan plan_rules(RulesSettings settings) {
  std::string name = "rules " + std::filesystem::path(settings.path).filename().native();
  return {std::move(name), [settings = std::move(settings)] { return std::make_unique<RulesStage>(settings); }};
}

}  // namespace skimdex
