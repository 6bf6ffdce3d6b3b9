// The ways to get windows out of inputs.
#pragma once

#include "seismic/inputs.h"
#include "seismic/tremor_finder.h"

namespace skimdex::seismic {

using SceneVisitor = std::function<void(Scene&&)>;

struct WindowOptions {
  /// From the earliest sample of the traces that overlap in time.
  std::optional<double> start_s;
  std::optional<Nanoseconds> start_time;
  std::optional<double> length_s;
  /// If there are any, the others get no samples.
  std::vector<std::string> sensors;

  static WindowOptions of(StepReader& settings);
};

/// Gathers the pieces of one event, and keeps only what lies in the window. With no window, each trace is whole.
class SceneCutter {
 public:
  SceneCutter(const WindowOptions& options, const RunOptions& run) : options_(options), recording_(run) {}

  /// Returns whether more may be needed.
  bool add(Piece&& piece);
  Scene finish();

 private:
  [[nodiscard]] std::vector<Span> windows() const;

  WindowOptions options_;
  Recording recording_;
  Scene scene_;
  std::optional<Nanoseconds> time_;
};

/// One scene for each event of the inputs, or else one in all.
void cut_scenes(Inputs& inputs, const WindowOptions& options, FileRoles roles, const SceneVisitor& visitor,
                const RunOptions& run);

/// One for each row of the table `events`, in the order of time.
void cut_listed_scenes(Inputs& inputs, const Table& events, double before_s, double length_s,
                       const SceneVisitor& visitor, const RunOptions& run);

/// By sensor, over all the inputs.
std::map<std::string, double> means_of(Inputs& inputs, const RunOptions& run);

void find_tremors(Inputs& inputs, TremorFinder& finder, const SceneVisitor& visitor, const RunOptions& run);

}  // namespace skimdex::seismic
