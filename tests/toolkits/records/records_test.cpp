#include <gtest/gtest.h>

#include <random>

#include "records/event_time.h"
#include "records/field_expression.h"
#include "records/json.h"

namespace skimdex {
namespace {

/// Each record as "NUMBER:BYTES", or "NUMBER!" if it is faulty.
std::vector<std::string> split_in_pieces(std::string_view bytes, std::optional<records::Encoding> encoding,
                                         std::size_t piece) {
  records::Splitter splitter("input", encoding);
  std::vector<records::RawRecord> records;
  for (std::size_t at = 0; at < bytes.size(); at += piece) splitter.feed(bytes.substr(at, piece), records);
  splitter.finish(records);
  std::vector<std::string> shown;
  shown.reserve(records.size());
  for (const records::RawRecord& record : records)
    shown.push_back(std::to_string(record.number) + (record.fault.empty() ? ":" + record.bytes : "!"));
  return shown;
}

void expect_records(std::string_view bytes, std::optional<records::Encoding> encoding,
                    const std::vector<std::string>& records) {
  for (std::size_t piece = 1; piece <= bytes.size(); ++piece)
    ASSERT_EQ(split_in_pieces(bytes, encoding, piece), records) << "in pieces of " << piece;
}

std::string stream_of(const std::vector<std::string>& envelopes) {
  std::string bytes(records::kStreamMagic);
  for (const std::string& envelope : envelopes) records::append_frame(envelope, bytes);
  return bytes;
}

records::EventBatch batch_of_lines(const std::string& lines) {
  records::EventBatch batch;
  batch.records = records::records_of_message("input", lines);
  records::read_records(batch, [](const records::RawRecord& record) { return records::event_from_json(record.bytes); });
  return batch;
}

TEST(Splitting, LinesDoNotDependOnHowBytesArrive) {
  expect_records("\xEF\xBB\xBF{a}\r\n\r\n{b}\r{c}\n  \n{d}", std::nullopt, {"1:{a}", "3:{b}", "4:{c}", "6:{d}"});
}

TEST(Splitting, AStreamCutAnywhereGivesItsWholeEvents) {
  const std::string whole = stream_of({"one", "", "three"});
  const std::vector<std::pair<std::size_t, std::string>> frames{{8, "one"}, {19, ""}, {27, "three"}};
  for (std::size_t size = records::kStreamMagic.size(); size <= whole.size(); ++size) {
    std::vector<std::string> expected;
    for (const auto& [start, envelope] : frames) {
      const bool is_whole = start + records::kFrameHeaderBytes + envelope.size() <= size;
      if (start < size) expected.push_back(std::to_string(start) + (is_whole ? ":" + envelope : "!"));
    }
    expect_records(whole.substr(0, size), std::nullopt, expected);
  }
}

TEST(Splitting, NoFlippedBitOfAStreamGivesAWrongEventOrGoesUnseen) {
  const std::string whole = stream_of({"one", "two", "three"});
  const std::vector<std::string> right = split_in_pieces(whole, records::Encoding::kStream, 5);
  for (std::size_t bit = 8 * records::kStreamMagic.size(); bit < 8 * whole.size(); ++bit) {
    std::string damaged = whole;
    damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ (1 << (bit % 8)));
    std::vector<std::string> records = split_in_pieces(damaged, records::Encoding::kStream, 5);
    EXPECT_GT(std::erase_if(records, [](const std::string& record) { return record.ends_with('!'); }), 0);
    for (const std::string& record : records) EXPECT_EQ(std::ranges::count(right, record), 1);
  }
}

TEST(Records, NoDamagedTextEndsInAnythingButAnEventOrAnError) {
  const std::string json = R"({"time":"2026-03-02T08:05:00.5+01:00","a":[1,2.5,null],"b":{"c":[{"d":"\u00e9"}]}})";
  std::mt19937 random(9);
  int events = 0;
  for (int round = 0; round < 20'000; ++round) {
    std::string text = json;
    for (int edits = 0; edits < 2; ++edits) text[random() % text.size()] = "\",:.-+019e[]{}TZ \xff"[random() % 18];
    try {
      const Event event = records::event_from_json(text);
      ASSERT_EQ(records::to_json(records::event_from_json(records::to_json(event))), records::to_json(event)) << text;
      if (const FieldValue* time = event.find("time")) std::ignore = records::time_in(*time);
      ++events;
    } catch (const Error& error) {
      ASSERT_EQ(error.code(), ErrorCode::kDamaged) << text;
    }
  }
  EXPECT_GT(events, 1000);
}

TEST(Times, AllSpellingsOfOneInstantAgree) {
  // By `date -ud 2026-03-02T08:05:00Z +%s`.
  const records::Nanoseconds instant = 1'772'438'700'000'000'000;
  for (const char* text : {"2026-03-02T08:05:00Z", "2026-03-02 08:05:00", "2026-03-02T09:05+01:00",
                           "2026-03-02T02:35:00.000-0530", "1772438700"})
    EXPECT_EQ(records::time_in(std::string(text)), instant) << text;
  EXPECT_EQ(records::time_in(std::int64_t{1'772'438'700}), instant);
  EXPECT_EQ(records::time_text(records::time_in(1'772'438'700.25)), "2026-03-02T08:05:00.250Z");
  for (const char* text : {"2026-02-30T00:00:00Z", "02/03/2026", "2026-03-02T25:00", "soon"})
    EXPECT_THROW(records::time_in(std::string(text)), Error) << text;
  EXPECT_THROW(records::time_in(std::int64_t{1'772'438'700'000}), Error);
  EXPECT_EQ(records::duration_in("1h30m"), 5'400'000'000'000);
  EXPECT_THROW(records::duration_in("90"), Error);
}

TEST(FieldCuts, EachEventIsJudgedByItsOwnKinds) {
  records::EventBatch batch = batch_of_lines(R"({"x": 9007199254740993}
{"x": 9007199254740992.0}
{"x": "many"}
{"y": 1}
{"x": null}
{"x": [1, 18446744073709551615]}
{"x": []})");
  std::vector<records::EventFault> faults;
  const expr::Positions passed = records::FieldExpression("x > 9007199254740992", records::FieldExpression::Use::kCut)
                                     .passing(batch, batch.live, faults);
  EXPECT_EQ(std::vector(passed.begin(), passed.end()), (std::vector<std::uint32_t>{0, 5}));
  ASSERT_EQ(faults.size(), 1);
  EXPECT_EQ(faults[0].row, 2);
}

TEST(FieldValues, TextsOfMembersLastAsLongAsTheBatch) {
  const std::string name(100, 'n');
  records::EventBatch batch =
      batch_of_lines(R"({"ok":true,"a":{"b":")" + name + R"("},"items":[{"b":")" + name + R"("}]})");
  for (const char* text : {"a.b", "items[0].b", "ok ? a.b : \"other\""}) {
    const records::FieldExpression expression(text, records::FieldExpression::Use::kValue);
    expr::Value kept;
    expression.evaluate(batch, batch.live, batch.faults,
                        [&](const expr::Positions&, expr::Value& value) { kept = std::move(value); });
    EXPECT_EQ(records::field_at(kept, 0), FieldValue(name)) << text;
  }
}

}  // namespace
}  // namespace skimdex
