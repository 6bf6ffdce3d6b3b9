#pragma once

#include "seismic/tdoa.h"
#include "skimdex/event.h"

namespace skimdex::seismic {

/// Sets the fields that tell of the pairs. With sensors and a velocity, it also locates the source.
void tag_with(const Measurements& measurements, const Scene& scene, const TdoaOptions& options, Event& event);

}  // namespace skimdex::seismic
