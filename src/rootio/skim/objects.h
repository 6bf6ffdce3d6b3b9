#pragma once

#include "rootio/skim/joiner.h"

namespace skimdex {

/// Adds up the histograms that share a path. Other objects are copied as they are stored, each different one once.
/// Call it while the output is still small, since a key grows past 2 GB and its object counts positions from its start.
void copy_objects(const std::vector<SourceObjects>& sources, Destination& destination, const Heartbeat& heartbeat,
                  std::vector<std::string>& notices);

}  // namespace skimdex
