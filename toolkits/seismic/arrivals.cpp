#include "seismic/arrivals.h"

#include <Eigen/Cholesky>
#include <unordered_set>

#include "base/checksum.h"
#include "seismic/robust.h"
#include "seismic/traces.h"

namespace skimdex::seismic {
namespace {

/// Finds the largest group of sensors that pairs connect, and maps each of its sensors to an index within it.
std::map<std::size_t, Eigen::Index> largest_group(const std::vector<TimeDifference>& differences) {
  std::map<std::size_t, std::size_t> parents;
  const auto root_of = [&](std::size_t sensor) {
    parents.try_emplace(sensor, sensor);
    while (parents[sensor] != sensor) sensor = parents[sensor] = parents[parents[sensor]];
    return sensor;
  };
  for (const TimeDifference& each : differences) {
    const std::size_t root = root_of(each.a);
    parents[root_of(each.b)] = root;
  }
  std::map<std::size_t, std::map<std::size_t, Eigen::Index>> groups;
  for (const auto& [sensor, parent] : parents) {
    auto& group = groups[root_of(sensor)];
    group.emplace(sensor, group.size());
  }
  return std::ranges::max_element(groups, {}, [](const auto& group) { return group.second.size(); })->second;
}

}  // namespace

void Observations::find_arrivals() {
  if (differences.empty()) return;
  const std::map<std::size_t, Eigen::Index> places = largest_group(differences);
  std::vector<std::tuple<Eigen::Index, Eigen::Index, const TimeDifference*>> rows;
  for (const TimeDifference& each : differences) {
    if (places.contains(each.a)) rows.emplace_back(places.at(each.a), places.at(each.b), &each);
  }
  const Eigen::Index count = std::ssize(places);
  Eigen::VectorXd times;
  Eigen::VectorXd residuals(std::ssize(rows));
  const auto fit = [&](const Eigen::VectorXd& weights) {
    Eigen::MatrixXd normal = Eigen::MatrixXd::Zero(count, count);
    Eigen::VectorXd sums = Eigen::VectorXd::Zero(count);
    normal(0, 0) = 1;
    for (Eigen::Index i = 0; const auto& [a, b, difference] : rows) {
      // An outlier keeps a tiny weight, so that no sensor becomes disconnected.
      const double weight = std::max(weights[i++], 1e-9);
      normal(a, a) += weight;
      normal(b, b) += weight;
      normal(a, b) -= weight;
      normal(b, a) -= weight;
      sums[a] -= weight * difference->lag_s;
      sums[b] += weight * difference->lag_s;
    }
    times = normal.ldlt().solve(sums);
    for (Eigen::Index i = 0; const auto& [a, b, difference] : rows)
      residuals[i++] = difference->lag_s - times[b] + times[a];
  };
  fit(Eigen::VectorXd::Ones(residuals.size()));
  for (int round = 0; round < kL1Iterations; ++round) fit(l1_weights(residuals));
  fit(inlier_weights(residuals, count - 1));
  times.array() -= times.minCoeff();
  for (const auto& [sensor, place] : places) arrivals.push_back({sensor, times[place]});
  std::map<Eigen::Index, records::Nanoseconds> by_sensor;
  for (const auto& [a, b, difference] : rows) {
    if (difference->onset) by_sensor[a] = *difference->onset - nanoseconds_of(times[a]);
  }
  std::vector<records::Nanoseconds> firsts;
  firsts.reserve(by_sensor.size());
  for (const auto& [place, time] : by_sensor) firsts.push_back(time);
  std::ranges::sort(firsts);
  if (!firsts.empty()) first_arrival = firsts[firsts.size() / 2];
}

std::vector<Observations> read_observations(const std::vector<std::string>& tables, const tables::TableOptions& options,
                                            const Sensors& sensors) {
  std::map<std::int64_t, Observations> events;
  std::map<std::string, std::size_t> numbers;
  const auto number_of = [&](const std::string& name) {
    return numbers.contains(name) ? numbers[name] : numbers[name] = sensors.number_of(name);
  };
  std::map<std::int64_t, const std::string*> table_of_event;
  std::unordered_set<std::uint64_t> pairs;
  for (const std::string& table : tables) {
    read_table(
        {table, options},
        [&](const TableLine& line) {
          line.require_column("lag_s");
          const std::int64_t event = line.has({"event"}) ? line.integer({"event"}) : &table - tables.data() + 1;
          if (table_of_event.try_emplace(event, &table).first->second != &table)
            line.refuse("an earlier table has that event too");
          events[event].event = event;
          if (!pairs.insert(checksum(encode(event) + encode(line.text({"a"})) + line.text({"b"}))).second)
            line.refuse("that pair stands twice in its event, as in a table of all lags, or of joined runs");
          if (!line.has({"lag_s"})) return;
          TimeDifference difference{number_of(line.text({"a"})), number_of(line.text({"b"})), line.real({"lag_s"})};
          if (line.has({"onset_a"})) difference.onset = line.time({"onset_a"});
          if (difference.a != difference.b) events[event].differences.push_back(difference);
        },
        TableKind::kResults);
  }
  std::vector<Observations> all;
  all.reserve(events.size());
  for (auto& [event, observations] : events) all.push_back(std::move(observations));
  return all;
}

}  // namespace skimdex::seismic
