#pragma once

#include "seismic/trace_events.h"

namespace skimdex::seismic {

/// Says how several files that ObsPy reads relate to each other.
enum class FileRoles : std::uint8_t {
  kOneRecording,
  /// Like kOneRecording, but files that all hold the same sensor and are not contiguous are traces to compare.
  kTraces,
  kEvents,
};

/// Reads waveforms from files of one format, or from traces in memory.
class Inputs {
 public:
  /// Returns false to end the reading.
  using Visitor = std::function<bool(Piece&&)>;

  Inputs(const std::vector<std::string>& names, std::vector<Trace> traces, pipeline::StepReader& settings,
         const Sensors& sensors);

  [[nodiscard]] const std::vector<std::string>& files() const { return files_; }
  /// Returns whether each piece is an event of its own, as a line of pairs or a ROOT entry is.
  [[nodiscard]] bool has_events() const { return kind_ != "raw" && kind_ != "obspy" && kind_ != "memory"; }
  /// Visits each piece, and reports skipped input in notices. With `is_last`, traces in memory are moved, not copied.
  void read(FileRoles roles, const Visitor& visitor, const RunOptions& run, bool is_last = true);
  [[nodiscard]] bool was_complete() const { return was_complete_; }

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
  bool was_complete_ = true;
};

}  // namespace skimdex::seismic
