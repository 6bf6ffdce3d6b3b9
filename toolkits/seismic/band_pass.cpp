#include "seismic/band_pass.h"

#include <complex>
#include <numbers>

#include "base/option_lists.h"

namespace skimdex::seismic {

std::optional<Band> Band::of(pipeline::StepReader& settings) {
  const std::vector<double> corners = numbers_in(settings.list("band"), "band");
  if (corners.empty()) return std::nullopt;
  if (corners.size() != 2 || !(corners[0] > 0 && corners[1] > corners[0]))
    fail(ErrorCode::kBadRequest, "band takes two frequencies above 0, as LOW,HIGH");
  return Band{corners[0], corners[1]};
}

BandPass BandPass::of(Band band, double rate_hz, std::string_view sensor) {
  using std::numbers::pi;
  if (band.high_hz >= rate_hz / 2)
    fail(ErrorCode::kBadRequest, "the band must end below {} Hz, half the rate of {}", rate_hz / 2, sensor);
  const double low = std::tan(pi * band.low_hz / rate_hz);
  const double high = std::tan(pi * band.high_hz / rate_hz);
  BandPass filter;
  // Each pole of the analogue low-pass gives two of the band-pass, which the bilinear transform then maps.
  for (std::size_t i = 0; i < filter.sections.size(); ++i) {
    const std::complex<double> centre = std::polar((high - low) / 2, pi * (i < 2 ? 5 : 7) / 8);
    const std::complex<double> pole = centre + (i % 2 == 0 ? 1.0 : -1.0) * std::sqrt(centre * centre - low * high);
    const double a0 = std::norm(1.0 - pole);
    filter.sections[i] = {(high - low) / a0, 2 * (std::norm(pole) - 1) / a0, std::norm(1.0 + pole) / a0};
  }
  return filter;
}

}  // namespace skimdex::seismic
