#include "seismic/station_files.h"

#include <set>

#include "base/text.h"
#include "seismic/settings.h"

namespace skimdex::seismic {
namespace {

/// Returns hypoDD's list of stations, with lines of name, latitude, longitude and perhaps elevation, as a CSV table.
/// Returns nullopt for any other file.
std::optional<std::string> table_of_station_list(const Table& file) {
  const auto row_of = [](std::string_view line) -> std::optional<std::string> {
    const std::vector<std::string_view> words = words_of(line);
    if (words.size() < 3 || words.size() > 4 || line.find_first_of(",;\"") != std::string_view::npos ||
        !std::ranges::all_of(std::span(words).subspan(1), [](auto word) { return real_in(word).has_value(); }))
      return std::nullopt;
    return fmt::format("{},{},{},{}\n", words[0], words[1], words[2], words.size() > 3 ? words[3] : "0");
  };
  const std::string start = file.start();
  const std::string_view first = trimmed(without_byte_order_mark(start));
  if (!row_of(first.substr(0, first.find('\n')))) return std::nullopt;
  std::string table = "sensor,latitude,longitude,elevation_m\n";
  const std::string text = read_named_file(file.source);
  for (std::size_t number = 1; const std::string_view line : text_lines(text, file.source)) {
    const std::optional<std::string> row = row_of(line);
    if (!row && !line.empty() && !line.starts_with('#')) {
      fail(ErrorCode::kBadRequest, "{}, line {}: a list with no header has a name, a latitude and a longitude",
           file.source, number);
    }
    table += row.value_or("");
    ++number;
  }
  return table;
}

/// Recognises StationXML, the FDSN's text format, and dataless SEED.
bool is_inventory(const std::string& start) {
  const std::string_view text = trimmed(without_byte_order_mark(start));
  return text.starts_with('<') || text.starts_with("000001V") ||
         (text.starts_with('#') && text.substr(0, 12).find('|') != std::string_view::npos);
}

}  // namespace

bool is_in_degrees(const TableLine& line) {
  return !line.has_column({"x_m", "x", "easting"}) && line.has_column({"latitude", "lat"});
}

Position position_of(const TableLine& line) {
  const double z = line.real({"z_m", "z", "elevation_m", "elevation"});
  if (!is_in_degrees(line)) {
    // A line of sensors may have no column but its names, x and z.
    const bool is_profile = line.columns() <= 3 && !line.has_column({"y_m", "y", "northing"});
    return {line.real({"x_m", "x", "easting"}), is_profile ? 0 : line.real({"y_m", "y", "northing"}), z};
  }
  const Position place{line.real({"longitude", "lon", "long"}), line.real({"latitude", "lat"}), z};
  if (std::abs(place.y) > 90 || std::abs(place.x) > 360)
    line.refuse(fmt::format("{}, {} is no latitude and longitude; metres need a header of sensor, x_m, y_m and z_m",
                            place.y, place.x));
  return place;
}

Stations read_stations(const Table& file, std::optional<TimeSpan> span, PythonHelper& python) {
  Stations stations;
  if (file.source.empty()) return stations;
  Table table = file;
  if (is_inventory(file.start())) {
    table = {python.call({"stations", file.source, span ? fmt::format("{} {}", span->start, span->end) : ""})};
  } else if (std::optional<std::string> text = table_of_station_list(file)) {
    table = {std::move(*text)};
  }
  std::set<std::string> names;
  read_table(table, [&](const TableLine& line) {
    std::string name = line.text({"sensor", "name", "station", "id"});
    if (line.has({"network"}) && line.has({"station"}) && !line.has({"sensor"}))
      name = line.text({"network"}) + "." + line.text({"station"});
    if (!names.insert(name).second) line.refuse(fmt::format("the sensor {} stands twice", name));
    stations.are_in_degrees = is_in_degrees(line);
    stations.sensors.names.push_back(name);
    stations.sensors.positions.push_back(line.has({"_has_moved"}) ? Position{NAN, NAN, NAN} : position_of(line));
  });
  return stations;
}

Stations read_stations(pipeline::StepReader& settings) {
  const RunOptions run;
  PythonHelper python(run);
  return read_stations(table_setting(settings, "sensors"), std::nullopt, python);
}

Sensors read_sensors(pipeline::StepReader& settings, const RunOptions& run) {
  PythonHelper python(run);
  Projection projection(settings, python);
  Stations stations = read_stations(table_setting(settings, "sensors"), std::nullopt, python);
  if (stations.are_in_degrees) {
    projection.centre_on(stations.sensors.positions, run);
    projection.to_metres(stations.sensors.positions);
  }
  return std::move(stations.sensors);
}

}  // namespace skimdex::seismic
