#pragma once

#include "output/outputs.h"
#include "pipeline/dataset_definitions.h"
#include "records/field_expression.h"

namespace skimdex {

/// What the stages of one run share. It outlives them.
class StageContext {
 public:
  StageContext(const BatchSource& source, bool is_live_source, bool may_replace, const RunOptions& run_options);

  /// Throws unless the file may be written, and no other stage has claimed it.
  void claim_output(const std::string& path, bool appends = false);

  /// The path of a file in the run's state folder, which no other stage has got.
  std::filesystem::path claim_state_file(const std::string& name);

  /// Thread-safe.
  const RunOptions& run;
  /// Null unless the events come from ROOT files.
  const DatasetOrigin* dataset;
  bool is_live;
  bool reads_pipe;
  bool force;
  /// Null unless the run keeps its state on disk.
  const StateFolder* state = nullptr;
  /// The name of the source's journal; empty if it has none.
  std::string journal;
  /// For an event that turns out to be of no use only when its stage finishes.
  std::function<void(const std::string& place, const std::string& cause)> report_fault;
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

  /// Whether it uses StageContext::state, even where the source does not.
  [[nodiscard]] virtual bool keeps_state() const { return false; }
  /// After start(): whether what it makes of events exists only in memory until the run ends. If a live run is killed,
  /// the next must then give it the same events again. Other stages with effects pass over those that `is_repeat`.
  [[nodiscard]] virtual bool needs_events_again() const { return pace() != Pace::kStateless; }
  /// Makes the effects of all batches that have ended survive a power cut. Another thread may be in process().
  virtual void sync() {}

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
  virtual void end_batch(const EventBatch& /*batch*/) {}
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

std::vector<FieldNeed> needs_of(const FieldExpression& expression);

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
