#pragma once

#include "seismic/survey.h"

namespace skimdex::seismic {

/// Fits `survey.terms` jointly with the events' places, and returns those. Only a sensor and phase with several
/// arrivals gets a term. Throws ErrorCode::kBadRequest if there is none.
std::vector<Location> fit_station_terms(Survey& survey, const TravelTimes& times, const RunOptions& run);

}  // namespace skimdex::seismic
