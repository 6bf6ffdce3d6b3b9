// Cuts event windows out of the inputs: at fixed times, at listed events, or at detected tremors.
#pragma once

#include "seismic/inputs.h"
#include "seismic/tremor_finder.h"

namespace skimdex::seismic {

using WindowVisitor = std::function<void(EventWindow&&)>;

struct WindowOptions {
  /// The window's start, relative to the earliest sample of the traces that overlap in time.
  std::optional<double> start_s;
  std::optional<records::Nanoseconds> start_time;
  std::optional<double> length_s;
  /// If this list is not empty, only these sensors keep their samples.
  std::vector<std::string> sensors;

  static WindowOptions of(pipeline::StepReader& settings);
};

/// Collects the pieces of one event, and keeps the samples in the window. If no window is set, it keeps all.
class WindowCutter {
 public:
  WindowCutter(const WindowOptions& options, const RunOptions& run) : options_(options), recording_(run) {}

  /// Returns whether the window may need more pieces.
  bool add(Piece&& piece);
  EventWindow finish();

 private:
  [[nodiscard]] std::vector<TimeSpan> channel_spans() const;

  WindowOptions options_;
  Recording recording_;
  EventWindow window_;
  std::optional<records::Nanoseconds> time_;
};

/// Visits one window for each event of the inputs, or a single window if they have no events.
void cut_windows(Inputs& inputs, const WindowOptions& options, FileRoles roles, const WindowVisitor& visitor,
                 const RunOptions& run);

/// Visits one window for each row of the table `events`, in time order.
void cut_listed_windows(Inputs& inputs, const Table& events, double before_s, double length_s,
                        const WindowVisitor& visitor, const RunOptions& run);

/// Returns the mean of each sensor's finite samples over all the inputs.
std::map<std::string, double> means_of(Inputs& inputs, const RunOptions& run);

void find_tremors(Inputs& inputs, TremorFinder& finder, const WindowVisitor& visitor, const RunOptions& run);

}  // namespace skimdex::seismic
