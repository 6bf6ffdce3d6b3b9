// What a physicist would write with ROOT, compiled and on two threads. Usage: bench_root JOB GLOB,... [ARGUMENT...]
// It prints an answer, and then the seconds that it took after ROOT had started.
#include <TChain.h>
#include <TInterpreter.h>
#include <TROOT.h>

#include <ROOT/RDataFrame.hxx>
#include <ROOT/RVec.hxx>
#include <ROOT/StringUtils.hxx>
#include <chrono>
#include <fstream>
#include <iostream>
#include <numeric>

namespace {

using Arguments = std::vector<std::string>;

std::uint64_t fourth_cut(ROOT::RDataFrame& events) {
  return *events.Filter([](bool hlt) { return hlt; }, {"hlt"})
              .Filter([](int nch) { return nch >= 4; }, {"nch"})
              .Filter([](float met) { return met > 100; }, {"met"})
              .Count();
}

/// `Sum$(A > LOW && abs(B) < HIGH) >= 2`, as a loop with no temporary arrays.
std::uint64_t array_cut(ROOT::RDataFrame& events, const Arguments& arguments) {
  const double low = std::stod(arguments.at(1));
  const double high = std::stod(arguments.at(3));
  const auto passes = [=](const ROOT::RVecF& a, const ROOT::RVecF& b) {
    int good = 0;
    for (std::size_t i = 0; i < a.size(); ++i) good += a[i] > low && std::abs(b[i]) < high ? 1 : 0;
    return good >= 2;
  };
  return *events.Filter(passes, {arguments.at(0), arguments.at(2)}).Count();
}

template <typename T>
void book_read(ROOT::RDataFrame& events, const std::string& column,
               std::vector<ROOT::RDF::RResultPtr<ULong64_t>>& results) {
  results.push_back(events.Filter([](T value) { return value != 0; }, {column}).Count());
}

/// Reads every value of the branches.
std::uint64_t one_pass(ROOT::RDataFrame& events, const Arguments& columns) {
  const std::map<std::string, decltype(&book_read<int>)> readers{
      {"Bool_t", book_read<bool>},         {"UChar_t", book_read<UChar_t>},  {"Short_t", book_read<Short_t>},
      {"Int_t", book_read<Int_t>},         {"UInt_t", book_read<UInt_t>},    {"Float_t", book_read<Float_t>},
      {"ULong64_t", book_read<ULong64_t>}, {"Double_t", book_read<Double_t>}};
  std::vector<ROOT::RDF::RResultPtr<ULong64_t>> results;
  for (const std::string& column : columns) readers.at(events.GetColumnType(column))(events, column, results);
  return *events.Count();
}

/// Returns the options for ROOT's number of a compression. The output has the format of the input.
ROOT::RDF::RSnapshotOptions snapshot_options(const std::string& compression, const std::string& format) {
  ROOT::RDF::RSnapshotOptions options;
  options.fCompressionAlgorithm =
      static_cast<ROOT::RCompressionSetting::EAlgorithm::EValues>(std::stoi(compression) / 100);
  options.fCompressionLevel = std::stoi(compression) % 100;
  options.fOutputFormat =
      format == "rntuple" ? ROOT::RDF::ESnapshotOutputFormat::kRNTuple : ROOT::RDF::ESnapshotOutputFormat::kTTree;
  return options;
}

ROOT::RDF::RNode above_threshold(ROOT::RDataFrame& events, const Arguments& arguments) {
  const double threshold = std::stod(arguments.at(1));
  return events.Filter([=](float value) { return value > threshold; }, {arguments.at(0)});
}

/// Copies all branches of the events with `COLUMN > THRESHOLD` to OUTPUT, with a COMPRESSION and in a FORMAT.
std::uint64_t skim(ROOT::RDataFrame& events, const Arguments& arguments) {
  ROOT::RDF::RNode chosen = above_threshold(events, arguments);
  auto count = chosen.Count();
  chosen.Snapshot("Events", arguments.at(2), "", snapshot_options(arguments.at(3), arguments.at(4)));
  return *count;
}

/// Takes the arguments of skim(), and writes the ids and the columns of DERIVED in outputs.py.
std::uint64_t derive(ROOT::RDataFrame& events, const Arguments& arguments) {
  using Mask = ROOT::RVec<int>;
  const auto masked = [](const ROOT::RVecF& values, const Mask& mask) { return values[mask]; };
  const auto is_good = [](const ROOT::RVecF& p, const ROOT::RVecF& z) { return p > 0.5 && abs(z) < 10.0; };
  auto derived =
      above_threshold(events, arguments)
          .Define("is_good", is_good, {"Track_p", "Track_z"})
          .Define("ngood", [](const Mask& mask) { return ROOT::VecOps::Sum(mask); }, {"is_good"})
          .Define("good_p", masked, {"Track_p", "is_good"})
          .Define("good_phi", masked, {"Track_phi", "is_good"})
          .Define("good_cosTheta", masked, {"Track_cosTheta", "is_good"})
          .Define("neutral",
                  [](const ROOT::RVecF& energies) { return std::accumulate(energies.begin(), energies.end(), 0.0); },
                  {"Shower_energy"});
  auto count = derived.Count();
  derived.Snapshot("Events", arguments.at(2),
                   {"run", "event", "ngood", "good_p", "good_phi", "good_cosTheta", "neutral"},
                   snapshot_options(arguments.at(3), arguments.at(4)));
  return *count;
}

/// `nch >= LEAST`, `met > LOW` and `ht < HIGH`, and then 100 bins of `met` from 0 to 200, with commas between them.
std::string cuts_and_histogram(ROOT::RDataFrame& events, const Arguments& arguments) {
  const int least = std::stoi(arguments.at(0));
  const double low = std::stod(arguments.at(1));
  const double high = std::stod(arguments.at(2));
  auto histogram = events.Filter([=](int nch) { return nch >= least; }, {"nch"})
                       .Filter([=](float met) { return met > low; }, {"met"})
                       .Filter([=](float ht) { return ht < high; }, {"ht"})
                       .Histo1D<float>({"met", "", 100, 0, 200}, "met");
  std::string bins;
  for (int bin = 0; bin <= 101; ++bin) bins += std::to_string(std::llround(histogram->GetBinContent(bin))) + ",";
  return bins;
}

/// The sum of the entries, in the chain, of a list of "RUN,EVENT".
std::uint64_t pick(const std::string& glob, const std::string& list) {
  TChain chain("Events");
  chain.Add(glob.c_str());
  chain.BuildIndex("run", "event");
  std::ifstream ids(list);
  std::uint64_t sum = 0;
  char comma = 0;
  for (Long64_t run = 0, event = 0; ids >> run >> comma >> event;) sum += chain.GetEntryNumberWithIndex(run, event);
  return sum;
}

std::string run(const std::string& job, const std::string& glob, const Arguments& arguments) {
  if (job == "pick") return std::to_string(pick(glob, arguments.at(0)));
  ROOT::RDataFrame events("Events", ROOT::Split(glob, ","));
  if (job == "fourth-cut") return std::to_string(fourth_cut(events));
  if (job == "array-cut") return std::to_string(array_cut(events, arguments));
  if (job == "pass") return std::to_string(one_pass(events, arguments));
  if (job == "skim") return std::to_string(skim(events, arguments));
  if (job == "derive") return std::to_string(derive(events, arguments));
  if (job == "histogram") return cuts_and_histogram(events, arguments);
  throw std::invalid_argument("there is no job " + job);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 3) throw std::invalid_argument("usage: bench_root JOB GLOB [ARGUMENT...]");
  ROOT::EnableImplicitMT(2);
  gInterpreter->ProcessLine("");
  const auto start = std::chrono::steady_clock::now();
  std::cout << run(argv[1], argv[2], {argv + 3, argv + argc}) << ' ';
  std::cout << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
