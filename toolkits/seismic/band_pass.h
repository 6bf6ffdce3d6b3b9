#pragma once

#include <array>

#include "seismic/settings.h"

namespace skimdex::seismic {

struct Band {
  double low_hz = 0;
  double high_hz = 0;
  SKIMDEX_FIELDS(low_hz, high_hz)

  static std::optional<Band> of(pipeline::StepReader& settings);
};

/// A causal Butterworth band-pass filter with four corners. Its initial state is zero.
struct BandPass {
  template <typename Number>
  struct Section {
    Number gain{};
    Number a1{};
    Number a2{};
    /// `first` and `second` are the section's state, in transposed direct form II.
    Number first{};
    Number second{};
  };

  std::array<Section<double>, 4> sections;

  /// Designs the filter. Throws unless the band lies below the Nyquist frequency.
  static BandPass of(Band band, double rate_hz, std::string_view sensor);

  double next(double value) {
#pragma GCC unroll 4
    for (Section<double>& section : sections) {
      const double scaled = section.gain * value;
      value = scaled + section.first;
      section.first = section.second - section.a1 * value;
      section.second = -scaled - section.a2 * value;
    }
    return value;
  }
};

}  // namespace skimdex::seismic
