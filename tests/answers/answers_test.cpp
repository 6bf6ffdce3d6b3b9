#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "answers/answers.h"
#include "base/ranges.h"
#include "client/wire.h"
#include "dataset/access.h"
#include "skim/journal.h"
#include "support/test_data.h"

namespace skimdex::test {
namespace {

using Records = std::vector<std::string>;

Records parsed(std::string_view bytes, std::size_t piece_size) {
  Records records;
  client::RecordParser parser(1 << 20);
  for (std::size_t at = 0; at < bytes.size(); at += piece_size)
    parser.add(bytes.substr(at, piece_size),
               [&](client::RecordKind, std::string_view payload) { records.emplace_back(payload); });
  return records;
}

TEST(Wire, RecordsComeWholeInAnyPiecesAndNoFlippedBitPasses) {
  const Records sent{"short", "", std::string(5000, 'a')};
  std::string bytes;
  for (const std::string& payload : sent) bytes += client::encode_wire_record(client::RecordKind::kData, payload);
  EXPECT_LT(bytes.size(), 200);
  for (const std::size_t piece_size : {1, 7, 1000}) EXPECT_EQ(parsed(bytes, piece_size), sent);
  for (std::size_t bit = 0; bit < 8 * bytes.size(); ++bit) {
    std::string damaged = bytes;
    damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ (1 << bit % 8));
    EXPECT_SAYS(error_of([&] { parsed(damaged, 50); }), "damaged on the way");
  }
}

TEST_F(WithStore, AJournalCutAnywhereKeepsTheChunksThatAreWhole) {
  const std::string path = folder.path() / "journal";
  const std::string scratch = folder.path() / "scratch";
  std::vector<std::uint64_t> ends;
  {
    skim::Journal journal(path, scratch);
    for (std::uint64_t i = 0; i < 3; ++i) {
      const Slice slice = journal.add("key", std::nullopt, {{10 * i, 10 * i + 10}}, std::to_string(i)).slice;
      ends.push_back(slice.offset + slice.size);
    }
    EXPECT_EQ(skim::Journal(path, scratch).add("key", std::nullopt, {{0, 1}}, "other").slice.path, scratch);
  }
  for (std::uint64_t size = ends.back(); size > 0 && std::filesystem::exists(path); --size) {
    std::filesystem::resize_file(path, std::min(size, std::filesystem::file_size(path)));
    const skim::Journal journal(path, scratch);
    const auto whole = static_cast<std::uint64_t>(std::ranges::upper_bound(ends, size) - ends.begin());
    std::vector<cache::Frame> frames;
    EXPECT_EQ(journal.find("key", cache::BranchNumbers{1}, {{0, 40}}, frames), (EntryRanges{{0, 40}}));
    EXPECT_EQ(journal.find("key", std::nullopt, {{0, 40}}, frames), (EntryRanges{{10 * whole, 40}}));
    for (const cache::Frame& frame : frames) EXPECT_EQ(frame.slice.read(), std::to_string(frame.entries[0].begin / 10));
  }
  EXPECT_FALSE(std::filesystem::exists(path));
}

class Calls : public WithStore {
 protected:
  static constexpr int kEvents = 300;

  Dataset make_dataset() {
    std::vector<std::int32_t> numbers(kEvents);
    std::iota(numbers.begin(), numbers.end(), 0);
    std::vector<std::vector<float>> arrays;
    std::vector<std::string> texts;
    for (const std::int32_t number : numbers) {
      arrays.emplace_back(number % 4, static_cast<float>(number));
      texts.push_back(std::to_string(number % 7));
    }
    std::vector<Table> tables(2);
    for (Table& table : tables) table.scalar("event", Type::kInt32, numbers).array("pt", Type::kFloat, arrays);
    tables[1].text("word", texts);
    add_tables(store, tables, {.tree = "Events", .tags = {"*"}, .ids = {"event"}});
    return Dataset::open(folder.path());
  }

  Records answered(const execute::Call& call) {
    Records records;
    answers::answer(dataset::opened(dataset), 1, call,
                    [&](std::string_view record, bool) { records.emplace_back(record); }, {.cache = {false}});
    return records;
  }

