#pragma once

#include "output/outputs.h"
#include "pipeline/dataset_definitions.h"
#include "records/field_expression.h"

namespace skimdex::pipeline {

/// The state that the stages of one run share. It outlives them.
class StageContext {
 public:
  StageContext(const BatchSource& source, bool is_live_source, bool may_replace, const RunOptions& run_options);

  /// Throws unless the file may be written, and no other stage has claimed it.
  void claim_output(const std::string& path, bool appends = false);

  /// Returns a path in the run's state folder that no other stage has claimed.
  std::filesystem::path claim_state_file(const std::string& name);

  /// The callbacks in these options are thread-safe.
  const RunOptions& run;
  /// The dataset that the events come from, or null if they do not come from ROOT files.
  const DatasetOrigin* dataset;
  bool is_live;
  bool reads_pipe;
  bool force;
  /// The run's state folder, or null if the run keeps no state on disk.
  const StateFolder* state = nullptr;
  /// The name of the source's journal; empty if it has none.
  std::string journal;
  /// Reports a malformed event that a stage detects only in finish().
  std::function<void(const std::string& place, const std::string& cause)> report_fault;
  /// During Stage::start(), this describes the earlier stages, in the form that SkimStep records.
  std::vector<std::string> operations;

 private:
  output::OutputGuard guard_;
  std::set<std::filesystem::path> claimed_;
};

/// A processor within one run. If it is destroyed before publish(), it leaves no output.
class Stage {
 public:
  enum class Ordering : std::uint8_t {
    kStateless,
    kInOrder,
    /// The stage may stop the run or uses end_event(), so no stage with state may run ahead of it.
    kEventByEvent,
  };

  virtual ~Stage() = default;

  /// Gives the stage's expressions the objects that they can name, and adds those that the stage defines. It is called
  /// before needs().
  virtual void use_objects(records::SharedObjectNames& /*objects*/) {}

  [[nodiscard]] virtual Ordering ordering() const { return Ordering::kInOrder; }
  [[nodiscard]] virtual std::vector<FieldNeed> needs() const { return {}; }
  /// Returns the fields that the stage sets, or nullopt if it may set any.
  [[nodiscard]] virtual std::optional<std::vector<std::string>> provides() const { return std::vector<std::string>(); }
  [[nodiscard]] virtual bool writes_to_stdout() const { return false; }

  /// Returns whether the stage needs StageContext::state even if the source does not.
  [[nodiscard]] virtual bool keeps_state() const { return false; }
  /// Returns whether the stage's results exist only in memory until the run ends, so that the run after a kill must
  /// replay the events. Other stages with effects skip records marked `is_repeat`. Call it after start().
  [[nodiscard]] virtual bool needs_events_again() const { return ordering() != Ordering::kStateless; }
  /// Makes the effects of all batches that have ended survive a power cut. Another thread may be in process().
  virtual void sync() {}

  /// A stage that replaces events wraps the source, and may emit any number of events. It must be the first stage.
  [[nodiscard]] virtual bool replaces_events() const { return false; }
  virtual std::unique_ptr<BatchSource> replace_events(std::unique_ptr<BatchSource> source, bool /*skips_events*/,
                                                      const RunOptions& /*run*/) {
    return source;
  }

  /// Lets a stage that changes fields learn which of the dataset's definitions it must recompute. It is called before
  /// start(), and only if the events come from a dataset.
  virtual void plan_recomputation(DatasetDefinitions& /*definitions*/) {}

  virtual void start(StageContext& /*context*/) {}
  /// Removes rejected events from `batch.live`, and adds malformed ones to `batch.faults`. Returns false to end the run
  /// after these events.
  virtual bool process(records::EventBatch& batch) = 0;
  virtual void end_event(const Event& /*event*/, bool /*has_passed_all*/) {}
  /// Is called after each batch, even an empty one. A stateless stage cannot rely on this call.
  virtual void end_batch(const records::EventBatch& /*batch*/) {}
  /// Appends the stage's results to `report.tables`. The caller fills in their `processor`.
  virtual void finish(PipelineReport& /*report*/) {}
  /// Moves the outputs to their final paths. It is called once all stages have finished.
  virtual void publish() {}
  [[nodiscard]] virtual std::vector<std::string> warnings() const { return {}; }
};

/// The parsed settings of a processor. Each run makes a new Stage from them.
struct StagePlan {
  std::string name;
  std::function<std::unique_ptr<Stage>()> make;
  /// The kind and main setting, such as "cut: pt > 20". Other settings are left out, since they may hold secrets.
  std::string operation;
};

StagePlan plan_stage(StepReader& settings);

/// Plans a stage of the kind `cut`, `define`, `prescale` or `limit`.
StagePlan plan_simple_stage(const std::string& kind, StepReader& settings);
StagePlan plan_histogram(StepReader& settings);
StagePlan plan_tally(StepReader& settings);
StagePlan plan_writer(StepReader& settings);
StagePlan plan_root_writer(const std::string& path, StepReader& settings);
StagePlan plan_user_stage(std::string name, std::shared_ptr<Processor> processor);

std::vector<FieldNeed> needs_of(const records::FieldExpression& expression);

/// Calls `work(row)` for each live event. If `skips_damaged`, an ErrorCode::kDamaged rejects the event as a fault. Any
/// other exception is rethrown with the event's location.
void for_each_live(records::EventBatch& batch, bool skips_damaged, const std::function<void(std::uint32_t)>& work);

/// Returns a copy of `event` with only the fields that match these names and globs. Id, raw bytes and payloads stay.
Event with_fields(const Event& event, const std::vector<std::string>& chosen);

/// Writes a result table to a CSV or JSON Lines file, or adds it to the report if there is no path.
class TableOutput {
 public:
  /// Throws unless `path` is empty or ends in .csv or .jsonl.
  explicit TableOutput(std::string path);

  void start(StageContext& context);
  void write(ResultTable table, PipelineReport& report);
  void publish() const;

 private:
  std::string path_;
  std::optional<output::Draft> draft_;
};

}  // namespace skimdex::pipeline

/// The entry point that a toolkit's module defines if it provides processors. See tasks/toolkit.h.
extern "C" [[gnu::visibility("default")]] void skimdex_toolkit_stage(const std::string& kind,
                                                                     skimdex::pipeline::StepReader& settings,
                                                                     skimdex::pipeline::StagePlan& plan);
