#pragma once

#include "skimdex/tally.h"

namespace skimdex::aggregate {

/// Any text; it is escaped.
struct PlotLabels {
  std::string title;
  std::string x;
  std::string y;
};

/// A whole document, with error bars. The histograms, of which there is at least one, share their edges.
std::string to_svg(const std::vector<Histogram>& histograms, const PlotLabels& labels);

}  // namespace skimdex::aggregate
