#include "expr/binder.h"
#include "profile/read_profile.h"
#include "skimdex/description.h"
#include "support/test_data.h"

namespace skimdex::test {
namespace {

tag_index::Profile profile_from(const std::string& yaml) {
  std::vector<tag_index::ProfileText> texts{{"own", "/site/own.yaml", yaml}};
  for (const ProfileFile& file : known_profiles()) texts.push_back({file.name, file.path, file.yaml});
  return profile::read_profile(texts, 0);
}

TEST(Profiles, WhatYamlWouldDropOrReinterpretIsRefusedByItsLine) {
  for (const auto& [yaml, cause] : std::initializer_list<std::pair<const char*, const char*>>{
           {"", "is empty"},
           {"- tree", "KEY: VALUE"},
           {"tree: a\ntree: b", "line 2: tree stands twice"},
           {"tree: a\n---\ntree: b", "line 3: a second document"},
           {"define:\n  quiet: !noisy", "line 2: YAML takes !noisy for a type"},
           {"tags:\n  - !Jet_pt", "line 2: YAML takes !Jet_pt for a type"},
           {"tags: [*_pt]", "goes in quotes"},
           {"define:\n\tx: 1", "line 2"},
           {"ids: run, event", "write a list as [run, event]"},
           {"ids: [a, b, c, d]", "at most three"},
           {"define:\n  x: {value: min(a, b)}", "line 2"},
           {"define:\n  x: {unit: GeV}", "line 2: x needs a `value`"},
           {"define:\n  x: {value: a, units: GeV}", "did you mean unit?"},
           {"define:\n  x: a +", "line 2"},
           {"define:\n  entry: 1", "built in"},
           {"kinds:\n  DST: {path: '*.dst'}", "line 2: '*.dst' is no regular expression"},
           {"kinds:\n  DST:", "nothing to look for"},
           {"version: {tree: Job}", "needs `value`, `is` or `path`"},
           {"sum_of_weights: {histogram: h, value: w}", "unknown key 'value'"},
           {"extends: own", "no profile own to extend"},
       }) {
    EXPECT_SAYS(error_of([&] { profile_from(yaml); }), cause);
  }
}

TEST(Profiles, AnHeirReplacesDefinitionsInTheirPlacesAndKeepsTheRest) {
  const tag_index::Profile base = profile_from("extends: besiii");
  const tag_index::Profile heir =
      profile_from("define: {mine: 1, ipZ: 0.3}\nplugins: ../lib/pid.so\nextends: besiii\nneeded_trees:");
  std::vector<expr::Definition> expected = base.definitions;
  std::ranges::find(expected, "ipZ", &expr::Definition::name)->expression = "0.3";
  expected.push_back({"mine", "1"});
  EXPECT_EQ(heir.definitions, expected);
  EXPECT_EQ(heir.labels, base.labels);
  EXPECT_EQ(heir.name, "own");
  EXPECT_EQ(heir.plugins.at(0).path, "/lib/pid.so");
  EXPECT_EQ(base.needed_trees.size() - heir.needed_trees.size(), 1);
}

TEST(Labels, RuleFilesOutOnlyWhereNoEventCouldPass) {
  const Labels labels{{"sample", "tt"}, {"year", "2018"}};
  expr::LabelTypes types;
  types.add(labels);
  types.add({{"xsec", "1.5"}});
  const std::vector<expr::LabelInfo> infos = types.all();
  const std::vector<ColumnInfo> columns{{.name = "x", .type = Type::kFloat},
                                        {.name = "pt", .type = Type::kFloat, .is_array = true}};
  const expr::Catalog catalog(columns, {}, infos);
  for (const char* cut :
       {"false", "x > 1", "sample == 'w' || x > 1", "!(year < 2018 && pt > 1)", "x > year", "year % 2 == 0"}) {
    EXPECT_TRUE(expr::may_pass(expr::compile_cut(cut, catalog), labels)) << cut;
  }
  for (const char* cut : {"sample != 'tt'", "x > 1 && year in [2016, 2017]", "!(year == 2018 || pt > 1)",
                          "xsec > 0 && x", "!(xsec > 0) && x"}) {
    EXPECT_FALSE(expr::may_pass(expr::compile_cut(cut, catalog), labels)) << cut;
  }
}

TEST_F(WithStore, AnEmptyFirstPositionTakesAColumnOfEveryRow) {
  std::array<Table, 1> tables;
  ColumnData rows{.type = Type::kInt32, .is_array = true};
  std::ranges::copy(std::array{1, 2, 3, 4, 5, 6, 7, 8, 9}, rows.extend<std::int32_t>(9));
  rows.lengths.append(std::array<std::uint32_t, 3>{6, 0, 3});
  tables[0]
      .add({.name = "h", .type = Type::kInt32, .is_array = true, .inner_sizes = {3}}, rows)
      .array<float>("pt", Type::kFloat, {{1, 9}, {}, {9}});
  const tag_index::Snapshot snapshot(store, add_tables(store, tables, {.tags = {"*"}}));
  EXPECT_EQ(matches(snapshot, "Sum$(h[][2]) == 9").size(), 2);
  EXPECT_EQ(matches(snapshot, "h[][0] == 4 && pt[] > 5"), (std::vector<Position>{{0, 0}}));
  EXPECT_EQ(matches(snapshot, "h[][1].size() == 0"), (std::vector<Position>{{0, 1}}));
  EXPECT_EQ(matches(snapshot, "h[0][] > 3"), (std::vector<Position>{{0, 2}}));
  EXPECT_EQ(matches(snapshot, "h[1][] > 3"), (std::vector<Position>{{0, 0}}));
}

}  // namespace
}  // namespace skimdex::test
