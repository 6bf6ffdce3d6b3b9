#include <fmt/format.h>
#include <gtest/gtest.h>

#include <random>

#include "records/json.h"
#include "rules/engine.h"

namespace skimdex {
namespace {

struct Reading {
  int time = 0;
  char type = 'a';
  int key = 0;
  int x = 0;
};

/// A rule and its meaning, worked out from the whole history of one key, and with no state.
struct DrawnRule {
  std::string link;
  int bound = 0;
  int cooldown = 0;
  int holds_for = 0;
  int count = 1;
  int within = 0;

  [[nodiscard]] bool passes(const Reading& reading) const {
    return link == "<" ? reading.x < bound : link == ">=" ? reading.x >= bound : (reading.x == bound) == (link == "==");
  }

  /// For the last of `history`. `fired` holds the places of earlier firings.
  [[nodiscard]] bool fires(const std::vector<Reading>& history, const std::vector<int>& fired) const {
    const int last = static_cast<int>(history.size()) - 1;
    const int now = history.back().time;
    const int previous = fired.empty() ? -1 : fired.back();
    if (!passes(history.back()) || (previous >= 0 && now - history[previous].time < cooldown)) return false;
    int start = last;
    while (start > 0 && passes(history[start - 1])) --start;
    if (holds_for > 0) return now - history[start].time >= holds_for && (cooldown > 0 || previous < start);
    const auto counts = [&](const Reading& each) { return passes(each) && (within == 0 || now - each.time <= within); };
    return std::count_if(history.begin() + previous + 1, history.end(), counts) >= count;
  }

