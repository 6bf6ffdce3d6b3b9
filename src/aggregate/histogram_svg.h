#pragma once

#include "skimdex/tally.h"

namespace skimdex::aggregate {

/// The labels may hold any text, which is escaped.
struct PlotLabels {
  std::string title;
  std::string x;
  std::string y;
};

/// Returns a whole SVG document, with error bars. There must be at least one histogram, and all must share their edges.
std::string to_svg(const std::vector<Histogram>& histograms, const PlotLabels& labels);

}  // namespace skimdex::aggregate
