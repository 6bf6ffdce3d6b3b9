#pragma once

#include "rootio/skim/joiner.h"

namespace skimdex::rootio {

/// Adds up the histograms and counters that share a path, and copies each distinct other object once, byte for byte.
/// Where that fails, it throws for provenance and for the paths that the globs `required` match, and else gives a
/// notice. Call it while the output is small: keys are longer past 2 GB, which would shift the positions inside their
/// objects.
void copy_objects(const std::vector<tasks::SourceObjects>& sources, std::span<const std::string> required,
                  Destination& destination, const Heartbeat& heartbeat, std::vector<std::string>& notices);

}  // namespace skimdex::rootio
