// The user's own sources and processors, in a program or in a plug-in. A plug-in links nothing of skimdex.
#pragma once

#include <utility>

#include "skimdex/event.h"

namespace skimdex {

/// The keys and values of one step of a pipeline's YAML file. A list is its key several times.
using StepSettings = std::vector<std::pair<std::string, std::string>>;

/// It is opened, stepped and closed, and may then be opened again.
class Source {
 public:
  enum class Step {
    kEvent,
    kIdle,  ///< None has come yet. A live source returns this at least ten times a second.
    kEnd,
  };

  virtual ~Source() = default;

  /// With `ids`, such as "7:2:15" or "7:2:15-7:3:max", only those events are wanted. A pipeline drops any others.
  virtual void open(const std::vector<std::string>& ids) = 0;
  /// `event` is empty.
  virtual Step next(Event& event) = 0;
  virtual void close() {}
  /// Whether its events come as they happen, and with no end of their own.
  [[nodiscard]] virtual bool is_live() const { return false; }
};

/// An exception fails the run. Calls may come from different threads, but one at a time unless it is stateless.
class Processor {
 public:
  enum class Verdict {
    kPass,
    kReject,
    kStop,  ///< Rejects the event, and ends the run as if the source had no more.
  };

  virtual ~Processor() = default;

  /// The names or globs of the branches that it reads. Events from ROOT files have only those that some step names.
  [[nodiscard]] virtual std::vector<std::string> fields() const { return {}; }
  /// If so, process() is called on all cores at once and must not stop the run, and end_event() is not called.
  [[nodiscard]] virtual bool is_stateless() const { return false; }

  virtual void start_run() {}
  virtual Verdict process(Event& event) = 0;
  /// For each event that it has seen, once the whole chain is done with it, and before it sees the next.
  virtual void end_event(const Event& /*event*/, bool /*has_passed_all*/) {}
  /// Unless the run has failed.
  virtual void end_run() {}
};

}  // namespace skimdex

/// A plug-in defines one or both. They get all settings of the step but `plugin` and `name`, and may throw. The caller
/// deletes the result.
extern "C" [[gnu::visibility("default")]] skimdex::Source* skimdex_source_v1(const skimdex::StepSettings& settings);
extern "C" [[gnu::visibility("default")]] skimdex::Processor* skimdex_processor_v1(
    const skimdex::StepSettings& settings);
