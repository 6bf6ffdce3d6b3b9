#include "aggregate/histogram_svg.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "aggregate/binning.h"
#include "output/svg.h"

namespace skimdex::aggregate {
namespace {

constexpr int kWidth = 800;
constexpr int kHeight = 540;
constexpr double kLeft = 100;
constexpr double kRight = 770;
constexpr double kTop = 50;
constexpr double kBottom = 450;
constexpr double kTick = 6;
constexpr std::array kColours{"#1f5fa8", "#d9730d", "#2a8c4a", "#c0362c", "#7a52b3", "#8a5a44", "#c2529e", "#555555"};

struct Axis {
  double low;
  double high;
  double start;
  double end;

  [[nodiscard]] double place(double value) const { return start + (value - low) / (high - low) * (end - start); }

  [[nodiscard]] std::vector<double> ticks() const {
    const double step = round_step((high - low) / 8);
    std::vector<double> values;
    for (int i = 0; (std::ceil(low / step) + i) * step <= high + step * 1e-9 && i < 10; ++i) {
      values.push_back((std::ceil(low / step) + i) * step + 0.0);
    }
    return values;
  }
};

Axis vertical_axis(const std::vector<Histogram>& histograms) {
  double low = 0;
  double high = 0;
  for (const Histogram& histogram : histograms) {
    for (const Tally& bin : histogram.bins) {
      low = std::min(low, bin.weight - std::sqrt(bin.squared_weight));
      high = std::max(high, bin.weight + std::sqrt(bin.squared_weight));
    }
  }
  return {1.05 * low, low == high ? 1 : 1.05 * high, kBottom, kTop};
}

void add_bins(output::Svg& svg, const Histogram& histogram, const Axis& x, const Axis& y, const char* stroke,
              const char* fill) {
  std::string outline = fmt::format("M{} {:.2f}", kLeft, y.place(0));
  std::string error_bars;
  for (std::size_t i = 0; i < histogram.bins.size(); ++i) {
    const Tally& bin = histogram.bins[i];
    const double error = std::sqrt(bin.squared_weight);
    outline += fmt::format("V{:.2f}H{:.2f}", y.place(bin.weight), x.place(histogram.edges[i + 1]));
    error_bars += fmt::format("M{:.2f} {:.2f}V{:.2f}", x.place((histogram.edges[i] + histogram.edges[i + 1]) / 2),
                              y.place(bin.weight - error), y.place(bin.weight + error));
  }
  svg.add_outline(outline + fmt::format("V{:.2f}Z", y.place(0)), stroke, fill);
  svg.add_outline(error_bars, stroke, "none");
}

}  // namespace

std::string to_svg(const std::vector<Histogram>& histograms, const PlotLabels& labels) {
  output::Svg svg(kWidth, kHeight);

  const Axis x{histograms[0].edges.front(), histograms[0].edges.back(), kLeft, kRight};
  const Axis y = vertical_axis(histograms);
  Tally underflow;
  Tally overflow;
  for (std::size_t i = 0; const Histogram& histogram : histograms) {
    const char* colour = kColours[i++ % kColours.size()];
    add_bins(svg, histogram, x, y, colour, histograms.size() == 1 ? "#cfe0f3" : "none");
    if (!histogram.labels.empty()) {
      svg.add_text(kRight - 10, kTop + 4 + 18 * static_cast<double>(i), "end", labels_text(histogram.labels))
          .append_attribute("fill") = colour;
    }
    underflow = {underflow.entries + histogram.underflow.entries, underflow.weight + histogram.underflow.weight};
    overflow = {overflow.entries + histogram.overflow.entries, overflow.weight + histogram.overflow.weight};
  }

  std::string frame = fmt::format("M{} {}H{}V{}H{}Z", kLeft, kTop, kRight, kBottom, kLeft);
  for (const double tick : x.ticks()) {
    frame += fmt::format("M{:.2f} {}v{}", x.place(tick), kBottom, kTick);
    svg.add_text(x.place(tick), kBottom + 22, "middle", fmt::format("{:.10g}", tick));
  }
  for (const double tick : y.ticks()) {
    frame += fmt::format("M{} {:.2f}h{}", kLeft, y.place(tick), -kTick);
    svg.add_text(kLeft - 10, y.place(tick) + 5, "end", fmt::format("{:.6g}", tick));
  }
  svg.add_outline(frame, "black", "none");

  svg.add_text((kLeft + kRight) / 2, kTop - 18, "middle", labels.title);
  svg.add_text((kLeft + kRight) / 2, kBottom + 48, "middle", labels.x);
  svg.add_text(-(kTop + kBottom) / 2, 22, "middle", labels.y).append_attribute("transform") = "rotate(-90)";
  if (underflow.entries + overflow.entries > 0) {
    svg.add_text(kRight, kBottom + 74, "end",
                 fmt::format("underflow {:.10g}, overflow {:.10g}", underflow.weight, overflow.weight));
  }
  return svg.text();
}

}  // namespace skimdex::aggregate
