#pragma once

#include "seismic/tdoa.h"
#include "skimdex/event.h"

namespace skimdex::seismic {

/// Stores the measurements as fields of the event. Given sensors and a velocity, it also locates the source.
void tag_with(const Measurements& measurements, const EventWindow& window, const TdoaOptions& options, Event& event);

}  // namespace skimdex::seismic
