#pragma once

#include <array>

#include "seismic/settings.h"

namespace skimdex::seismic {

struct Band {
  double low_hz = 0;
  double high_hz = 0;
  SKIMDEX_FIELDS(low_hz, high_hz)

  static std::optional<Band> of(StepReader& settings);
};

/// A causal Butterworth filter with four corners, which starts at rest.
class BandPass {
 public:
  /// Throws unless the band lies below half the rate.
  BandPass(Band band, double rate_hz, std::string_view sensor);

  double next(double value) {
#pragma GCC unroll 4
    for (Section& section : sections_) {
      const double scaled = section.gain * value;
      value = scaled + section.first;
      section.first = section.second - section.a1 * value;
      section.second = -scaled - section.a2 * value;
    }
    return value;
  }

  /// In silence, the state would sink to denormal numbers, which are slow.
  void drop_tiny_state() {
    for (Section& section : sections_) {
      if (std::abs(section.first) + std::abs(section.second) < 1e-140) section.first = section.second = 0;
    }
  }

 private:
  struct Section {
    double gain = 0;
    double a1 = 0;
    double a2 = 0;
    double first = 0;
    double second = 0;
  };

  std::array<Section, 4> sections_;
};

}  // namespace skimdex::seismic
