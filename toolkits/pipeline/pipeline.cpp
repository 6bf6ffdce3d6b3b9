// Implements the public Pipeline class, and loads pipelines from YAML.
#include "base/report.h"
#include "base/text.h"
#include "pipeline/event_journal.h"
#include "pipeline/runner.h"
#include "profile/yaml_value.h"

namespace skimdex {
namespace {

StepSettings settings_in(const YamlValue& step) {
  if (!step.is_mapping())
    step.refuse("a step has the form KIND: VALUE, as in `cut: met > 100` or `jsonl: events.jsonl`");
  StepSettings settings;
  for (const YamlValue& member : step.members()) {
    const std::vector<YamlValue> items = member.items();
    if (items.empty()) settings.emplace_back(member.key(), "");
    for (const YamlValue& item : items) {
      if (member.key() != "define" || !item.is_mapping()) {
        settings.emplace_back(member.key(), item.text());
        continue;
      }
      for (const YamlValue& definition : item.members())
        settings.emplace_back(member.key(), definition.key() + " = " + definition.text());
    }
  }
  return settings;
}

/// Adapts a built-in BatchSource to the public Source interface, which returns one event at a time.
class EventByEventSource final : public Source {
 public:
  EventByEventSource(SourcePlan plan, const std::vector<std::string>& fields, const RunOptions& run)
      : plan_(std::move(plan)), run_(thread_safe(run)) {
    std::ranges::transform(fields, std::back_inserter(needs_), FieldNeed::of);
  }

  [[nodiscard]] bool is_live() const override { return plan_.is_live; }

  void open(const std::vector<std::string>& ids) override {
    close();
    if (plan_.has_journal) state_ = state_folder_for(plan_, Pipeline::Plan().owner());
    source_ = plan_.open({needs_, ids.empty() ? plan_.ids : ids, run_, state_.get()});
  }

  Step next(Event& event) override {
    if (!source_) fail(ErrorCode::kBadRequest, "the source is not open");
    while (taken_ == batch_.live.size()) {
      if (has_ended_) return Step::kEnd;
      load_batch();
      if (batch_.live.empty() && !has_ended_ && is_live()) return Step::kIdle;
    }
    event = std::move(batch_.events[batch_.live[taken_++]]);
    return Step::kEvent;
  }

  void close() override {
    if (taken_ > 0 && !batch_.records.empty()) note_done(batch_.records[batch_.live[taken_ - 1]].sequence);
    source_.reset();
    state_.reset();
    batch_ = {};
    taken_ = 0;
    has_ended_ = false;
  }

 private:
  /// An event is done when the caller asks for another, or closes the source.
  void note_done(std::uint64_t sequence) {
    if (EventJournal* journal = source_->journal()) journal->note_done(sequence);
  }

  void load_batch() {
    throw_if_cancelled(run_);
    note_done(batch_.last_sequence);
    batch_ = {};
    taken_ = 0;
    has_ended_ = !source_->next(batch_, false);
    source_->read(batch_);
    batch_.make_events();
    for (const EventFault& fault : batch_.faults) notify(run_, "{}: {}", batch_.place(fault.row), fault.cause);
    PipelineReport report;
    if (has_ended_) source_->finish(report, true);
    if (!report.ids_not_found.empty()) notify(run_, "not found: {}", join_some(report.ids_not_found));
  }

  SourcePlan plan_;
  RunOptions run_;
  std::vector<FieldNeed> needs_;
  std::unique_ptr<StateFolder> state_;
  std::unique_ptr<BatchSource> source_;
  EventBatch batch_;
  std::size_t taken_ = 0;
  bool has_ended_ = false;
};

SourcePlan source_plan_of(const StepSettings& settings) {
  StepReader reader(settings, "");
  return plan_source(reader);
}

}  // namespace

Pipeline::Pipeline(std::unique_ptr<Plan> plan) : plan_(std::move(plan)) {}
Pipeline::Pipeline(const StepSettings& source) : plan_(std::make_unique<Plan>()) {
  plan_->source = source_plan_of(source);
}
Pipeline::Pipeline(std::shared_ptr<Source> source) : plan_(std::make_unique<Plan>()) {
  plan_->source = plan_user_source(std::move(source), {});
}
Pipeline::Pipeline(Pipeline&&) noexcept = default;
Pipeline& Pipeline::operator=(Pipeline&&) noexcept = default;
Pipeline::~Pipeline() = default;

Pipeline Pipeline::load(const std::string& path) {
  const std::string text = read_named_file(path);
  const YamlValue whole = YamlValue::load(std::string(utf8_text(text, path)), path);
  const std::filesystem::path folder = std::filesystem::path(path).parent_path();
  auto plan = std::make_unique<Plan>();
  plan->path = path;
  const auto read_source = [&](const YamlValue& step) {
    StepReader settings(settings_in(step), folder);
    step.check([&] { plan->source = plan_source(settings); });
  };
  const auto read_stages = [&](const YamlValue& list) {
    for (const YamlValue& step : list.items()) {
      StepReader settings(settings_in(step), folder);
      step.check([&] { plan->stages.push_back(plan_stage(settings)); });
    }
  };
  whole.read_members({{"source", read_source}, {"processors", read_stages}});
  if (!plan->source.open) whole.refuse("it has no `source`");
  return Pipeline(std::move(plan));
}

Pipeline& Pipeline::add(const StepSettings& processor) {
  StepReader settings(processor, "");
  plan_->stages.push_back(plan_stage(settings));
  return *this;
}

Pipeline& Pipeline::add(const std::string& name, std::shared_ptr<Processor> processor) {
  plan_->stages.push_back(plan_user_stage(name, std::move(processor)));
  return *this;
}

bool Pipeline::is_live() const { return plan_->source.is_live; }

bool Pipeline::writes_to_stdout() const {
  return std::ranges::any_of(plan_->stages, [](const StagePlan& plan) { return plan.make()->writes_to_stdout(); });
}

PipelineReport Pipeline::run(const PipelineOptions& options, const RunOptions& run) {
  return run_pipeline(*plan_, options, run);
}

std::unique_ptr<Source> make_source(const StepSettings& settings, const std::vector<std::string>& fields,
                                    const RunOptions& run) {
  return std::make_unique<EventByEventSource>(source_plan_of(settings), fields, run);
}

}  // namespace skimdex
