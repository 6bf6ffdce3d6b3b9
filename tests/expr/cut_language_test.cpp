#include <fmt/ranges.h>

#include <cmath>

#include "expr/binder.h"
#include "support/test_data.h"

namespace skimdex::test {
namespace {

/// Events 0 to 3 are in a file with all columns, and event 4 in one with few.
class CutLanguage : public WithStore {
 protected:
  CutLanguage() {
    std::array<Table, 2> tables;
    tables[0]
        .scalar<std::int32_t>("n", Type::kInt32, {0, 1, 2, 3})
        .scalar<std::uint64_t>("big", Type::kUInt64, {0, 9007199254740992, 9007199254740993, UINT64_MAX})
        .scalar<std::int64_t>("low", Type::kInt64, {INT64_MIN, -1, 0, 7})
        .scalar<std::int8_t>("tiny", Type::kInt8, {-128, 0, 65, 127})
        .scalar<float>("x", Type::kFloat, {-4, NAN, 2.4F, -0.0F})
        .scalar<std::uint8_t>("flag", Type::kBool, {0, 1, 0, 1})
        .scalar<double>("Info.met", Type::kDouble, {10, 20, 30, 40})
        .scalar<std::int32_t>("a.twice", Type::kInt32, {1, 1, 1, 1})
        .scalar<std::int32_t>("b.twice", Type::kInt32, {2, 2, 2, 2})
        .scalar<std::int32_t>("odd name-1", Type::kInt32, {5, 6, 7, 8})
        .array<float>("pt", Type::kFloat, {{}, {30}, {10, 50}, {25, NAN, 5}})
        .array<float>("eta", Type::kFloat, {{}, {2}, {0.5, 3}, {0.1F, 0, -0.2F}})
        .array<std::int32_t>("jet", Type::kInt32, {{7}, {}, {1, 2, 9}, {4}})
        .text("kind", {"ee", "mm", "", "e\"e"});
    tables[1].scalar<std::uint8_t>("n", Type::kUInt8, {200});
    const tag_index::Settings settings{
        .tags = {"*"}, .definitions = {{"lead", "pt[0]"}, {"hard", "pt > 20"}, {"twofold", "2 * lead"}}};
    snapshot.emplace(store, add_tables(store, tables, settings));
  }

  /// The events that pass, as digits.
  std::string passing(const std::string& cut) {
    std::string digits;
    const RunOptions run{.on_notice = [this](std::string_view notice) { notices += notice; }};
    for (const auto& [file, entry] : matches(*snapshot, cut, run)) digits += std::to_string(4 * file + entry);
    return digits;
  }

  void expect(std::initializer_list<std::pair<const char*, const char*>> cases) {
    for (const auto& [cut, events] : cases) EXPECT_EQ(passing(cut), events) << cut;
  }

  std::string refusal(const std::string& cut) {
    return error_of([&] { passing(cut); });
  }

