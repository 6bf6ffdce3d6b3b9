// Runs the ttbar example in compiled RDataFrame on two threads. Usage: bench_ttbar [SAMPLE GLOB CROSS_SECTION]...
#include <TROOT.h>

#include <iostream>

#include "ttbar_analysis.h"

int main(int argc, char** argv) try {
  ROOT::EnableImplicitMT(2);
  std::vector<ttbar::Sample> samples;
  for (int i = 1; i + 2 < argc; i += 3) samples.push_back({argv[i], argv[i + 1], std::stod(argv[i + 2])});
  std::cout << ttbar::run(samples);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
