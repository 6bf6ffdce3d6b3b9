// An ordinary event loop, and an RDataFrame, over the events that pass a cut. It is a program, and also a macro:
//   root -l -b -q 'root_example.cpp("example.skx")'
#include <TTreeReader.h>
#include <TTreeReaderValue.h>

#include "skimdex/root.h"  // The first line that is new.

void root_example(const char* dataset) {
  const char* cut = "HLT_IsoMu20 && nJet >= 4";
  skimdex::Chain chain(dataset, cut);  // The second. It was: TChain chain("Events"); chain.Add("data/*.root");
  TTreeReader reader(&chain);
  TTreeReaderValue<float> met(reader, "MET_pt");
  double sum = 0;
  while (reader.Next()) sum += *met;
  std::cout << "chain " << chain.GetEntries() << ' ' << sum << '\n';

  auto frame = skimdex::data_frame(dataset, cut, {"MET_*"});
  std::cout << "frame " << *frame.Count() << ' ' << *frame.Sum<float>("MET_pt") << '\n';
}

#ifndef __CLING__
int main(int argc, char** argv) try {
  root_example(argc > 1 ? argv[1] : "example.skx");
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
#endif
