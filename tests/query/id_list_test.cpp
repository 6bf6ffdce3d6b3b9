#include <fstream>

#include "skimdex/dataset.h"
#include "support/test_data.h"

namespace skimdex::test {
namespace {

class IdList : public WithStore {
 protected:
  std::vector<std::string> read(std::string_view text) {
    const std::string path = folder.path() / "ids.txt";
    std::ofstream(path, std::ios::binary) << text;
    return read_id_list(path);
  }
};

TEST_F(IdList, GivesTheSameIdsHoweverItWasSaved) {
  const std::vector<std::string> expected{"1:7:2147483648", "-8093:2:4"};
  for (const char* text : {
           "1:7:2147483648\n-8093:2:4\n",
           "\xEF\xBB\xBF"
           "1:7:2147483648\r\n\r\n  -8093 : 2 : 4  ",
           "# from the fit\n1 7\t2147483648 # odd one\r-8093  2  4",
           "run,lumi,event\n1,7,2147483648\n-8093,2,4\n,,\n",
           "\"Event\";\"Run\";\"Lumi Block\";\"note\"\n\"2147483648\";\"1\";\"7\";\"a;b\"\n4;-8093;2;\n",
           "file,entry,run,luminosityBlock,event\n\"/a:b,c.root\",0,1,7,2147483648\n/d.root,3,-8093,2,4\n",
           "\"1:7:2147483648\"\n'-8093:2:4'\n",
           "sep=,\nOdd events of 2026,,\n\nrun,lumi,event\n1,7,2147483648\n-8093,2,4\n",
           "1.0,7.0,2147483648.0\n-8093.0,2.0,4.0\n",
           "*****\n*    Row   *  run * luminosit * event *\n*****\n* 0 * 1 * 7 * 2147483648 *\n* 9 * -8093 * 2 * 4 "
           "*\n*****\n==> 2 selected entries\n",
           "+-----+-----+\n| Row | run | lumi | event |\n+-----+-----+\n| 0 | 1 | 7 | 2147483648 |\n| 1 | -8093 | 2 | "
           "4 |\n",
       }) {
    EXPECT_EQ(read(text), expected) << text;
  }
}

TEST_F(IdList, RefusesWhatCouldBeAnotherEvent) {
  const auto refusal = [&](std::string_view text) { return error_of([&] { read(text); }); };
  EXPECT_SAYS(refusal("1:7:5\n\n1:7:2.147e+09\n"), "line 3");
  EXPECT_SAYS(refusal("1:7:2.147e+09\n"), "colsize=20");
  EXPECT_SAYS(refusal("1:7:9007199254740992.0\n"), "rounded");
  EXPECT_SAYS(refusal("1:7:18446744073709551616\n"), "64 bits");
  EXPECT_SAYS(refusal("1:7:227,291,401\n"), "not a whole number");
  EXPECT_SAYS(refusal("1,2,3,4\n"), "one to three");
  EXPECT_SAYS(refusal("1:7:\n"), "not a whole number");
  EXPECT_SAYS(refusal("run,event\n1,227,291\n"), "the header has 2 columns");
  EXPECT_SAYS(refusal("a,b\n1,2\n"), "a header names those columns");
  EXPECT_SAYS(refusal("run,event\n#N/A,2\n"), "'#N/A' is not");
  EXPECT_SAYS(refusal("1 2 #REF!\n"), "'#REF!' is not");
  EXPECT_SAYS(refusal({"1\0:\0", 4}), "UTF-8");
}

}  // namespace
}  // namespace skimdex::test
