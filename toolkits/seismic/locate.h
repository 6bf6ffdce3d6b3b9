// Locating has two steps. A search finds the best fit, and a judgement decides whether the data support it.
#pragma once

#include "seismic/source_fit.h"

namespace skimdex::seismic {

/// Returns the best fit from many starts, and from `earlier` if that has a fit. It has no verdict yet.
Location search(const Observations& event, const Medium& medium, const Location& earlier = {});
/// Returns the best fit near `earlier`, for a medium that has changed a little.
Location follow(const Observations& event, const Medium& medium, const Location& earlier);

/// Sets the verdict, the reason and the errors. `usual_scatter_s` is that of the survey's events, or 0 if not known.
void judge(Location& location, const Observations& event, const Medium& medium, double usual_scatter_s);

/// Locates and judges all events. They are searched for unless `follows`, and start from `earlier` unless it is empty.
std::vector<Location> locate_all(const std::vector<Observations>& events, const Medium& medium, const RunOptions& run,
                                 const std::vector<Location>& earlier = {}, bool follows = false);

/// Returns the noise to assume for each event's arrivals of weight 1. An event that fits worse than most has more.
std::vector<double> noise_of(const std::vector<Location>& locations, double least_s);
double residual_of(const TimeDifference& difference, const Point& place, const Medium& medium);
/// Returns the root mean square of the residuals of all arrivals but outliers.
double rms_of(std::span<const Location> locations);

}  // namespace skimdex::seismic
