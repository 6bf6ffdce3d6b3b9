#pragma once

#include "seismic/trace_events.h"

namespace skimdex::seismic {

/// What the files of ObsPy's formats are to each other.
enum class FileRoles : std::uint8_t {
  kOneRecording,
  /// The same, but files that all hold one sensor, and do not go straight on, are traces to compare.
  kTraces,
  kEvents,
};

/// Files of one kind, or traces in memory.
class Inputs {
 public:
  /// Returns false to end the reading.
  using Visitor = std::function<bool(Piece&&)>;

  Inputs(const std::vector<std::string>& names, std::vector<Trace> traces, StepReader& settings,
         const Sensors& sensors);

  [[nodiscard]] const std::vector<std::string>& files() const { return files_; }
  /// Whether each piece can stand alone, as a line of pairs or a ROOT entry can.
  [[nodiscard]] bool has_events() const { return kind_ != "raw" && kind_ != "obspy" && kind_ != "memory"; }
  /// What it must leave out, it names in a notice. `is_last` lets it give away the traces in memory.
  void read(FileRoles roles, const Visitor& visitor, const RunOptions& run, bool is_last = true);
  [[nodiscard]] bool was_whole() const { return was_whole_; }

 private:
  void read_raw(const Visitor& visitor, const RunOptions& run);
  void read_pairs(const Visitor& visitor, const RunOptions& run) const;
  void read_events(FileRoles roles, const Visitor& visitor, const RunOptions& run);
  void read_by_obspy(FileRoles roles, const Visitor& visitor, const RunOptions& run);

  std::string kind_;
  std::vector<std::string> files_;
  std::vector<Trace> traces_;
  TraceLayout layout_;
  StepSettings source_;
  bool was_whole_ = true;
};

}  // namespace skimdex::seismic
