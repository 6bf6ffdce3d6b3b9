// Runs one ADL task in compiled RDataFrame on two threads. Usage: bench_adl GLOB TASK THRESHOLD HIGH
#include <TROOT.h>

#include <iostream>

#include "adl_tasks.h"

int main(int argc, char** argv) try {
  if (argc != 5) throw std::invalid_argument("usage: bench_adl GLOB TASK THRESHOLD HIGH");
  ROOT::EnableImplicitMT(2);
  ROOT::RDataFrame events("Events", argv[1]);
  std::cout << adl::bins_of(*adl::book(events, argv[2], std::stod(argv[3]), std::stod(argv[4]))) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
