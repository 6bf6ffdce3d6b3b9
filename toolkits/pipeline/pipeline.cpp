// Implements the public Pipeline class, and loads pipelines from YAML.
#include "base/report.h"
#include "base/text.h"
#include "pipeline/event_journal.h"
#include "pipeline/runner.h"
#include "profile/yaml_value.h"

namespace skimdex {
namespace {

StepSettings settings_in(const profile::YamlValue& step) {
  if (!step.is_mapping())
    step.refuse("a step has the form KIND: VALUE, as in `cut: met > 100` or `jsonl: events.jsonl`");
  StepSettings settings;
  for (const profile::YamlValue& member : step.members()) {
    const std::vector<profile::YamlValue> items = member.items();
    if (items.empty()) settings.emplace_back(member.key(), "");
    for (const profile::YamlValue& item : items) {
      if (member.key() != "define" || !item.is_mapping()) {
        settings.emplace_back(member.key(), item.text());
        continue;
      }
      for (const profile::YamlValue& definition : item.members())
        settings.emplace_back(member.key(), definition.key() + " = " + definition.text());
    }
  }
  return settings;
}

/// Adapts a built-in BatchSource to the public Source interface, which returns one event at a time.
class EventByEventSource final : public Source {
 public:
  EventByEventSource(pipeline::SourcePlan plan, const std::vector<std::string>& fields, const RunOptions& run)
      : plan_(std::move(plan)), run_(pipeline::thread_safe(run)) {
    std::ranges::transform(fields, std::back_inserter(needs_), pipeline::FieldNeed::of);
  }

  [[nodiscard]] bool is_live() const override { return plan_.is_live; }

  void open(const std::vector<std::string>& ids) override {
    close();
    if (plan_.has_journal) state_ = pipeline::state_folder_for(plan_, Pipeline::Plan().owner());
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
    if (pipeline::EventJournal* journal = source_->journal()) journal->note_done(sequence);
  }

  void load_batch() {
    throw_if_cancelled(run_);
    note_done(batch_.last_sequence);
    batch_ = {};
    taken_ = 0;
    has_ended_ = !source_->next(batch_, false);
    source_->read(batch_);
    batch_.make_events();
    for (const records::EventFault& fault : batch_.faults) notify(run_, "{}: {}", batch_.place(fault.row), fault.cause);
    PipelineReport report;
    if (has_ended_) source_->finish(report, true);
    if (!report.ids_not_found.empty()) notify(run_, "not found: {}", join_some(report.ids_not_found));
  }

  pipeline::SourcePlan plan_;
  RunOptions run_;
  std::vector<pipeline::FieldNeed> needs_;
  std::unique_ptr<pipeline::StateFolder> state_;
  std::unique_ptr<pipeline::BatchSource> source_;
  records::EventBatch batch_;
  std::size_t taken_ = 0;
  bool has_ended_ = false;
};

pipeline::SourcePlan source_plan_of(const StepSettings& settings) {
  pipeline::StepReader reader(settings, "");
  return pipeline::plan_source(reader);
}

}  // namespace

Pipeline::Pipeline(std::unique_ptr<Plan> plan) : plan_(std::move(plan)) {}
Pipeline::Pipeline(const StepSettings& source) : plan_(std::make_unique<Plan>()) {
  plan_->source = source_plan_of(source);
}
Pipeline::Pipeline(std::shared_ptr<Source> source) : plan_(std::make_unique<Plan>()) {
  plan_->source = pipeline::plan_user_source(std::move(source), {});
}
Pipeline::Pipeline(Pipeline&&) noexcept = default;
Pipeline& Pipeline::operator=(Pipeline&&) noexcept = default;
Pipeline::~Pipeline() = default;

Pipeline Pipeline::load(const std::string& path) {
  const std::string text = read_named_file(path);
  const profile::YamlValue whole = profile::YamlValue::load(std::string(utf8_text(text, path)), path);
  const std::filesystem::path folder = std::filesystem::path(path).parent_path();
  auto plan = std::make_unique<Plan>();
  plan->path = path;
  const auto read_source = [&](const profile::YamlValue& step) {
    pipeline::StepReader settings(settings_in(step), folder);
    step.check([&] { plan->source = pipeline::plan_source(settings); });
  };
  const auto read_stages = [&](const profile::YamlValue& list) {
    for (const profile::YamlValue& step : list.items()) {
      pipeline::StepReader settings(settings_in(step), folder);
      step.check([&] { plan->stages.push_back(pipeline::plan_stage(settings)); });
    }
  };
  whole.read_members({{"source", read_source}, {"processors", read_stages}});
  if (!plan->source.open) whole.refuse("it has no `source`");
  return Pipeline(std::move(plan));
}

Pipeline& Pipeline::add(const StepSettings& processor) {
  pipeline::StepReader settings(processor, "");
  plan_->stages.push_back(pipeline::plan_stage(settings));
  return *this;
}

Pipeline& Pipeline::add(const std::string& name, std::shared_ptr<Processor> processor) {
  plan_->stages.push_back(pipeline::plan_user_stage(name, std::move(processor)));
  return *this;
}

bool Pipeline::is_live() const { return plan_->source.is_live; }

bool Pipeline::writes_to_stdout() const {
  return std::ranges::any_of(plan_->stages,
                             [](const pipeline::StagePlan& plan) { return plan.make()->writes_to_stdout(); });
}

PipelineReport Pipeline::run(const PipelineOptions& options, const RunOptions& run) {
  return pipeline::run_pipeline(*plan_, options, run);
}

std::unique_ptr<Source> make_source(const StepSettings& settings, const std::vector<std::string>& fields,
                                    const RunOptions& run) {
  return std::make_unique<EventByEventSource>(source_plan_of(settings), fields, run);
}

}  // namespace skimdex
