#include <gtest/gtest.h>

#include <random>

#include "base/external_sort.h"
#include "support/read_table.h"

namespace skimdex::test {
namespace {

void expect_table(std::string_view bytes, tables::TableFormat form, const std::vector<std::string>& records,
                  const tables::TableOptions& options = {}) {
  for (std::size_t piece = 1; piece <= bytes.size(); ++piece)
    ASSERT_EQ(read_table(bytes, form, piece, options), records) << "in pieces of " << piece;
}

TEST(Tables, AnUnpairedQuoteCostsOneRow) {
  expect_table("a,b\n1,\"two\nlines\"\n2,\"open\n3,x\n", tables::TableFormat::kCsv,
               {R"(2:{"a":1,"b":"two\u000alines"})", "4!", R"(5:{"a":3,"b":"x"})"});
}

TEST(Tables, CellsKeepTheirDigits) {
  expect_table(
      "a;b;c;d;e;f;g\n"
      R"(007;18446744073709551615;1e3;;TRUE;"x;""y""";99999999999999999999)",
      tables::TableFormat::kCsv,
      {R"(2:{"a":"007","b":18446744073709551615,"c":1000.0,"d":null,"e":true,"f":"x;\"y\"",)"
       R"("g":"99999999999999999999"})"});
}

TEST(Tables, AColumnHasOneType) {
  expect_table("a,b,c\n1,12,2\n2.5,x7,N/A\n", tables::TableFormat::kCsv,
               {R"(2:{"a":1.0,"b":"12","c":2})", R"(3:{"a":2.5,"b":"x7","c":null})"});
}

TEST(Tables, TitlesAreNoRecordsAndATotalIsAFault) {
  const std::string table = "Payments, March\nExported:;2026-03-04\n\nn;x;y\n1;1.250,5;a\nTotal;1.250,5;\n";
  const std::string row = R"(5:{"n":1,"x":1250.5,"y":"a"})";
  expect_table(table, tables::TableFormat::kCsv, {row, "6!"});
  expect_table(table, tables::TableFormat::kCsv, {row}, {.total_row = tables::TableOptions::TotalRow::kSkip});
}

TEST(Tables, ANarrowHeaderIsNoTitle) {
  expect_table("name\nBob\nSmith, John\nAl\nEve\n", tables::TableFormat::kCsv,
               {R"(2:{"name":"Bob"})", "3!", R"(4:{"name":"Al"})", R"(5:{"name":"Eve"})"});
  expect_table("a,b\nx,y,z\nu,v,w\nr,s,t\n", tables::TableFormat::kCsv, {"2!", "3!", "4!"});
}

TEST(Tables, JsonIsCutAlikeWhereverItsPiecesEnd) {
  expect_table("\xEF\xBB\xBF[\n {\"a\": \"]}\\\"\"},\n 7, {\"a\":\n[1]}]\n", tables::TableFormat::kJson,
               {R"(2:{"a":"]}\""})", "3!", R"(3:{"a":[1]})"});
  expect_table("{\n  \"a\": {\"b\": 1}\n}\n{\n  \"a\": 2\n}", tables::TableFormat::kJson,
               {R"(1:{"a":{"b":1}})", R"(4:{"a":2})"});
  expect_table("[{\"a\": 1},\n{\"a\": 2}", tables::TableFormat::kJson, {R"(1:{"a":1})", R"(2:{"a":2})", "2!"});
  expect_table("{\"a\": {\"b\": 1}\n{\"a\": 2}\n", tables::TableFormat::kJson, {"1!", R"(2:{"a":2})"});
}

TEST(Tables, ACharacterMaySpanTwoPieces) {
  expect_table("a\n\xCA\xB3\xCC\xC3\n", tables::TableFormat::kCsv, {R"(2:{"a":"食堂"})"}, {.encoding = "GBK"});
}

TEST(Tables, NoDamagedTableEndsInAnythingButEventsOrAnError) {
  const std::string whole = "Title\ntime;a;b\n14/03/2026 8:05;-1,5e3;\"x \"\"y\"\"; z\"\n03/04/2026;+7;1.000\n";
  std::mt19937 random(9);
  int tables = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string text = whole;
    for (int edits = 0; edits < 2; ++edits) text[random() % text.size()] = "\",;:./-+019eT \n\xff"[random() % 16];
    try {
      const std::vector<std::string> records = read_table(text, tables::TableFormat::kCsv, text.size());
      ASSERT_EQ(read_table(text, tables::TableFormat::kCsv, 3), records) << text;
      ++tables;
    } catch (const Error& error) {
      ASSERT_EQ(error.code(), ErrorCode::kBadRequest) << text;
    }
  }
  EXPECT_GT(tables, 1000);
}

TEST(ExternalSort, GivesWhatSortingInMemoryDoes) {
  std::mt19937 random(4);
  for (const std::size_t memory_bytes : {100'000, 10'000'000}) {
    ExternalSort sorter(memory_bytes);
    std::vector<std::string> records(20'000);
    for (std::string& record : records) {
      record.resize(random() % 30);
      for (char& byte : record) byte = static_cast<char>(random() % 3 * 120);
      sorter.add(record);
    }
    std::ranges::sort(records);
    std::vector<std::string> given;
    sorter.drain([&](std::string_view record) { given.emplace_back(record); });
    EXPECT_EQ(given, records);
  }
}

}  // namespace
}  // namespace skimdex::test
