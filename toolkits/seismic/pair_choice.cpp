#include "seismic/pair_choice.h"

#include <set>

#include "base/text.h"

namespace skimdex::seismic {
namespace {

constexpr std::uint64_t kDefaultNeighbours = 4;
constexpr std::uint64_t kMaxPairs = 10'000'000;

/// Returns the component, which is the last letter of a SEED id, or '\0' for any other name.
char component_of(const std::string& sensor) { return station_of(sensor) == sensor ? '\0' : sensor.back(); }

std::uint32_t trace_named(const std::string& name, const std::vector<std::string>& names) {
  if (const auto found = std::ranges::find(names, name); found != names.end()) return found - names.begin();
  const auto fits = [&](const std::string& own) { return is_named(own, name); };
  if (std::ranges::count_if(names, fits) == 1) return std::ranges::find_if(names, fits) - names.begin();
  fail(ErrorCode::kBadRequest, "a pair names {}, and the traces are {}", name, join_some(names));
}

}  // namespace

PairChoice PairChoice::of(pipeline::StepReader& settings, const std::string& key) {
  PairChoice choice{settings.list("pair"), settings.number("neighbours").value_or(0)};
  if (choice.listed.size() % 2 != 0) fail(ErrorCode::kBadRequest, "a pair is two names, as A,B");
  const std::string pairs = settings.text(key);
  if (pairs == "neighbours") {
    if (choice.neighbours == 0) choice.neighbours = kDefaultNeighbours;
  } else if (!pairs.empty() && pairs != "all") {
    read_table(table_setting(settings, key), [&](const TableLine& line) {
      choice.listed.insert(choice.listed.end(), {line.text({"a"}), line.text({"b"})});
    });
  }
  if (choice.neighbours > 0 && !choice.listed.empty())
    fail(ErrorCode::kBadRequest, "pairs are either listed or neighbours");
  return choice;
}

std::vector<TracePair> PairChoice::among(const std::vector<Trace>& traces,
                                         const std::vector<Position>& positions) const {
  const std::uint64_t count = traces.size();
  std::vector<std::string> names;
  std::ranges::transform(traces, std::back_inserter(names), &Trace::sensor);
  if (count < 2)
    fail(ErrorCode::kBadRequest, "too few sensors: a pair needs two, and there is {}",
         count == 0 ? "none" : "only " + names[0]);
  std::vector<TracePair> pairs;
  for (std::size_t i = 0; i < listed.size(); i += 2)
    pairs.push_back({trace_named(listed[i], names), trace_named(listed[i + 1], names)});
  if (!listed.empty()) return pairs;
  const std::uint64_t reach = std::min(neighbours == 0 ? count : neighbours, count - 1);
  if (count * reach / 2 > kMaxPairs) fail(ErrorCode::kBadRequest, "{} traces give over {} pairs", count, kMaxPairs);
  if (neighbours == 0 || positions.empty()) {
    for (std::uint32_t a = 0; a < count; ++a) {
      for (std::uint32_t b = a + 1; b < std::min(count, a + 1 + reach); ++b) pairs.push_back({a, b});
    }
    return pairs;
  }
  std::set<std::pair<std::uint32_t, std::uint32_t>> near;
  std::string components(count, '\0');
  std::ranges::transform(names, components.begin(), component_of);
  const auto place_of = [&](std::uint32_t i) { return std::array{positions[i].x, positions[i].y, positions[i].z}; };
  for (std::uint32_t a = 0; a < count; ++a) {
    // A station's components share one position, and the component that matches that of `a` is preferred.
    std::vector<std::tuple<double, bool, std::uint32_t>> others;
    others.reserve(count);
    for (std::uint32_t b = 0; b < count; ++b)
      others.emplace_back(distance(positions[a], positions[b]), components[a] != components[b], b);
    std::ranges::sort(others);
    std::set places{place_of(a)};
    for (const auto& [metres, is_other_component, b] : others) {
      if (places.size() > reach) break;
      if (places.insert(place_of(b)).second) near.insert(std::minmax(a, b));
    }
  }
  for (const auto& [a, b] : near) pairs.push_back({a, b});
  return pairs;
}

}  // namespace skimdex::seismic
