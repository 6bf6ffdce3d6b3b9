#include "seismic/pair_picture.h"

#include "output/svg.h"

namespace skimdex::seismic {
namespace {

constexpr double kRowHeight = 170;
constexpr double kHalfPanel = 55;

struct Panel {
  double left = 0;
  double width = 0;
};
constexpr Panel kTracePanel{20, 600};
constexpr Panel kLagPanel{660, 320};

double middle_of(std::size_t row) { return kRowHeight * static_cast<double>(row) + 90; }

/// Returns an SVG path with value i at the fraction `first` + i × `step` of the panel. Each pixel spans min to max.
template <typename T>
std::string curve_of(std::span<const T> values, double first, double step, double centre, double scale, Panel panel,
                     double middle) {
  std::string path;
  const std::size_t in_pixel = std::max<std::size_t>(static_cast<std::size_t>(1 / (step * panel.width)), 1);
  bool is_drawing = false;
  for (std::size_t i = 0; i < values.size(); i += in_pixel) {
    const std::span some = values.subspan(i, std::min(in_pixel, values.size() - i));
    const double share = first + static_cast<double>(i) * step;
    const bool is_shown =
        share >= 0 && share <= 1.000001 && std::ranges::all_of(some, [](T value) { return std::isfinite(value); });
    if (is_shown) {
      const auto [low, high] = std::ranges::minmax(some);
      path += fmt::format("{}{:.1f} {:.1f}V{:.1f}", is_drawing ? 'L' : 'M', panel.left + share * panel.width,
                          middle - (low - centre) * scale, middle - (high - centre) * scale);
    }
    is_drawing = is_shown;
  }
  return path;
}

std::string curve_of(const Trace& trace, double start_s, double length_s, double sign, double middle) {
  double sum = 0;
  double count = 0;
  for (const double value : trace.samples) {
    sum += std::isfinite(value) ? value : 0;
    count += std::isfinite(value) ? 1 : 0;
  }
  if (count == 0) return {};
  double reach = 1e-300;
  for (const double value : trace.samples) reach = std::fmax(reach, std::abs(value - sum / count));
  return curve_of<double>(trace.samples, start_s / length_s, 1 / trace.rate_hz / length_s, sum / count,
                          sign * kHalfPanel / reach, kTracePanel, middle);
}

}  // namespace

void PairPicture::add(const EventWindow& window, const Measurements& measurements) {
  for (const Measurement& each : measurements) {
    if (rows_.size() == kMaxPairs) {
      ++left_out_;
      continue;
    }
    const double middle = middle_of(rows_.size());
    const Trace& a = window.traces[each.a];
    const Trace& b = window.traces[each.b];
    Row& row = rows_.emplace_back();
    row.title =
        fmt::format("Event {}, {} (blue) and {} (orange): {}", window.event, a.sensor, b.sensor,
                    each.lag_s ? fmt::format("{:.6g} s, {:.3f}", *each.lag_s, *each.coefficient) : each.reason(window));
    const Trace& frame = a.samples.empty() ? b : a;
    if (frame.samples.empty()) continue;
    row.length_s = seconds_of(frame.end() - frame.start);
    row.a = curve_of(a, 0, row.length_s, 1, middle);
    row.b = curve_of(b, each.lag_s ? seconds_of(b.start - a.start) - *each.lag_s : 0, row.length_s,
                     each.lag_s && *each.coefficient < 0 ? -1 : 1, middle);
    if (each.sequence.size() < 2) continue;
    const auto steps = static_cast<double>(each.sequence.size() - 1);
    row.first_lag_s = each.first_lag_s;
    row.last_lag_s = each.first_lag_s + steps / a.rate_hz;
    row.correlation = curve_of<float>(each.sequence, 0, 1 / steps, 0, kHalfPanel, kLagPanel, middle);
    if (!each.lag_s) continue;
    const double x = kLagPanel.left + kLagPanel.width * (*each.lag_s - row.first_lag_s) * a.rate_hz / steps;
    row.peak = fmt::format("M{:.1f} {}v{}", x, middle - kHalfPanel, 2 * kHalfPanel);
  }
}

std::string PairPicture::svg() const {
  output::Svg svg(1000, static_cast<int>(kRowHeight * static_cast<double>(rows_.size())) + 10);
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    const Row& row = rows_[i];
    const double top = middle_of(i) - kHalfPanel;
    const auto add_panel = [&](Panel panel, double low, double high, const char* label) {
      svg.add_outline(
          fmt::format("M{0} {1}h{2}v{3}h-{2}Zm0 {4}h{2}", panel.left, top, panel.width, 2 * kHalfPanel, kHalfPanel),
          "#bbb", "none");
      const double below = top + 2 * kHalfPanel + 17;
      svg.add_text(panel.left, below, "start", fmt::format("{:.6g}", low));
      svg.add_text(panel.left + panel.width / 2, below, "middle", label);
      svg.add_text(panel.left + panel.width, below, "end", fmt::format("{:.6g}", high));
    };
    svg.add_text(kTracePanel.left, top - 8, "start", row.title);
    add_panel(kTracePanel, 0, row.length_s, "seconds into the window of a");
    if (!row.correlation.empty()) add_panel(kLagPanel, row.first_lag_s, row.last_lag_s, "lag in seconds");
    svg.add_outline(row.a, "#0072b2", "none");
    svg.add_outline(row.b, "#e69f00", "none");
    svg.add_outline(row.peak, "#e69f00", "none");
    svg.add_outline(row.correlation, "black", "none");
  }
  return svg.text();
}

}  // namespace skimdex::seismic