  std::optional<tag_index::Snapshot> snapshot;
  std::string notices;
};

TEST_F(CutLanguage, NamesResolveByPathMemberOrBackticks) {
  expect({{"", "01234"},
          {"Info.met > 25", "23"},
          {"met > 25", "23"},
          {"`odd name-1` == 6", "1"},
          {"a.twice == 1", "0123"},
          {"file == 'file1'", "4"},
          {"entry == 0", "04"},
          {"Entry$ == 2", "2"}});
}

TEST_F(CutLanguage, OperatorsBindAsInCAndWordsAsInPython) {
  expect({{"1 + 2 * n == 5", "2"},
          {"n == 0 || n == 1 && flag", "01"},
          {"not n == 1", "0234"},
          {"!n == 1", "0"},
          {"n > 0 and not flag or n == 0", "024"},
          {"n in [1, 3, 200]", "134"},
          {"n not in [1, 3]", "024"},
          {"-n ** 2 == -4", "2"},
          {"2 ^ 3 ^ n == 512", "2"},
          {"(flag ? n : -n) < 0", "24"},
          {"n", "1234"},
          {"0 < n <= 2", "12"},
          {"3 > n >= 2", "2"},
          {"(n & 2) != 0", "23"},
          {"(n | 1) == 1", "01"},
          {"1 << n == 8 && n < 9", "3"}});
}

TEST_F(CutLanguage, TheTildeNegatesFlagsAndInvertsIntegers) {
  expect({{"~flag", "024"},
          {"~~flag", "13"},
          {"~(n > 1)", "01"},
          {"~flag & (n > 0)", "24"},
          {"~(flag | (n == 2))", "04"},
          {"~hard", "23"},
          {"Sum(pt[~hard]) == 10", "2"},
          {"~(pt[1] > 20)", "3"},
          {"~isnan(x)", "023"},
          {"~true", ""},
          {"~n == -3", "2"},
          {"~int(flag) == -2", "13"}});
  EXPECT_SAYS(refusal("~Alt$(hard[0], 0)"), "write !x");
  // Stored definitions and remembered cuts are found by their meaning, so none that was computed bitwise is used.
  EXPECT_EQ(expr::meaning_of(expr::compile("~flag", snapshot->catalog())),
            expr::meaning_of(expr::compile("!flag", snapshot->catalog())));
}

TEST(Definitions, ThatExplodeAreRefusedBeforeAnyIsWrittenOut) {
  // Binding would stumble over the unknown name first.
  std::vector<expr::Definition> definitions{{"d0", "unknown"}};
  for (int i = 0; i < 8; ++i) {
    const std::vector terms(40, definitions.back().name);
    definitions.push_back({fmt::format("d{}", i + 1), fmt::format("{}", fmt::join(terms, "+"))});
  }
  EXPECT_SAYS(error_of([&] { expr::compile("d7", expr::Catalog({}, definitions)); }), "too large");
  for (int i = 0; i < 33; ++i) definitions.push_back({fmt::format("e{}", i + 1), fmt::format("e{} + 1", i)});
  EXPECT_SAYS(error_of([&] { expr::compile("e33", expr::Catalog({}, definitions)); }), "more than 32 deep");
}

TEST_F(CutLanguage, IntegersAreExactAndNeverWrap) {
  expect({{"big == 9007199254740993", "2"},
          {"big == 9007199254740992.0", "1"},
          {"big > 9007199254740992.0", "23"},
          {"big == 18446744073709551615", "3"},
          {"big > -1", "0123"},
          {"big > low", "0123"},
          {"big - 1 < 0", "0"},
          {"low == -9223372036854775808", "0"},
          {"n / 2 == 0.5", "1"},
          {"low % 2 == -1", "1"},
          {"!(7 % n == 0)", "234"},
          {"tiny == 65", "2"},
          {"n > 2.5", "34"},
          {"n < 3 && big + 1 > 0", "012"}});
  EXPECT_SAYS(refusal("big + 1 > 0"), "too large");
  EXPECT_SAYS(refusal("low - 1 < 0"), "too large");
}

TEST_F(CutLanguage, RealsAreWidenedAndNanFailsComparisons) {
  expect({{"x > 2.4", "2"},
          {"x == 2.4f", "2"},
          {"x == 2.4", ""},
          {"x == 0", "3"},
          {"x != 0", "012"},
          {"!(x > 0)", "013"},
          {"sqrt(x) >= 0", "23"},
          {"isnan(x)", "1"},
          {"x", "012"},
          {"max(x, 1) == 1", "013"},
          {"Max$(pt) == 25", "3"}});
}

TEST_F(CutLanguage, FunctionsHaveAllTheirSpellings) {
  expect({{"abs(x) == 4", "0"},
          {"std::fabs(x) == 4", "0"},
          {"TMath::Abs(x) == 4", "0"},
          {"TMath::Power(n, 2) == 9", "3"},
          {"abs(DeltaPhi(3, -3) - (2 * TMath::Pi() - 6)) < 1e-12", "01234"},
          {"DeltaR(0, 0.75, 1, n) == 1.25", "02"},
          {"abs(InvariantMass(pt, 0 * pt, 0 * pt, 0 * pt + 3) - 3) < 1e-9", "1"}});
}

TEST_F(CutLanguage, TextComparesWithLiterals) {
  expect({{"kind == \"ee\"", "0"},
          {"kind != 'ee'", "123"},
          {"kind in ['mm', '']", "12"},
          {R"(kind == "e\"e")", "3"},
          {"kind == 'no'", ""}});
}

TEST_F(CutLanguage, OneElementMustPassTheWholeCut) {
  expect({{"pt > 20", "123"},
          {"pt > 20 && abs(eta) < 1", "3"},
          {"!(pt > 20)", "23"},
          {"n == 0 || pt > 40", "02"},
          {"pt > 40 || jet > 5", "02"},
          {"Any(pt > 20) && Any(abs(eta) < 1)", "23"},
          {"hard && eta > 1", "12"}});
  EXPECT_EQ(notices, "");
  EXPECT_EQ(passing("pt > 20 && jet > 1"), "23");
  EXPECT_SAYS(notices, "Any(…) && Any(…)");
}

TEST_F(CutLanguage, ReductionsFollowDrawOrRDataFrameBySpelling) {
  expect({{"Sum$(pt > 20) == 1", "123"},
          {"Sum$(pt) == 0", "0"},
          {"Length$(pt) == 0", "0"},
          {"Min$(pt) == 0", "0"},
          {"Min(pt) < 20", "23"},
          {"!(Min(pt) < 20)", "1"},
          {"Mean(jet) == 4", "23"},
          {"MaxIf$(pt, eta < 1) == 10", "2"},
          {"MinIf$(pt, eta > 9) == 0", "0123"},
          {"Alt$(pt[1], -1) == -1", "01"},
          {"pt.at(1, -1) == -1", "01"},
          {"All(pt > 20)", "01"},
          {"pt.size() == 2", "2"},
          {"Sum(pt[eta > 1]) == 50", "2"},
          {"Sum(hard) >= 1", "123"}});
}

TEST_F(CutLanguage, MissingValuesFollowThreeValuedLogic) {
  expect({{"pt[1] > 20", "2"},
          {"!(pt[1] > 20)", "3"},
          {"n == 0 || pt[0] > 20", "013"},
          {"!(n == 0 && pt[0] > 20)", "1234"},
          {"!flag", "024"},
          {"met > 0 || n == 200", "01234"},
          {"!(met > 0)", ""},
          {"Sum$(pt) >= 0 || n == 3", "0123"},
          {"!(lead > 20)", "2"},
          {"twofold == 60", "1"}});
}

TEST_F(CutLanguage, WrongCutsGetACaretAndAHint) {
  EXPECT_EQ(refusal("n > 1 && flga"), "unknown name 'flga'; did you mean flag?\n  n > 1 && flga\n           ^~~~");
  for (const auto& [cut, hint] :
       std::initializer_list<std::pair<const char*, const char*>>{{"n == 2 & (met > 0)", "use &&"},
                                                                  {"1 < n > 0", "chained"},
                                                                  {"n == 1 == 1", "chained"},
                                                                  {"n = 1", "=="},
                                                                  {"(n > 1", "never closed"},
                                                                  {"n >", "ends where"},
                                                                  {"twice > 0", "a.twice, b.twice"},
                                                                  {"sqr(x)", "sqrt"},
                                                                  {"kind > 'a'", "text"},
                                                                  {"kind == 1", "quotes"},
                                                                  {"x % 2", "fmod"},
                                                                  {"n[0]", "not an array"},
                                                                  {"n == 18446744073709551616", "too large"},
                                                                  {"gSystem->Exec(\"ls\")", "unknown name"}}) {
    EXPECT_SAYS(refusal(cut), hint);
    EXPECT_SAYS(refusal(cut), "^");
  }
}

TEST_F(CutLanguage, LimitsHoldExactly) {
  const auto nested = [](std::size_t depth) { return std::string(depth, '(') + "n == 1" + std::string(depth, ')'); };
  EXPECT_EQ(passing(nested(256)), "1");
  EXPECT_SAYS(refusal(nested(257)), "256 levels");
  EXPECT_SAYS(refusal(std::string(100'000, '!') + "n"), "256 levels");
  std::string longest = "n == 1";
  for (int i = 1000; i < 6000; ++i) longest += fmt::format(" || n == {}", i);
  longest.resize(1 << 20, ' ');
  EXPECT_EQ(passing(longest), "1");
  EXPECT_SAYS(refusal(longest + " "), "1 MiB");
}

}  // namespace
}  // namespace skimdex::test
