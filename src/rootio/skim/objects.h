#pragma once

#include "rootio/skim/joiner.h"

namespace skimdex::rootio {

/// Adds up the histograms that share a path, and copies each distinct other object once, byte for byte. Call it while
/// the output is small: keys are longer past 2 GB, which would shift the positions stored inside their objects.
void copy_objects(const std::vector<tasks::SourceObjects>& sources, Destination& destination,
                  const Heartbeat& heartbeat, std::vector<std::string>& notices);

}  // namespace skimdex::rootio
