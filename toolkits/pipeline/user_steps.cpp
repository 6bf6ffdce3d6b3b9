// Adapts users' Source and Processor objects to the runner.
#include "pipeline/definition_updater.h"
#include "pipeline/id_filter.h"
#include "pipeline/stage.h"

namespace skimdex::pipeline {
namespace {

constexpr std::size_t kEventsInUserBatch = 256;

class UserSource final : public BatchSource {
 public:
  UserSource(std::shared_ptr<Source> source, std::vector<std::string> id_names, const SourceRequest& request)
      : source_(std::move(source)), id_filter_(std::move(id_names), request.ids) {
    source_->open(request.ids);
  }

  ~UserSource() override {
    try {
      if (!is_closed_) source_->close();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the run has failed already
    }
  }

  bool next(records::EventBatch& batch, bool is_stopping) override {
    if (is_stopping || has_ended_) return false;
    // A live source's event must not wait for the next.
    while (batch.events.size() < (source_->is_live() ? 1 : kEventsInUserBatch)) {
      Event event;
      const Source::Step step = step_to(event);
      has_ended_ = step == Source::Step::kEnd;
      if (step != Source::Step::kEvent) break;
      batch.events.push_back(std::move(event));
      batch.records.push_back({origin_, ++events_});
    }
    batch.reset_rows(batch.events.size());
    return true;
  }

  void read(records::EventBatch& batch) override { id_filter_.apply(batch); }

  void finish(PipelineReport& report, bool has_ended) override {
    is_closed_ = true;
    source_->close();
    if (has_ended) report.ids_not_found = id_filter_.not_found();
  }

 private:
  Source::Step step_to(Event& event) try { return source_->next(event); } catch (const std::exception& error) {
    fail(ErrorCode::kFailed, "{}: {}", records::RawRecord{origin_, events_ + 1}.place(), error.what());
  }

  std::shared_ptr<Source> source_;
  IdFilter id_filter_;
  std::shared_ptr<const records::RecordOrigin> origin_ =
      std::make_shared<records::RecordOrigin>(records::RecordOrigin{"the source", records::Encoding::kCustom});
  std::uint64_t events_ = 0;
  bool has_ended_ = false;
  bool is_closed_ = false;
};

class UserStage final : public Stage {
 public:
  explicit UserStage(std::shared_ptr<Processor> processor)
      : processor_(std::move(processor)), is_stateless_(processor_->is_stateless()) {}

  [[nodiscard]] Ordering ordering() const override {
    return is_stateless_ ? Ordering::kStateless : Ordering::kEventByEvent;
  }
  [[nodiscard]] std::optional<std::vector<std::string>> provides() const override { return std::nullopt; }

  [[nodiscard]] std::vector<FieldNeed> needs() const override {
    std::vector<FieldNeed> all;
    std::ranges::transform(processor_->fields(), std::back_inserter(all), FieldNeed::of);
    return all;
  }

  void plan_recomputation(DatasetDefinitions& definitions) override {
    updater_.emplace(definitions.after_changing(needs()));
  }

  void start(StageContext& /*context*/) override { processor_->start_run(); }

  bool process(records::EventBatch& batch) override {
    batch.make_events();
    const DefinitionUpdater::Values before = updater_ ? updater_->values_in(batch) : DefinitionUpdater::Values();
    expr::Positions passed;
    bool goes_on = true;
    for_each_live(batch, false, [&](std::uint32_t row) {
      const Processor::Verdict verdict = processor_->process(batch.events[row]);
      if (verdict == Processor::Verdict::kPass) passed.push_back(row);
      goes_on = verdict != Processor::Verdict::kStop;
      if (!goes_on && is_stateless_) fail(ErrorCode::kFailed, "a stateless processor cannot stop the run");
    });
    batch.live = std::move(passed);
    if (updater_) updater_->update(batch, before);
    return goes_on;
  }

  void end_event(const Event& event, bool has_passed_all) override {
    if (!is_stateless_) processor_->end_event(event, has_passed_all);
  }

  void finish(PipelineReport& /*report*/) override { processor_->end_run(); }

 private:
  std::shared_ptr<Processor> processor_;
  bool is_stateless_;
  std::optional<DefinitionUpdater> updater_;
};

}  // namespace

SourcePlan plan_user_source(std::shared_ptr<Source> source, std::vector<std::string> id_names) {
  if (!source) fail(ErrorCode::kBadRequest, "the source is null");
  const bool is_live = source->is_live();
  SourcePlan plan{.is_live = is_live};
  plan.open = [source = std::move(source), id_names = std::move(id_names)](const SourceRequest& request) {
    return std::make_unique<UserSource>(source, id_names, request);
  };
  return plan;
}

StagePlan plan_user_stage(std::string name, std::shared_ptr<Processor> processor) {
  if (!processor) fail(ErrorCode::kBadRequest, "the processor {} is null", name);
  return {std::move(name), [processor = std::move(processor)] { return std::make_unique<UserStage>(processor); }};
}

}  // namespace skimdex::pipeline
