// Random events, and random cuts that carry their own meaning, one event at a time. Nothing here uses src/expr.
#pragma once

#include <random>

#include "support/test_data.h"

namespace skimdex::test {

/// Holds every integer and every double exactly. Nothing is a missing value.
using Number = std::optional<long double>;

struct Event {
  /// By place in the list of scalars, or of arrays. An array that the file lacks is nothing.
  std::vector<Number> scalars;
  std::optional<std::vector<std::array<long double, 3>>> particles;
  std::string kind;
};

struct RandomFile {
  std::vector<Event> events;
  Table table;
};

/// An `old` file lacks some columns.
RandomFile random_file(std::mt19937_64& random, std::size_t events, int run, bool old);

struct Formula {
  std::string text;
  /// `element` picks the particle, in a formula on particles.
  std::function<Number(const Event& event, std::size_t element)> value;
  bool is_integer = true;
};

/// Draws its thresholds from `events`.
Formula random_cut(std::mt19937_64& random, const std::vector<Event>& events);

}  // namespace skimdex::test
