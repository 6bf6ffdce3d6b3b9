// The unified data format has two blocks, of points and of times. Each has a count, a comment that names its columns,
// and its rows.
#include <set>

#include "base/file.h"
#include "base/text.h"
#include "seismic/readings.h"

namespace skimdex::seismic {
namespace {

class BlockReader {
 public:
  explicit BlockReader(const std::string& path)
      : path_(path), text_(lower_case(read_named_file(path))), lines_(text_lines(text_, path)) {}

  /// Calls `visitor` for each row of the next block. `columns` holds unless a comment names the column `columns[0]`.
  void read(std::vector<std::string_view> columns, const std::function<void(const TableLine&)>& visitor) {
    const std::vector<std::string_view> first = next_words(columns);
    const std::optional<std::uint64_t> count = first.size() == 1 ? count_in(first[0]) : std::nullopt;
    if (!count) fail(ErrorCode::kBadRequest, "{}: the number of rows must stand here", place());
    for (std::uint64_t row = 0; row < *count; ++row) {
      const std::vector<std::string_view> words = next_words(columns);
      if (words.size() == 1) fail(ErrorCode::kBadRequest, "{}: the block has fewer rows than its count", place());
      Event event;
      for (std::size_t i = 0; i < std::min(words.size(), columns.size()); ++i)
        event.fields.push_back({std::string(columns[i]), std::string(words[i])});
      visitor(TableLine(std::move(event), place()));
    }
  }

  /// Throws if another row follows. A count may, since it starts a block of topography.
  void require_end() {
    std::vector<std::string_view> ignored{""};
    if (next_words(ignored, true).size() > 1)
      fail(ErrorCode::kBadRequest, "{}: the block has more rows than its count", place());
  }

 private:
  [[nodiscard]] std::string place() const { return fmt::format("{}, line {}", path_, done_); }

  std::vector<std::string_view> next_words(std::vector<std::string_view>& columns, bool may_end = false) {
    while (done_ < lines_.size()) {
      const std::string_view line = lines_[done_++];
      if (line.starts_with('#')) {
        const std::vector<std::string_view> names = words_of(line.substr(1));
        if (std::ranges::count(names, columns[0]) > 0) columns = names;
      } else if (!line.empty()) {
        return words_of(line.substr(0, line.find('#')));
      }
    }
    if (may_end) return {};
    fail(ErrorCode::kBadRequest, "{} ends before it has all the rows that it counts", path_);
  }

  std::string path_;
  std::string text_;
  std::vector<std::string_view> lines_;
  std::size_t done_ = 0;
};

std::vector<Position> read_points(BlockReader& reader) {
  std::vector<Position> points;
  bool has_z = false;
  reader.read({"x", "y", "z"}, [&](const TableLine& line) {
    has_z = line.has({"z"});
    points.push_back({line.real({"x"}), line.has({"y"}) ? line.real({"y"}) : 0, has_z ? line.real({"z"}) : 0});
  });
  // In two dimensions, y is the height. pyGIMLi then saves a z of 0, as it does for a level survey in three.
  std::set<double> stations;
  for (const Position& point : points) stations.insert(point.x);
  const bool is_profile = stations.size() == points.size() || stations.size() <= 2;
  if (!has_z || (is_profile && std::ranges::all_of(points, [](const Position& point) { return point.z == 0; }))) {
    for (Position& point : points) std::swap(point.y, point.z);
  }
  return points;
}

}  // namespace

Readings read_refraction_file(const std::string& path) {
  BlockReader reader(path);
  const std::vector<Position> points = read_points(reader);
  Readings readings;
  std::map<std::int64_t, std::size_t> sensors;
  std::map<std::int64_t, Observations> shots;
  double least_error_s = HUGE_VAL;
  reader.read({"s", "g", "t"}, [&](const TableLine& line) {
    const std::int64_t shot = line.integer({"s"});
    const std::int64_t geophone = line.integer({"g"});
    if (std::min(shot, geophone) < 1 || std::max(shot, geophone) > std::ssize(points))
      line.refuse(fmt::format("the points are numbered from 1 to {}", points.size()));
    const double time_s = line.has_column({"t/ms"}) ? line.real({"t/ms"}) / 1000 : line.real({"t", "t/s"});
    if (shot == geophone || time_s <= 0 || (line.has({"valid"}) && line.real({"valid"}) == 0)) return;
    if (sensors.try_emplace(geophone, sensors.size()).second) {
      readings.sensors.names.push_back(std::to_string(geophone));
      readings.sensors.positions.push_back(points[geophone - 1]);
    }
    const double error_s = line.has({"err"}) && line.real({"err"}) > 0 ? line.real({"err"}) : 1;
    least_error_s = std::min(least_error_s, error_s);
    shots[shot].arrivals.push_back({sensors[geophone], time_s, Phase::kP, 1 / error_s});
  });
  reader.require_end();
  for (auto& [number, shot] : shots) {
    shot.event = std::to_string(number);
    shot.counts_from_origin = true;
    shot.place = points[number - 1];
    for (Arrival& arrival : shot.arrivals) arrival.weight *= least_error_s;
    readings.events.push_back(std::move(shot));
  }
  return readings;
}

}  // namespace skimdex::seismic
