// The user's own sources and processors, in a program or in a plug-in. A plug-in links nothing of skimdex.
#pragma once

#include <utility>

#include "skimdex/event.h"

namespace skimdex {

/// The keys and values of one step of a pipeline's YAML file. A list repeats its key for each value.
using StepSettings = std::vector<std::pair<std::string, std::string>>;

/// A source of events. It is opened, stepped through with next() and closed, and may then be opened again.
class Source {
 public:
  enum class Step {
    kEvent,
    kIdle,  ///< No event has arrived yet. A live source returns at least ten times a second, if only with this.
    kEnd,
  };

  virtual ~Source() = default;

  /// With `ids`, such as "7:2:15" or "7:2:15-7:3:max", only those events are wanted. A pipeline drops any others.
  virtual void open(const std::vector<std::string>& ids) = 0;
  /// Fills `event`, which is empty on entry, and returns kEvent if there is one.
  virtual Step next(Event& event) = 0;
  virtual void close() {}
  /// Returns whether events arrive as they happen, with no natural end.
  [[nodiscard]] virtual bool is_live() const { return false; }
};

/// One step of a pipeline. An exception fails the run. Calls may come from any thread, but overlap only if stateless.
class Processor {
 public:
  enum class Verdict {
    kPass,
    kReject,
    kStop,  ///< Rejects the event, and ends the run as if the source had no more.
  };

  virtual ~Processor() = default;

  /// Returns the names or globs of the branches to read. Events from ROOT files have only those that some step names.
  [[nodiscard]] virtual std::vector<std::string> fields() const { return {}; }
  /// If true, process() is called on all cores at once and must not stop the run, and end_event() is not called.
  [[nodiscard]] virtual bool is_stateless() const { return false; }

  virtual void start_run() {}
  virtual Verdict process(Event& event) = 0;
  /// Called for each event that this processor saw, after the whole chain is done with it and before the next event.
  virtual void end_event(const Event& /*event*/, bool /*has_passed_all*/) {}
  /// Called at the end of the run, unless the run has failed.
  virtual void end_run() {}
};

}  // namespace skimdex

/// A plug-in defines one or both functions. They get all settings of the step except `plugin` and `name`, and may
/// throw. The caller deletes the result.
extern "C" [[gnu::visibility("default")]] skimdex::Source* skimdex_source_v1(const skimdex::StepSettings& settings);
extern "C" [[gnu::visibility("default")]] skimdex::Processor* skimdex_processor_v1(
    const skimdex::StepSettings& settings);
