#pragma once

#include "skimdex/tally.h"

namespace skimdex {

/// Any text; it is escaped.
struct PlotLabels {
  std::string title;
  std::string x;
  std::string y;
};

/// A whole document, with error bars.
std::string to_svg(const Histogram& histogram, const PlotLabels& labels);

}  // namespace skimdex