  [[nodiscard]] std::string yaml(std::size_t number) const {
    std::string text =
        fmt::format("- {{name: r{}, on: a, per: key, if: x {} {}, do: [log: '{{n}}']", number, link, bound);
    for (const auto& [name, seconds] : {std::pair("cooldown", cooldown), {"for", holds_for}, {"within", within}})
      text += seconds > 0 ? fmt::format(", {}: {}s", name, seconds) : "";
    return text + (count > 1 ? fmt::format(", count: {}}}\n", count) : "}\n");
  }
};

/// Gives firings as "RULE MESSAGE". With `restarts`, each batch meets a new engine that has only what was stored.
std::vector<std::string> firings_of(const std::string& yaml, const std::vector<std::string>& lines,
                                    std::size_t batch_size, bool restarts = false) {
  const std::vector<rules::Rule> rules = rules::read_rules("rules:\n" + yaml, {"test"});
  std::optional<rules::RuleEngine> engine;
  std::map<std::pair<std::string, std::string>, std::string> stored;
  std::vector<std::string> firings;
  for (std::size_t first = 0; first < lines.size(); first += batch_size) {
    if (!engine || restarts) {
      engine.emplace(rules, rules::RuleEngine::Clock::kEventTime, "").keep_changes();
      for (const auto& [name, state] : stored)
        EXPECT_TRUE(state.empty() || engine->restore({name.first, name.second, state}));
    }
    records::EventBatch batch;
    for (std::size_t i = first; i < std::min(first + batch_size, lines.size()); ++i)
      batch.events.push_back(records::event_from_json(lines[i]));
    batch.reset_rows(batch.events.size());
    engine->process(batch, [&](const rules::Firing& firing) { firings.push_back(firing.rule + " " + firing.message); });
    EXPECT_TRUE(batch.faults.empty());
    for (const rules::RuleEngine::StateEntry& change : engine->take_changes())
      stored[{change.rule, change.key}] = change.state;
  }
  return firings;
}

TEST(Rules, FireAsTheirHistorySaysHoweverEventsAreBatchedOrStored) {
  std::mt19937 random(GTEST_FLAG_GET(random_seed));
  const auto below = [&](int end) { return static_cast<int>(random() % end); };
  std::vector<DrawnRule> rules(60);
  std::string yaml;
  for (std::size_t number = 0; number < rules.size(); ++number) {
    DrawnRule& rule = rules[number] = {std::array{"<", ">=", "==", "!="}[below(4)], below(10), below(2) * below(40)};
    if (number % 3 == 1) rule.holds_for = 1 + below(20);
    if (number % 3 == 2) std::tie(rule.count, rule.within) = std::pair(2 + below(3), below(2) * below(30));
    yaml += rule.yaml(number);
  }
  std::vector<std::string> lines;
  std::vector<std::string> expected;
  std::map<int, std::vector<Reading>> histories;
  std::map<std::pair<std::size_t, int>, std::vector<int>> fired;
  for (int n = 0, time = 0; n < 600; ++n) {
    const Reading reading{time += below(4), "aaab"[below(4)], below(3), below(10)};
    lines.push_back(fmt::format(R"({{"n":{},"time":{},"type":"{}","key":{},"x":{}{}}})", n, reading.time, reading.type,
                                reading.key, reading.x, below(2) == 0 ? ".0" : ""));
    if (reading.type != 'a') continue;
    std::vector<Reading>& history = histories[reading.key];
    history.push_back(reading);
    for (std::size_t number = 0; number < rules.size(); ++number) {
      if (!rules[number].fires(history, fired[{number, reading.key}])) continue;
      fired[{number, reading.key}].push_back(static_cast<int>(history.size()) - 1);
      expected.push_back(fmt::format("r{} {}", number, n));
    }
  }
  ASSERT_GT(expected.size(), 1000);
  EXPECT_EQ(firings_of(yaml, lines, 1), expected);
  EXPECT_EQ(firings_of(yaml, lines, 600), expected);
  EXPECT_EQ(firings_of(yaml, lines, 17, true), expected);
}

TEST(Rules, ALateEventIsJudgedByItsOwnTime) {
  const std::vector<std::string> lines{R"({"time":10,"type":"lost"})", R"({"time":5,"type":"use"})",
                                       R"({"time":20,"type":"found"})", R"({"time":15,"type":"use"})",
                                       R"({"time":25,"type":"use"})"};
  EXPECT_EQ(firings_of("- {name: r, on: use, after: lost, until: found, do: [log: '{time}']}", lines, 2, true),
            std::vector<std::string>{"r 15"});
}

/// For events given as (time, x).
std::vector<std::string> firings_for(const std::string& keys, const std::vector<std::pair<int, int>>& events) {
  std::vector<std::string> lines;
  lines.reserve(events.size());
  for (const auto& [time, x] : events) lines.push_back(fmt::format(R"({{"time":{},"x":{}}})", time, x));
  return firings_of("- {name: r, if: x > 0, do: [log: '{x}'], " + keys + "}", lines, 1, true);
}

TEST(Rules, ALateEventUndoesNoFailure) {
  using Firings = std::vector<std::string>;
  EXPECT_EQ(firings_for("for: 10s", {{100, 0}, {20, 1}, {101, 2}, {110, 3}, {111, 4}}), Firings{"r 4"});
  EXPECT_EQ(firings_for("every: 10s", {{100, 1}, {105, 0}, {95, 2}, {112, 3}, {111, 4}, {121, 0}}), Firings{"r 3"});
}

TEST(Rules, AStrayTimeSilencesNoRule) {
  using Firings = std::vector<std::string>;
  EXPECT_EQ(firings_for("count: 3, within: 10s", {{5000, 1}, {101, 2}, {103, 3}, {102, 4}}), Firings{"r 4"});
  EXPECT_EQ(firings_for("cooldown: 10s", {{100, 1}, {5000, 2}, {105, 3}, {110, 4}, {111, 5}}),
            (Firings{"r 1", "r 2", "r 4"}));
  EXPECT_EQ(firings_for("for: 10s", {{5000, 0}, {100, 1}, {110, 2}}), Firings{"r 2"});
  EXPECT_EQ(firings_of("- {name: r, every: 10s, do: [log: '{time}']}", {R"({"time":7})", "{}", R"({"time":11})"}, 1),
            Firings{"r 1970-01-01T00:00:10Z"});
}

TEST(Rules, PeriodsFallOnMultiplesAndOutlastARestart) {
  const std::vector<std::string> lines{R"({"time":7})", R"({"time":9})", R"({"time":10})", R"({"time":31})"};
  EXPECT_EQ(
      firings_of("- {name: r, every: 10s, do: [log: '{time} {count}']}", lines, 1, true),
      (std::vector<std::string>{"r 1970-01-01T00:00:10Z 2", "r 1970-01-01T00:00:20Z 1", "r 1970-01-01T00:00:30Z 0"}));
}

}  // namespace
}  // namespace skimdex
