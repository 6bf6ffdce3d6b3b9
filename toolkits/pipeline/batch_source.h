#pragma once

#include "pipeline/step_reader.h"
#include "records/batch.h"
#include "records/field_use.h"
#include "skimdex/dataset.h"
#include "skimdex/pipeline.h"

namespace skimdex {

class EventJournal;
class StateFolder;

/// Records have all their fields anyway, but of ROOT files only those are read that some step needs.
struct FieldNeed {
  std::string name;
  bool is_glob = false;
  /// Whether it is an error if the files have no such branch.
  bool is_required = true;
  std::string step;
  FieldUse use;

  /// From what a user has listed.
  static FieldNeed of(const std::string& name_or_glob) {
    return {name_or_glob, name_or_glob.find_first_of("*?") != std::string::npos};
  }
};

struct SourceRequest {
  std::vector<FieldNeed> needs;
  /// None stands for all events.
  std::vector<std::string> ids;
  /// Thread-safe, and outlives the source.
  const RunOptions& run;
  /// Set if the plan `has_journal`. It outlives the source.
  const StateFolder* state = nullptr;
};

/// Where events of ROOT files come from.
struct DatasetOrigin {
  Dataset dataset;
  Cut cut;
  /// Once the run has ended: whether the source gave all events that pass the cut, and was neither stopped nor picking.
  bool has_given_all = false;
};

/// One pass over a source.
class BatchSource {
 public:
  virtual ~BatchSource() = default;

  /// Before the first batch: fields to give beside those of the request.
  virtual void add_needs(const std::vector<FieldNeed>& /*needs*/) {}
  /// Fills an empty batch, which stays so if nothing comes within a moment. Returns false after the last. With
  /// `is_stopping`, it gives only what it has already taken from senders.
  virtual bool next(EventBatch& batch, bool is_stopping) = 0;
  /// The rest of the work on a batch. Thread-safe.
  virtual void read(EventBatch& /*batch*/) {}
  /// `has_ended` is false if the run was stopped first.
  virtual void finish(PipelineReport& /*report*/, bool /*has_ended*/) {}

  [[nodiscard]] virtual const DatasetOrigin* dataset() const { return nullptr; }
  /// Where its records wait until the caller says that they are done. Null if they do not.
  virtual EventJournal* journal() { return nullptr; }
  /// Whether its events come as another program writes them, so that they cannot be sorted.
  [[nodiscard]] virtual bool reads_pipe() const { return false; }
  /// Those that it reads, but for a dataset's.
  [[nodiscard]] virtual std::vector<std::string> files() const { return {}; }
};

/// A source as it was set up, before any run.
struct SourcePlan {
  std::function<std::unique_ptr<BatchSource>(const SourceRequest&)> open;
  bool is_live = false;
  /// What its settings pick.
  std::vector<std::string> ids;
  /// By a cut, a pick, or to keep up.
  bool skips_events = false;
  bool has_journal = false;
  bool is_lossy = false;
  /// The state folder that its settings name; and the address, which tells apart the runs that name none.
  std::string state;
  std::string address;
};

SourcePlan plan_source(StepReader& settings);

/// `owner` names the pipeline, and stays the same from one run to the next.
std::unique_ptr<StateFolder> state_folder_for(const SourcePlan& plan, const std::string& owner);

/// Each takes the key that names its kind.
SourcePlan plan_dataset_source(const std::string& kind, StepReader& settings);
SourcePlan plan_file_source(const std::string& kind, StepReader& settings);
SourcePlan plan_pack_source(const std::string& kind, StepReader& settings);
SourcePlan plan_live_source(const std::string& kind, StepReader& settings);
SourcePlan plan_user_source(std::shared_ptr<Source> source, std::vector<std::string> id_names);

}  // namespace skimdex
