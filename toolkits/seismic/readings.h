// Reads what was measured of each event: lags or picks, from tables, from catalogues, or from a refraction survey.
#pragma once

#include "seismic/arrivals.h"
#include "seismic/python_helper.h"
#include "seismic/table.h"

namespace skimdex::seismic {

struct Readings {
  /// The names that the events' sensor numbers stand for. Only a refraction survey has positions too.
  Sensors sensors;
  std::vector<Observations> events;
};

/// Returns the phase of a first arrival, such as Pg or Sn, or nullopt for any other.
std::optional<Phase> phase_named(const std::string& name);

/// Returns the events in the order of the files. Rows with no lag and picks that cannot be used are left out.
Readings read_readings(const std::vector<std::string>& files, const tables::TableOptions& options, PythonHelper& python,
                       const RunOptions& run);

/// Reads a refraction survey in the unified data format of pyGIMLi and BERT, in which points are known by number.
Readings read_refraction_file(const std::string& path);

}  // namespace skimdex::seismic
