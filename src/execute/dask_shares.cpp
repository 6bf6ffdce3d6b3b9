#include "execute/dask_shares.h"

#include <numeric>

namespace skimdex::execute {
namespace {

constexpr std::size_t kTasksForEachWorker = 2;
/// Bounds the files that a task reads, and so the work that a lost worker takes with it.
constexpr double kMaxSourceBytesInTask = 64e9;
/// The cost of reading a row's id, where grouping it costs 1.
constexpr double kCostOfReading = 0.2;
/// If slices would read each id more often than this, a shuffle reads it once.
constexpr double kMaxReadsOfId = 1.5;

/// The events of one extent that may pass. `ids` is empty if the extent lacks the dataset's ids.
struct IdExtent {
  query::EventRange events;
  std::vector<std::pair<expr::Wide, expr::Wide>> ids;

  [[nodiscard]] double rows() const { return static_cast<double>(events.end - events.begin); }
};

std::size_t slice_of(std::span<const expr::Wide> starts, expr::Wide value) {
  return std::ranges::upper_bound(starts, value) - starts.begin() - 1;
}

/// Adds events to the ranges, and starts a new one whenever the last has `size`. `end_near` gives the position at or
/// after its argument at which a range may end.
std::vector<query::EventRange> divide_at(std::span<const query::EventRange> events, std::uint64_t size,
                                         const std::function<std::uint64_t(std::uint64_t)>& end_near) {
  std::vector<query::EventRange> shares;
  std::uint64_t held = size;
  for (query::EventRange rest : events) {
    while (rest.begin < rest.end) {
      if (held >= size) {
        shares.push_back({rest.begin});
        held = 0;
      }
      const std::uint64_t full = rest.begin + (size - held);
      const std::uint64_t end = full >= rest.end ? rest.end : std::min(rest.end, end_near(full));
      held += end - rest.begin;
      shares.back().end = rest.begin = end;
    }
  }
  return shares;
}

/// Estimates how one id field is distributed, by taking each segment's ids to be spread evenly over their range.
struct IdSpread {
  struct Point {
    expr::Wide value;
    double rows;
  };

  IdSpread(std::span<const IdExtent> all, std::size_t id_field, std::size_t slices) : extents(all), field(id_field) {
    const auto each = static_cast<int>(16 * slices / extents.size() + 1);
    for (const IdExtent& extent : extents) {
      if (extent.ids.empty()) continue;
      const auto [least, greatest] = extent.ids[field];
      for (int i = 0; i < each; ++i)
        points.push_back({least + (greatest - least) * (2 * i + 1) / (2 * each), extent.rows() / each});
      rows += extent.rows();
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

  /// Returns how many rows each slice reads.
  [[nodiscard]] std::vector<double> rows_read(std::span<const expr::Wide> starts) const {
    std::vector<double> read(starts.size() + 1);
    for (const IdExtent& extent : extents) {
      if (extent.ids.empty()) continue;
      read[slice_of(starts, extent.ids[field].first)] += extent.rows();
      read[slice_of(starts, extent.ids[field].second) + 1] -= extent.rows();
    }
    std::partial_sum(read.begin(), read.end(), read.begin());
    return read;
  }

  [[nodiscard]] double cost_of_slowest(std::span<const expr::Wide> starts) const {
    std::vector<double> costs = rows_read(starts);
    for (double& cost : costs) cost *= kCostOfReading;
    for (const Point& point : points) costs[slice_of(starts, point.value)] += point.rows;
    return std::ranges::max(costs);
  }

  std::span<const IdExtent> extents;
  std::size_t field;
  std::vector<Point> points;
  double rows = 0;
};

std::vector<DuplicatesWork> work_of_slices(std::span<const IdExtent> extents, std::size_t field,
                                           std::span<const expr::Wide> starts) {
  std::vector<DuplicatesWork> slices(starts.size());
  for (std::size_t i = 0; i < starts.size(); ++i)
    slices[i].slice = {field, starts[i], i + 1 < starts.size() ? starts[i + 1] - 1 : expr::kMaxInteger};
  for (const IdExtent& extent : extents) {
    const std::size_t first = extent.ids.empty() ? 0 : slice_of(starts, extent.ids[field].first);
    const std::size_t last = extent.ids.empty() ? 0 : slice_of(starts, extent.ids[field].second);
    for (std::size_t i = first; i <= last; ++i) {
      add_range(slices[i].events, extent.events);
      slices[i].expected_events += extent.events.end - extent.events.begin;
    }
  }
  std::erase_if(slices, [](const DuplicatesWork& work) { return work.events.empty(); });
  return slices;
}

}  // namespace

std::vector<query::EventRange> divide_events(const tag_index::Snapshot& snapshot, const Candidates& candidates,
                                             std::size_t workers, std::uint64_t max_events) {
  std::uint64_t size = std::min(count_entries(candidates.events) / (kTasksForEachWorker * workers) + 1, max_events);
  // A whole extent is often counted without a scan.
  if (!candidates.read_files) return divide_at(candidates.events, size, [](std::uint64_t) { return UINT64_MAX; });
  const double event_bytes = static_cast<double>(snapshot.source_bytes() + 1) / static_cast<double>(snapshot.events());
  size = static_cast<std::uint64_t>(std::clamp(kMaxSourceBytesInTask / event_bytes, 1.0, static_cast<double>(size)));
  // A power of two changes seldom as workers and files come, so each worker's cache keeps its use.
  return divide_at(candidates.events, std::bit_floor(size), [&](std::uint64_t position) {
    const query::EventRange file = snapshot.file_at(position - 1).second;
    return file.begin + column_cache::stripe_around(position - 1 - file.begin, file.end - file.begin).end;
  });
}

std::vector<query::EventRange> divide_evenly(std::span<const query::EventRange> events, std::uint64_t size) {
  return divide_at(events, size, std::identity());
}

std::vector<DuplicatesWork> divide_ids(const tag_index::Snapshot& snapshot, const query::Selection& selection,
                                       std::size_t workers) {
  const tag_index::CurrentIds current(snapshot);
  std::vector<IdExtent> extents;
  std::uint64_t events = 0;
  selection.for_each_candidate([&](const tag_index::Extent& extent, query::EventRange own) {
    IdExtent& added = extents.emplace_back(IdExtent{own});
    events += own.end - own.begin;
    if (!current.are(extent.segment.ids)) return;
    for (const tag_index::IdColumn& id : extent.segment.ids) added.ids.emplace_back(id.least, id.greatest);
  });
  const std::size_t wanted = std::max<std::size_t>(workers, events / kMaxEventsInTask + 1);
  std::vector<DuplicatesWork> best;
  double least_cost = std::numeric_limits<double>::infinity();
  for (std::size_t field = 0; field < snapshot.manifest().settings.ids.size(); ++field) {
    const IdSpread spread(extents, field, wanted);
    const std::vector<expr::Wide> starts = spread.starts(wanted);
    const std::vector<double> read = spread.rows_read(starts);
    const double cost = spread.cost_of_slowest(starts);
    // A field with few values, such as the one run of a simulation, gives too few slices.
    const bool divides =
        4 * starts.size() >= 3 * wanted && std::reduce(read.begin(), read.end()) <= kMaxReadsOfId * spread.rows;
    if (!divides || cost >= least_cost) continue;
    least_cost = cost;
    best = work_of_slices(extents, field, starts);
  }
  return best;
}

}  // namespace skimdex::execute
