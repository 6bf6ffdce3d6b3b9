#pragma once

#include "pipeline/step_reader.h"
#include "records/batch.h"
#include "records/field_use.h"
#include "skimdex/dataset.h"
#include "skimdex/pipeline.h"

namespace skimdex::pipeline {

class EventJournal;
class StateFolder;

/// A field that some step needs. Only needed branches are read from ROOT files; records always have all their fields.
struct FieldNeed {
  std::string name;
  bool is_glob = false;
  /// Whether it is an error if the files have no such branch.
  bool is_required = true;
  std::string step;
  records::FieldUse use;

  /// Makes the need for a field name or glob that a user has listed.
  static FieldNeed of(const std::string& name_or_glob) {
    return {name_or_glob, name_or_glob.find_first_of("*?") != std::string::npos};
  }
};

struct SourceRequest {
  std::vector<FieldNeed> needs;
  /// The ids of the events to read. An empty list means all events.
  std::vector<std::string> ids;
  /// The callbacks in these options are thread-safe. The options outlive the source.
  const RunOptions& run;
  /// The run's state folder, which is always set if the plan `has_journal`. It outlives the source.
  const StateFolder* state = nullptr;
};

/// The dataset and cut that produce the events of a source of ROOT files.
struct DatasetOrigin {
  Dataset dataset;
  Cut cut;
  /// Set when the run ends: true if all events that pass the cut were read, with no early stop and no list of ids.
  bool has_given_all = false;
};

/// Reads a source once, batch by batch.
class BatchSource {
 public:
  virtual ~BatchSource() = default;

  /// Asks for more fields than those of the request. Call it before the first batch.
  virtual void add_needs(const std::vector<FieldNeed>& /*needs*/) {}
  /// Fills an empty batch, or leaves it empty if no event comes soon. Returns false after the last batch. With
  /// `is_stopping`, the source returns only the events that it has already received.
  virtual bool next(records::EventBatch& batch, bool is_stopping) = 0;
  /// Decodes a batch that next() has filled. Thread-safe.
  virtual void read(records::EventBatch& /*batch*/) {}
  /// Adds the source's results to the report. `has_ended` is false if the run stopped before the end of the source.
  virtual void finish(PipelineReport& /*report*/, bool /*has_ended*/) {}

  [[nodiscard]] virtual const DatasetOrigin* dataset() const { return nullptr; }
  /// Returns the journal that keeps the records until the caller marks them as done, or null if there is none.
  virtual EventJournal* journal() { return nullptr; }
  /// Returns whether the events arrive through a pipe, in which case they cannot be sorted.
  [[nodiscard]] virtual bool reads_pipe() const { return false; }
  /// Returns the paths of the input files. A dataset's files are not listed.
  [[nodiscard]] virtual std::vector<std::string> files() const { return {}; }
};

/// The parsed settings of a source. Each run opens a new BatchSource from them.
struct SourcePlan {
  std::function<std::unique_ptr<BatchSource>(const SourceRequest&)> open;
  bool is_live = false;
  /// The ids that the settings `pick` and `pick_list` select.
  std::vector<std::string> ids;
  /// Whether the source may omit events, because of a cut, a list of ids or a lossy queue.
  bool skips_events = false;
  bool has_journal = false;
  bool is_lossy = false;
  /// The state folder that the settings name. If they name none, the source's address helps to choose a default.
  std::string state;
  std::string address;
  /// Whether the events come from ROOT files. Such a source takes its needs after it is opened.
  bool is_dataset = false;
};

SourcePlan plan_source(StepReader& settings);

/// Opens and locks the state folder of a run. `owner` identifies the pipeline, and is the same in every run.
std::unique_ptr<StateFolder> state_folder_for(const SourcePlan& plan, const std::string& owner);

/// In these functions, `kind` is the key that names the kind of source, such as "csv" or "tcp".
SourcePlan plan_dataset_source(const std::string& kind, StepReader& settings);
SourcePlan plan_file_source(const std::string& kind, StepReader& settings);
SourcePlan plan_pack_source(const std::string& kind, StepReader& settings);
SourcePlan plan_live_source(const std::string& kind, StepReader& settings);
SourcePlan plan_user_source(std::shared_ptr<Source> source, std::vector<std::string> id_names);

}  // namespace skimdex::pipeline
