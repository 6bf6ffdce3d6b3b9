#include "seismic/readings.h"

#include <set>
#include <unordered_set>

#include "base/checksum.h"
#include "base/report.h"
#include "base/text.h"
#include "seismic/traces.h"

namespace skimdex::seismic {
namespace {

/// Returns whether a file is for ObsPy: it is XML, or starts as hypoDD's picks do, or is text with no delimiter.
bool is_catalogue(const Table& file) {
  const std::string start = file.start();
  const std::string_view text = trimmed(without_byte_order_mark(start));
  if (text.empty() || text.find('\0') != std::string_view::npos) return false;
  const std::vector<std::string_view> words = words_of(text.substr(1, text.find('\n') - 1));
  const bool is_hypodd = text[0] == '#' && words.size() == 14 && real_in(words[0]).has_value();
  return text[0] == '<' || is_hypodd || text.starts_with("NLLOC") ||
         (text.find_first_of(",;\t|{[") == std::string_view::npos && !lower_case(file.source).ends_with(".csv"));
}

/// Gathers the rows of tables of lags and picks into events.
class ReadingsBuilder {
 public:
  void add(const TableLine& line, std::size_t file) {
    const bool is_lag = line.has_column({"lag_s"}) || (line.has_column({"a"}) && line.has_column({"b"}));
    if (!is_lag && line.has_column({"event", "event_id"}) && !line.has({"event", "event_id"})) {
      ++without_event_;
      return;
    }
    const std::string id = line.has({"event", "event_id"}) ? line.id({"event", "event_id"}) : std::to_string(file + 1);
    const auto [known, is_new] = events_.try_emplace(id, readings_.events.size(), file);
    if (known->second.second != file) line.refuse("an earlier table has that event too");
    if (is_new) readings_.events.push_back({.event = id});
    Observations& event = readings_.events[known->second.first];
    is_lag ? add_lag(line, event) : add_pick(line, event);
  }

  Readings finish(const RunOptions& run) {
    if (without_event_ > 0) notify(run, "warning: left out {} with no event", counted(without_event_, "pick"));
    if (!other_phases_.empty()) {
      notify(run, "left out the picks of {}, since only first arrivals of P and S are used",
             join_some(std::vector(other_phases_.begin(), other_phases_.end())));
    }
    const auto is_code = [](double weight) { return weight == std::floor(weight) && weight <= 4; };
    if (weights_.contains(0) && *weights_.rbegin() > 1 && std::ranges::all_of(weights_, is_code)) {
      fail(ErrorCode::kBadRequest,
           "the weights look like quality codes, of which 0 is the best; give weights from 0 to 1, or error_s");
    }
    for (Observations& event : readings_.events) {
      for (Arrival& arrival : event.arrivals) arrival.weight /= *weights_.rbegin();
    }
    return std::move(readings_);
  }

 private:
  std::size_t number_of(const std::string& name) {
    const auto [known, is_new] = numbers_.try_emplace(name, numbers_.size());
    if (is_new) readings_.sensors.names.push_back(name);
    return known->second;
  }

  bool is_first(const Observations& event, const std::string& a, const std::string& b) {
    return seen_.insert(checksum(encode(event.event) + encode(a) + b)).second;
  }

  void add_lag(const TableLine& line, Observations& event) {
    line.require_column("lag_s");
    if (!is_first(event, line.text({"a"}), line.text({"b"})))
      line.refuse("that pair stands twice in its event, as in a table of all lags, or of joined runs");
    if (!line.has({"lag_s"})) return;
    TimeDifference difference{number_of(line.text({"a"})), number_of(line.text({"b"})), line.real({"lag_s"})};
    if (line.has({"onset_a"})) difference.onset = line.time({"onset_a"});
    event.differences.push_back(difference);
  }

  static double weight_of(const TableLine& line) {
    if (line.has_column({"error_s", "uncertainty_s"}) && !line.has_column({"weight"})) {
      const double error_s = line.real({"error_s", "uncertainty_s"});
      if (error_s <= 0) line.refuse("its error_s must be above 0");
      return 1 / error_s;
    }
    const double weight = line.has({"weight"}) ? line.real({"weight"}) : 1;
    if (weight < 0) line.refuse("its weight must not be below 0");
    return weight;
  }

  void add_pick(const TableLine& line, Observations& event) {
    // A catalogue's event with no picks has a row of its id alone.
    if (line.has({"_has_no_picks"})) return;
    std::string channel = line.text({"sensor", "station"});
    const auto optional = [&](std::string_view name) { return line.has({name}) ? line.text({name}) : ""; };
    if (line.has({"network"}) && channel.find('.') == std::string::npos)
      channel = fmt::format("{}.{}..{}", optional("network"), channel, optional("channel"));
    const std::string phase_name = line.has_column({"phase"}) ? line.text({"phase"}) : "P";
    const std::optional<Phase> phase = phase_named(phase_name);
    if (!phase) return void(other_phases_.insert(phase_name));
    if (!is_first(event, channel + optional("channel"), phase_name))
      line.refuse("that pick stands twice in its event; does each event have an id of its own, in the column event?");
    const bool has_seconds = line.has_column({"time_s", "travel_time_s"});
    if (!has_seconds) line.require_column("time");
    if (!line.has({"time", "time_s", "travel_time_s"})) return;
    const double weight = *weights_.insert(weight_of(line)).first;
    if (weight == 0) return;
    event.counts_from_origin = line.has_column({"travel_time_s"});
    if (!has_seconds && !event.first_arrival) event.first_arrival = line.time({"time"});
    const double time_s = event.counts_from_origin ? line.real({"travel_time_s"})
                          : has_seconds            ? line.real({"time_s"})
                                                   : seconds_of(line.time({"time"}) - *event.first_arrival);
    event.arrivals.push_back({number_of(channel), time_s, *phase, weight, channel});
  }

  Readings readings_;
  /// The index and the file of each event.
  std::map<std::string, std::pair<std::size_t, std::size_t>> events_;
  std::map<std::string, std::size_t> numbers_;
  std::unordered_set<std::uint64_t> seen_;
  std::set<double> weights_;
  std::set<std::string> other_phases_;
  std::uint64_t without_event_ = 0;
};

}  // namespace

std::optional<Phase> phase_named(const std::string& name) {
  const std::string key = lower_case(name);
  const bool is_first = key.size() == 1 || (key.size() == 2 && key.find_first_of("gnb*1", 1) == 1);
  if (!is_first || (key[0] != 'p' && key[0] != 's')) return std::nullopt;
  return key[0] == 'p' ? Phase::kP : Phase::kS;
}

Readings read_readings(const std::vector<std::string>& files, const tables::TableOptions& options, PythonHelper& python,
                       const RunOptions& run) {
  ReadingsBuilder builder;
  for (std::size_t number = 0; number < files.size(); ++number) {
    Table table{files[number], options};
    if (!table.source.ends_with('\n') && lower_case(table.source).ends_with(".sgt")) {
      if (files.size() > 1) fail(ErrorCode::kBadRequest, "{} has its own sensors, and must stand alone", table.source);
      return read_refraction_file(table.source);
    }
    if (is_catalogue(table)) table = {python.call({"picks", table.source})};
    read_table(table, [&](const TableLine& line) { builder.add(line, number); }, TableKind::kArrivals);
  }
  return builder.finish(run);
}

}  // namespace skimdex::seismic
