#pragma once

#include "dataset/outputs.h"
#include "pipeline/dataset_definitions.h"

namespace skimdex {

/// What the stages of one run share. It outlives them.
class StageContext {
 public:
  StageContext(const BatchSource& source, bool is_live_source, bool may_replace, const RunOptions& run_options);

  /// Throws unless the file may be written, and no other stage has claimed it.
  void claim_output(const std::string& path, bool appends = false);

  /// Thread-safe.
  const RunOptions& run;
  /// Null unless the events come from ROOT files.
  const DatasetOrigin* dataset;
  bool is_live;
  bool force;
  /// While a stage starts: what the stages before it do, as in SkimStep.
  std::vector<std::string> operations;

 private:
  OutputGuard guard_;
  std::set<std::filesystem::path> claimed_;
};

/// A processor within one run. If it is destroyed before publish(), it leaves no output.
class Stage {
 public:
  enum class Pace : std::uint8_t {
    kStateless,
    kInOrder,
    /// It may stop the run, or minds the end of each event. So no stage with state may run ahead of it.
    kEventByEvent,
  };

  virtual ~Stage() = default;

  [[nodiscard]] virtual Pace pace() const { return Pace::kInOrder; }
  [[nodiscard]] virtual std::vector<FieldNeed> needs() const { return {}; }
  /// The fields that it sets; nothing if they may be any.
  [[nodiscard]] virtual std::optional<std::vector<std::string>> provides() const { return std::vector<std::string>(); }
  [[nodiscard]] virtual bool writes_to_stdout() const { return false; }

  /// Such a stage must come first. It stands between the source and the chain, and may give any number of events.
  [[nodiscard]] virtual bool replaces_events() const { return false; }
  virtual std::unique_ptr<BatchSource> replace_events(std::unique_ptr<BatchSource> source, bool /*skips_events*/,
                                                      const RunOptions& /*run*/) {
    return source;
  }

  /// Before start(), if the events are a dataset's. A stage that changes fields learns here which of the dataset's
  /// definitions it must then compute again.
  virtual void follow(DatasetDefinitions& /*definitions*/) {}

  virtual void start(StageContext& /*context*/) {}
  /// Takes the events that it rejects out of `live`, and adds those that it cannot use to `faults`. Returns false to
  /// end the run after these events.
  virtual bool process(EventBatch& batch) = 0;
  virtual void end_event(const Event& /*event*/, bool /*has_passed_all*/) {}
  /// After each batch, even an empty one, unless it is stateless.
  virtual void end_batch() {}
  /// Its results go last into `report.tables`, whose `processor` the caller fills in.
  virtual void finish(PipelineReport& /*report*/) {}
  /// Once all stages have finished.
  virtual void publish() {}
  [[nodiscard]] virtual std::vector<std::string> warnings() const { return {}; }
};

/// A processor as it was set up, before any run.
struct StagePlan {
  std::string name;
  std::function<std::unique_ptr<Stage>()> make;
  /// Its kind and main setting, such as "cut: pt > 20". Other settings are left out, since they may hold secrets.
  std::string operation;
};

StagePlan plan_stage(StepReader& settings);

/// Of a cut, a definition, a prescale or a limit.
StagePlan plan_simple_stage(const std::string& kind, StepReader& settings);
StagePlan plan_histogram(StepReader& settings);
StagePlan plan_tally(StepReader& settings);
StagePlan plan_writer(StepReader& settings);
StagePlan plan_root_writer(const std::string& path, StepReader& settings);
StagePlan plan_user_stage(std::string name, std::shared_ptr<Processor> processor);

std::vector<FieldNeed> needs_of(const std::vector<std::string>& names);

/// Calls `work(row)` for each live event. An ErrorCode::kDamaged rejects it with a fault if `forgives_damage`, and any
/// other exception gets the event's place.
void for_each_live(EventBatch& batch, bool forgives_damage, const std::function<void(std::uint32_t)>& work);

/// The fields of `event` that these names and globs choose, with all else that it has.
Event with_fields(const Event& event, const std::vector<std::string>& chosen);

/// A result as a CSV or JSON Lines file, or else in the report.
class TableOutput {
 public:
  /// Throws unless `path` is empty, or ends as such a file does.
  explicit TableOutput(std::string path);

  void start(StageContext& context);
  void write(ResultTable table, PipelineReport& report);
  void publish() const;

 private:
  std::string path_;
  std::optional<Draft> draft_;
};

}  // namespace skimdex

/// What the module of a toolkit with processors defines. See tasks/toolkit.h.
extern "C" [[gnu::visibility("default")]] void skimdex_toolkit_stage(const std::string& kind,
                                                                     skimdex::StepReader& settings,
                                                                     skimdex::StagePlan& plan);
