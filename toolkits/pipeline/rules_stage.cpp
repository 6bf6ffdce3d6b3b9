#include "pipeline/rules_stage.h"

#include "base/report.h"
#include "base/text.h"
#include "output/row_printer.h"
#include "pipeline/state_folder.h"
#include "rules/persistent_rules.h"
#include "rules/replay.h"

namespace skimdex::pipeline {
namespace {

constexpr std::size_t kMaxHeldFirings = 1000;

/// Applies rules to events. Events of files are replayed in time order once all are read; other events are handled as
/// they arrive. A live run with a state folder stores the state of the rules there.
class RulesStage final : public Stage {
 public:
  explicit RulesStage(RulesSettings settings)
      : settings_(std::move(settings)), rules_(rules::read_rule_file(settings_.path)) {}

  [[nodiscard]] std::vector<FieldNeed> needs() const override {
    std::vector<FieldNeed> all{{.name = "type", .is_glob = true, .is_required = false, .use = {.is_key = true}},
                               {.name = "time", .is_glob = true, .is_required = false, .use = {.is_time = true}}};
    for (const rules::Rule& rule : rules_) {
      if (rule.condition) std::ranges::copy(needs_of(*rule.condition), std::back_inserter(all));
      if (!rule.per.empty()) all.push_back({.name = rule.per, .use = {.is_key = true}});
      for (const std::string& name : rule.placeholder_fields()) all.push_back({name, false, false});
    }
    return all;
  }

  [[nodiscard]] bool keeps_state() const override { return true; }
  [[nodiscard]] bool needs_events_again() const override { return false; }
  [[nodiscard]] std::vector<std::string> warnings() const override {
    std::vector<std::string> all = engine_->warnings();
    if (replay_ && !replay_->warning().empty()) all.push_back(replay_->warning());
    return all;
  }

  void start(StageContext& context) override {
    context_ = &context;
    const auto on_notice = [&run = context.run](const std::string& notice) { notify(run, "{}", notice); };
    if (context.state != nullptr && !settings_.is_dry) {
      engine_ = &persistent_.emplace(context.claim_state_file("rules.db"), rules_, context.journal, on_notice).engine();
      return;
    }
    engine_ = &memory_engine_.emplace(
        rules_, context.is_live ? rules::RuleEngine::Clock::kWallTime : rules::RuleEngine::Clock::kEventTime, "");
    delivery_queue_.emplace(rules::ActionPolicy(), rules::DeliveryQueue::Callbacks{nullptr, on_notice});
    if (!context.is_live) delivery_queue_->limit_retries();
    if (!context.is_live && !context.reads_pipe) replay_.emplace(*engine_);
  }

  bool process(records::EventBatch& batch) override {
    if (replay_) {
      replay_->add(batch);
      return true;
    }
    const expr::Positions all = batch.live;
    if (persistent_ && !batch.records.empty()) skip_repeats(batch);
    engine_->process(batch, on_firing_);
    batch.live = all;
    return true;
  }

  void end_batch(const records::EventBatch& batch) override {
    // On a pipe, the wall clock also drives the rules if the events have no times.
    if (context_->is_live || (context_->reads_pipe && has_untimed_events(batch)))
      engine_->advance(batch.complete_until != 0 ? batch.complete_until : records::wall_time(), on_firing_);
    report_firings();
    if (!persistent_) return;
    persistent_->commit(firings_, position_);
    firings_.clear();
  }

  void sync() override {
    if (persistent_) persistent_->sync();
  }

  void finish(PipelineReport& report) override {
    if (persistent_) {
      report.undelivered += persistent_->finish();
      if (const std::uint64_t left = persistent_->waiting(); left > 0)
        notify(context_->run, "the next run tries {} again, from {}", counted(left, "action"),
               context_->state->path().native());
      return;
    }
    if (replay_) replay_->finish(on_firing_, context_->report_fault);
    report_firings();
    delivery_queue_->limit_retries();
    delivery_queue_->wait_until("", [](const rules::DeliveryQueue::Backlog& backlog) { return backlog.items == 0; });
    report.undelivered += delivery_queue_->given_up() + dropped_;
  }

 private:
  bool has_untimed_events(const records::EventBatch& batch) {
    has_seen_events_ |= batch.size > 0;
    return has_seen_events_ && !engine_->has_seen_times();
  }

  void skip_repeats(records::EventBatch& batch) {
    const auto is_repeat = [&](std::uint32_t row) {
      const records::RawRecord& record = batch.records[row];
      position_ = std::max(position_, record.sequence);
      return record.is_repeat || (record.sequence != 0 && record.sequence <= persistent_->position());
    };
    batch.live.resize(std::remove_if(batch.live.begin(), batch.live.end(), is_repeat) - batch.live.begin());
  }

  void send(rules::Delivery delivery) {
    if (!context_->is_live) {
      delivery_queue_->wait_until("", [](const rules::DeliveryQueue::Backlog& backlog) { return !backlog.is_full(); });
    } else if (delivery_queue_->backlog("").is_full()) {
      // A lossy run must keep up even if a webhook is slow or down.
      if (dropped_++ == 0) notify(context_->run, "warning: too many actions are waiting, so new ones are dropped");
      return;
    }
    delivery_queue_->add({"", 0, std::move(delivery)});
  }

  void act(rules::Firing&& firing) {
    if (!persistent_) {
      for (rules::Delivery& delivery : std::exchange(firing.deliveries, {})) {
        if (!settings_.is_dry) send(std::move(delivery));
      }
    }
    firings_.push_back(std::move(firing));
    if (!persistent_ && firings_.size() >= kMaxHeldFirings) report_firings();
  }

  /// Reports firings before they are committed, so that a kill may repeat a log line but never loses one.
  void report_firings() {
    if (settings_.on_firings && !firings_.empty()) settings_.on_firings(firings_);
    for (const rules::Firing& firing : firings_) {
      if (firing.is_logged && !settings_.on_firings)
        notify(context_->run, "{} {}: {}", records::time_text(firing.time), firing.rule,
               output::printable(firing.message));
    }
    if (!persistent_) firings_.clear();
  }

  RulesSettings settings_;
  std::vector<rules::Rule> rules_;
  const StageContext* context_ = nullptr;
  const rules::RuleEngine::Visitor on_firing_ = [this](rules::Firing&& firing) { act(std::move(firing)); };
  /// Either `lasting_` is set, or `memory_engine_` and `delivery_queue_` are.
  std::optional<rules::PersistentRules> persistent_;
  std::optional<rules::RuleEngine> memory_engine_;
  std::optional<rules::DeliveryQueue> delivery_queue_;
  rules::RuleEngine* engine_ = nullptr;
  std::optional<rules::Replay> replay_;
  /// The journal's sequence number of the last event seen.
  std::uint64_t position_ = 0;
  bool has_seen_events_ = false;
  std::vector<rules::Firing> firings_;
  std::uint64_t dropped_ = 0;
};

}  // namespace

StagePlan plan_rules(RulesSettings settings) {
  std::string name = "rules " + std::filesystem::path(settings.path).filename().native();
  return {std::move(name), [settings = std::move(settings)] { return std::make_unique<RulesStage>(settings); }};
}

}  // namespace skimdex::pipeline
