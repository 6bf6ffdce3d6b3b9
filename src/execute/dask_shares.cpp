#include "execute/dask_shares.h"

#include <numeric>

namespace skimdex::execute {
namespace {

/// A task's answer takes at most a bit for each row.
constexpr std::uint64_t kMaxRowsInTask = std::uint64_t{1} << 28;
constexpr std::size_t kTasksForEachWorker = 2;
/// The cost of reading a row's id, where grouping it costs 1.
constexpr double kCostOfReading = 0.2;

/// Estimates how one id field is distributed, by taking each segment's ids to be spread evenly over their range.
struct IdSpread {
  struct Point {
    expr::Wide value;
    double rows;
  };

  IdSpread(std::vector<const tag_index::SegmentInfo*> with_ids, std::size_t id_field, std::size_t slices)
      : segments(std::move(with_ids)), field(id_field) {
    const auto each = static_cast<int>(16 * slices / segments.size() + 1);
    for (const tag_index::SegmentInfo* segment : segments) {
      const tag_index::IdColumn& range = segment->ids[field];
      for (int i = 0; i < each; ++i)
        points.push_back(
            {range.least + (range.greatest - range.least) * (2 * i + 1) / (2 * each), 1.0 * segment->rows / each});
      rows += segment->rows;
    }
    std::ranges::sort(points, {}, &Point::value);
  }

  /// Returns where each slice starts, so that all hold about as many rows.
  [[nodiscard]] std::vector<expr::Wide> starts(std::size_t slices) const {
    std::vector<expr::Wide> found{expr::kMinInteger};
    double before = 0;
    for (std::size_t i = 1; i < points.size(); ++i) {
      before += points[i - 1].rows;
      const bool is_due = before >= rows * static_cast<double>(found.size()) / static_cast<double>(slices);
      if (is_due && points[i].value > points[i - 1].value) found.push_back(points[i].value);
    }
    return found;
  }

  [[nodiscard]] double cost_of_slowest(const std::vector<expr::Wide>& starts) const {
    const auto slice_of = [&](expr::Wide value) {
      return std::ranges::upper_bound(starts, value) - starts.begin() - 1;
    };
    std::vector<double> costs(starts.size() + 1);
    for (const tag_index::SegmentInfo* segment : segments) {
      costs[slice_of(segment->ids[field].least)] += kCostOfReading * segment->rows;
      costs[slice_of(segment->ids[field].greatest) + 1] -= kCostOfReading * segment->rows;
    }
    std::partial_sum(costs.begin(), costs.end(), costs.begin());
    for (const Point& point : points) costs[slice_of(point.value)] += point.rows;
    return std::ranges::max(costs);
  }

  std::vector<const tag_index::SegmentInfo*> segments;
  std::size_t field;
  std::vector<Point> points;
  double rows = 0;
};

}  // namespace

std::vector<std::span<const tag_index::RowRange>> divide_ranges(std::span<const tag_index::RowRange> ranges,
                                                                std::size_t workers) {
  std::uint64_t all_rows = 0;
  for (const tag_index::RowRange& range : ranges) all_rows += range.end - range.begin;
  const std::uint64_t enough = std::min(kMaxRowsInTask, all_rows / (kTasksForEachWorker * workers) + 1);
  std::vector<std::span<const tag_index::RowRange>> tasks;
  while (!ranges.empty()) {
    std::size_t count = 0;
    for (std::uint64_t rows = 0; count < ranges.size() && rows < enough; ++count)
      rows += ranges[count].end - ranges[count].begin;
    tasks.push_back(ranges.first(count));
    ranges = ranges.subspan(count);
  }
  return tasks;
}

std::vector<query::IdSlice> divide_ids(const tag_index::Snapshot& snapshot, std::size_t workers) {
  const tag_index::Manifest& manifest = snapshot.manifest();
  const std::vector<bool> has_ids = tag_index::segments_with_ids(snapshot);
  std::vector<const tag_index::SegmentInfo*> segments;
  for (std::size_t i = 0; i < has_ids.size(); ++i) {
    if (has_ids[i]) segments.push_back(&manifest.segments[i]);
  }
  const std::size_t wanted = std::max<std::size_t>(workers, manifest.events() / kMaxRowsInTask + 1);
  std::vector<query::IdSlice> best(1);
  double least_cost = std::numeric_limits<double>::infinity();
  for (std::size_t field = 0; !segments.empty() && field < manifest.settings.ids.size(); ++field) {
    const IdSpread spread(segments, field, wanted);
    const std::vector<expr::Wide> starts = spread.starts(wanted);
    const double cost = spread.cost_of_slowest(starts);
    if (cost >= least_cost) continue;
    least_cost = cost;
    best.clear();
    for (std::size_t i = 0; i < starts.size(); ++i)
      best.push_back({field, starts[i], i + 1 < starts.size() ? starts[i + 1] - 1 : expr::kMaxInteger});
  }
  return best;
}

}  // namespace skimdex::execute
