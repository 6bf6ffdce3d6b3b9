// Indexes the ROOT files named on the command line, and then uses each verb once.
#include <iostream>

#include "skimdex/dataset.h"

int main(int argc, char** argv) try {
  skimdex::index("example.skx", {argv + 1, argv + argc}, {.tags = {"@default", "Muon_*"}});

  const auto dataset = skimdex::Dataset::open("example.skx");
  const std::string cut = "HLT_IsoMu20 && nJet >= 4";
  std::cout << "count " << dataset.count(cut) << '\n';

  dataset.select(cut, {"entry", "Muon_pt"}, [](const skimdex::Rows& rows) {
    for (std::size_t row = 0; row < rows.size(); ++row) {
      std::cout << "entry " << std::get<std::int64_t>(rows.at(row, 0)) << " muons " << rows.length(row, 1).value_or(0)
                << '\n';
    }
  });

  std::cout << "skimmed " << dataset.skim(cut, {.output = "example.root", .force = true}).events << '\n';
  std::cout << "picked " << dataset.pick({"1:2272915:227291401"}, {.output = "one.root", .force = true}).events << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
