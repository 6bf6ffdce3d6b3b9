// Sources and processors of a user's own, through the public headers alone.
#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <stdexcept>

#include "skimdex/index.h"
#include "skimdex/pipeline.h"
#include "skimdex/sample.h"

namespace skimdex {
namespace {

std::int64_t number_of(const Event& event) { return std::get<std::int64_t>(*event.find("n")); }

struct Numbers final : Source {
  explicit Numbers(std::int64_t events) : end(events) {}

  void open(const std::vector<std::string>& /*ids*/) override {
    calls += "open ";
    given = 0;
  }
  Step next(Event& event) override {
    if (given == end) return Step::kEnd;
    event.set("n", given++);
    return Step::kEvent;
  }
  void close() override { calls += "close "; }

  std::int64_t end;
  std::int64_t given = 0;
  std::string calls;
};

/// Writes down each call that it gets.
struct Witness final : Processor {
  using Judge = std::function<Verdict(std::int64_t)>;
  Witness(std::string& shared_calls, char own_letter, Judge own_judge)
      : calls(shared_calls), letter(own_letter), judge(std::move(own_judge)) {}

  void start_run() override { calls += {letter, '(', ' '}; }
  Verdict process(Event& event) override {
    calls += letter + std::to_string(number_of(event)) + " ";
    return judge(number_of(event));
  }
  void end_event(const Event& /*event*/, bool has_passed_all) override {
    calls += {letter, has_passed_all ? '+' : '-', ' '};
  }
  void end_run() override { calls += {letter, ')', ' '}; }

  std::string& calls;
  char letter;
  Judge judge;
};

struct Square final : Processor {
  [[nodiscard]] bool is_stateless() const override { return true; }
  Verdict process(Event& event) override {
    event.set("square", number_of(event) * number_of(event));
    return number_of(event) % 3 == 0 ? Verdict::kReject : Verdict::kPass;
  }
};

struct Collector final : Processor {
  Verdict process(Event& event) override {
    squares.push_back(std::get<std::int64_t>(*event.find("square")));
    return Verdict::kPass;
  }
  std::vector<std::int64_t> squares;
};

using enum Processor::Verdict;

RunOptions on_four_threads() {
  RunOptions run;
  run.threads = 4;
  return run;
}

TEST(Pipelines, HooksComeInOrderAndAStopEndsTheRun) {
  std::string calls;
  const auto source = std::make_shared<Numbers>(10'000);
  Pipeline pipeline(source);
  pipeline.add({{"cut", "n != 1"}});
  pipeline.add("a", std::make_shared<Witness>(calls, 'a', [](std::int64_t n) { return n == 2 ? kReject : kPass; }));
  pipeline.add("b", std::make_shared<Witness>(calls, 'b', [](std::int64_t n) { return n == 3 ? kStop : kPass; }));
  for (int again = 0; again < 2; ++again) {
    calls.clear();
    const PipelineReport report = pipeline.run({}, on_four_threads());
    EXPECT_EQ(calls, "a( b( a0 b0 a+ b+ a2 a- a3 b3 a- b- a) b) ");
    EXPECT_EQ(report.stopped_by, "b");
    EXPECT_EQ(report.events, 4);
    std::vector<std::uint64_t> counts;
    for (const ProcessorReport& each : report.processors) counts.insert(counts.end(), {each.seen, each.passed});
    EXPECT_EQ(counts, (std::vector<std::uint64_t>{4, 3, 3, 2, 2, 1}));
  }
  EXPECT_EQ(source->calls, "open close open close ");
}

TEST(Pipelines, StatelessProcessorsKeepTheOrder) {
  const auto collector = std::make_shared<Collector>();
  Pipeline(std::make_shared<Numbers>(50'000))
      .add("square", std::make_shared<Square>())
      .add("collect", collector)
      .run({}, on_four_threads());
  std::vector<std::int64_t> expected;
  for (std::int64_t n = 0; n < 50'000; ++n) {
    if (n % 3 != 0) expected.push_back(n * n);
  }
  EXPECT_EQ(collector->squares, expected);
}

TEST(Pipelines, AnErrorNamesTheProcessorAndTheEventAndNothingComesAfterIt) {
  std::string calls;
  const auto source = std::make_shared<Numbers>(10'000);
  Pipeline pipeline(source);
  pipeline.add("fitter", std::make_shared<Witness>(calls, 'a', [](std::int64_t n) {
                 return n == 700 ? throw std::runtime_error("no convergence") : kPass;
               }));
  try {
    pipeline.run({}, on_four_threads());
    FAIL();
  } catch (const Error& error) {
    EXPECT_STREQ(error.what(), "the processor 'fitter': the source, event 701: no convergence");
  }
  EXPECT_TRUE(calls.ends_with("a699 a+ a700 "));
  EXPECT_EQ(source->calls, "open close ");
}

/// Stands in for a generated protobuf class, and counts the work done on it.
struct Counted {
  static inline int unpackings = 0;
  static inline int packings = 0;
  std::string text;

  // NOLINTBEGIN(readability-identifier-naming): protobuf's names
  static Counted default_instance() { return {}; }
  static std::string GetTypeName() { return "test.Counted"; }
  bool ParseFromString(const std::string& bytes) {
    ++unpackings;
    text = bytes;
    return true;
  }
  [[nodiscard]] std::string SerializeAsString() const {
    ++packings;
    return text;
  }
  // NOLINTEND(readability-identifier-naming)
};

/// Adds a track to odd events, and in every third one also sets a definition that is built on their number.
struct AddTrack final : Processor {
  [[nodiscard]] std::vector<std::string> fields() const override { return {"event", "nCharged"}; }
  Verdict process(Event& event) override {
    const auto number = std::get<std::int64_t>(*event.find("event"));
    event.set("nCharged", std::get<std::int64_t>(*event.find("nCharged")) + number % 2);
    if (number % 3 == 0) event.set("twice", std::int64_t{-1});
    return Verdict::kPass;
  }
};

TEST(Definitions, OfADatasetFollowWhatAProcessorChanges) {
  const std::filesystem::path folder =
      std::filesystem::path(testing::TempDir()) / ("defined-" + std::to_string(::getpid()));
  const RunOptions run{.cache = {.enabled = false}};
  index(folder / "d.skx", sample(folder / "data", {.kind = "dst", .events = 60}, run),
        {.definitions = {"twice=2 * nCharged", "more=twice + 1"}}, run);
  Pipeline pipeline(StepSettings{{"dataset", folder / "d.skx"}});
  pipeline.add("add", std::make_shared<AddTrack>()).add({{"cut", "more == (event % 3 == 0 ? 0 : 2 * nCharged + 1)"}});
  EXPECT_EQ(pipeline.run({}, run).processors[1].passed, 60);
  std::filesystem::remove_all(folder);
}

TEST(Payloads, AreUnpackedOnFirstUseAndPackedOnlyIfChanged) {
  Event event;
  event.payloads.emplace_back("type.googleapis.com/test.Other", "other");
  const Payload& payload = event.payloads.emplace_back("type.googleapis.com/test.Counted", "old");
  EXPECT_EQ(Counted::unpackings, 0);
  EXPECT_EQ(event.payload<Counted>()->text, "old");
  EXPECT_EQ(payload.bytes(), "old");
  EXPECT_EQ(Counted::packings, 0);
  event.changed_payload<Counted>().text = "new";
  EXPECT_EQ(payload.bytes(), "new");
  EXPECT_EQ(Counted::unpackings, 1);
  EXPECT_EQ(Counted::packings, 1);
}

}  // namespace
}  // namespace skimdex