  Dataset dataset = make_dataset();
};

RowVisitor adding_to(Records& lines) {
  return [&lines](const Rows& rows) {
    for (std::size_t row = 0; row < rows.size(); ++row) {
      std::string& line = lines.emplace_back();
      for (std::size_t column = 0; column < rows.columns().size(); ++column) {
        line += encode(rows.length(row, column));
        for (std::size_t element = 0; element < 4; ++element) {
          const Cell cell = rows.at(row, column, element);
          line += std::visit(
              []<typename T>(T value) -> std::string {
                if constexpr (std::is_same_v<T, std::monostate>)
                  return "none,";
                else
                  return fmt::format("{},", value);
              },
              cell);
        }
      }
    }
  };
}

TEST_F(Calls, RowsGoOnFromAnyRow) {
  const std::vector<std::string> columns{"file", "pt", "pt[1]", "word", "event > 9"};
  execute::PlanCall call{{.cut = "event % 3 != 0", .listing = execute::Listing{.columns = columns}}};
  Records expected;
  dataset.select(call.plan.cut, columns, adding_to(expected));
  ASSERT_EQ(expected.size(), 400);
  for (const std::size_t had : {0, 1, 199, 200, 201, 399, 400}) {
    call.events_received = had;
    Records lines(expected.begin(), expected.begin() + static_cast<std::ptrdiff_t>(had));
    for (const std::string& bytes : answered(call)) {
      auto record = decode<execute::PlanCall::Record>(bytes);
      execute::BatchDecoder decoder(*dataset::opened(dataset).snapshot, false);
      for (execute::EncodedBatch& batch : record.batches)
        decoder.decode(record.names, batch, [&](Rows::Data& rows) { adding_to(lines)(Rows(rows)); });
    }
    EXPECT_EQ(lines, expected) << had;
  }
}

TEST_F(Calls, FillSeveralSinksAndAListingAsEachWouldAlone) {
  const Cut cut("event % 3 != 0");
  const aggregate::CutFlowSink flow{{"event > 9", "Sum$(pt) > 100"}, "twice"};
  const aggregate::OverlapSink overlap{{"event > 9", "event < 200"}};
  const aggregate::HistogramSink histogram{"pt", "", aggregate::Binning({3, {0, 150}})};
  const execute::Plan plan{
      cut, {}, {flow, aggregate::CountSink(), histogram, overlap}, execute::Listing(), {{{"twice", "2 * event"}}}};
  const auto record = decode<execute::PlanCall::Record>(answered(execute::PlanCall{plan}).back());
  const std::vector<aggregate::SinkState>& states = record.result.value().states.at(0);

  EXPECT_EQ(record.result->listed, 400);
  EXPECT_EQ(std::get<aggregate::CountSink::State>(states[1]).events, 400);
  const CutFlow alone = dataset.cutflow(flow.steps, "2 * event", cut);
  EXPECT_EQ(flow.result(std::get<1>(states[0])).passed[1].weight, alone.passed[1].weight);
  EXPECT_LT(alone.passed[1].weight, alone.passed[0].weight);
  EXPECT_EQ(histogram.result(std::get<aggregate::HistogramSink::State>(states[2])).bins[2].entries,
            dataset.histogram("pt", cut, {3, {0, 150}}).bins[2].entries);
  // In each of the two files, 127 of the numbers from 10 to 199 are no multiple of 3.
  EXPECT_EQ(overlap.result(std::get<2>(states[3])).both[0][1].entries, 2 * 127);
}

TEST_F(Calls, ThatAreMangledGetAnAnswerOrAnError) {
  Cut cut("event > 3 && pt > 1");
  cut.shard = {1, 3};
  const std::vector<execute::Call> calls{
      execute::ObjectCall{"pages/0000000000000001", {5, 90}},
      execute::VerifyCall{{0, 1}},
      execute::PlanCall{
          {cut,
           {},
           {aggregate::CountSink(), aggregate::CutFlowSink{{"event > 9"}, "event"}, aggregate::SumSink{"pt"}}}},
      execute::PlanCall{
          {cut, {}, {aggregate::HistogramSink{"pt", "w", aggregate::Binning({3, {0, 50}})}}, {}, {{{"w", "event"}}}}},
      execute::PlanCall{
          {.listing = execute::Listing{execute::Listing::Events::kWithIds, {{"pt"}}, {}, false, {"7", "9-20"}}}, 2},
      execute::PlanCall{{.listing = execute::Listing{.events = execute::Listing::Events::kGiven,
                                                     .columns = {{"pt"}},
                                                     .given = {{1, 0, encode_ranges({{3, 9}})}}}}},
      execute::PlanCall{{.cut = cut, .listing = execute::Listing()}, 5},
      execute::StubCall{{{{1, 1}, {"Events"}}}},
      execute::BlockCall{1, {{0, 1}}},
      execute::EventCall{{{{1, 0}, "Events", cache::BranchNumbers{0, 1}, encode_ranges({{3, 9}, {20, 21}})}}}};
  std::mt19937 random(7);
  int answers = 0;
  int errors = 0;
  for (std::size_t round = 0; round < 4000; ++round) {
    std::string bytes = encode(calls[round % calls.size()]);
    const std::size_t at = 1 + random() % (bytes.size() - 1);
    // Some become the largest varint.
    bytes.replace(at, 1,
                  round % 3 == 0 ? encode(UINT64_MAX)
                                 : std::string(1, static_cast<char>(random() % 3 == 0 ? random() : random() % 4)));
    ++(error_of([&] { answered(decode<execute::Call>(bytes)); }) == "no error" ? answers : errors);
  }
  EXPECT_GT(answers, 100);
  EXPECT_GT(errors, 100);
}

}  // namespace
}  // namespace skimdex::test
