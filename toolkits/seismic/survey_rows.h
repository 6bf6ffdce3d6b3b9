// The tables that `locate` and `velocity` write.
#pragma once

#include "seismic/output.h"
#include "seismic/tomography.h"

namespace skimdex::seismic {

/// A survey, and where its events are with these times.
struct Solution {
  const Survey& survey;
  const TravelTimes& times;
  const std::vector<Location>& locations;
};

/// Rounds to six decimals, beyond which the digits are noise.
inline double rounded(double value) { return std::round(value * 1e6) / 1e6 + 0.0; }

void print_sensors(const Survey& survey, RowSink& rows);
void print_terms(const Survey& survey, RowSink& rows);
void print_locations(const Solution& solution, RowSink& rows);
/// Prints a row for each arrival.
void print_arrivals(const Solution& solution, RowSink& rows);
/// Prints a row for each lag if the survey has lags, and otherwise the arrivals.
void print_residuals(const Solution& solution, RowSink& rows);
void print_model(const Survey& survey, const GridSpeed& speed, RowSink& rows);
/// Prints the points along the ray of each arrival that was used.
void print_rays(const Survey& survey, const GridSpeed& speed, RowSink& rows);

}  // namespace skimdex::seismic
