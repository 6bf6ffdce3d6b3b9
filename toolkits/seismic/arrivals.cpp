#include "seismic/arrivals.h"

#include <Eigen/Cholesky>
#include <map>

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
  for (const auto& [sensor, index] : places) arrivals.push_back({sensor, times[index]});
  std::map<Eigen::Index, records::Nanoseconds> by_sensor;
  for (const auto& [a, b, difference] : rows) {
    if (difference->onset) by_sensor[a] = *difference->onset - nanoseconds_of(times[a]);
  }
  std::vector<records::Nanoseconds> firsts;
  firsts.reserve(by_sensor.size());
  for (const auto& [index, time] : by_sensor) firsts.push_back(time);
  std::ranges::sort(firsts);
  if (!firsts.empty()) first_arrival = firsts[firsts.size() / 2];
}

}  // namespace skimdex::seismic
