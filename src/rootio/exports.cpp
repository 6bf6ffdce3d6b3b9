#include "rootio/exports.h"

#include <TClass.h>
#include <TEntryList.h>
#include <TFile.h>
#include <TH1.h>
#include <TSystem.h>

#include "base/scratch_file.h"
#include "rootio/skim/output_file.h"
#include "rootio/source_file.h"

namespace skimdex {
namespace {

/// zlib, which every version of ROOT reads.
constexpr int kCompression = 101;

template <typename Task>
ExportReply save(const TObject& object, const Task& task) {
  OutputFile output(task.folder, task.name, kCompression);
  output.file().WriteTObject(&object);
  return {output.close()};
}

/// Linking libHist would slow the start of every worker. So it is loaded here, and reached by virtual calls alone.
std::unique_ptr<TH1> new_histogram() {
  const TClass* type = gSystem->Load("libHist") < 0 ? nullptr : TClass::GetClass("TH1D");
  if (type == nullptr) fail(ErrorCode::kFailed, "cannot load ROOT's histograms: {}", take_root_error());
  return std::unique_ptr<TH1>(static_cast<TH1*>(type->New()));
}

}  // namespace

ExportReply run(const EntryListTask& task, const Heartbeat& heartbeat) {
  TEntryList list("entries", task.title.c_str());
  list.SetDirectory(nullptr);
  std::string address;
  for (RecordReader lists(task.lists, task.list_count); const std::optional<std::string> record = lists.next();) {
    heartbeat();
    const auto listed = decode<ListedEntries>(*record);
    if (std::exchange(address, listed.address) != listed.address) list.SetTree(task.tree.c_str(), address.c_str());
    for (const EntryRange& range : listed.entries) {
      for (std::uint64_t entry = range.begin; entry < range.end; ++entry) {
        if (!list.Enter(static_cast<Long64_t>(entry))) {
          fail(ErrorCode::kUnsupported, "ROOT cannot tell {} from another file in an entry list", address);
        }
      }
    }
  }
  list.OptimizeStorage();
  return save(list, task);
}

ExportReply run(const HistogramTask& task, const Heartbeat& /*heartbeat*/) {
  const std::unique_ptr<TH1> histogram = new_histogram();
  const int bins = static_cast<int>(task.edges.size()) - 1;
  if (task.has_equal_bins) {
    histogram->SetBins(bins, task.edges.front(), task.edges.back());
  } else {
    histogram->SetBins(bins, task.edges.data());
  }
  // TH1's own SetTitle would split the text at semicolons.
  histogram->TNamed::SetName("hist");
  histogram->TNamed::SetTitle(task.title.c_str());
  histogram->GetXaxis()->SetTitle(task.axis_title.c_str());
  for (int bin = 0; bin < bins + 2; ++bin) histogram->SetBinContent(bin, task.weights.at(bin));
  if (!task.squared_weights.empty()) {
    histogram->Sumw2();
    std::ranges::copy(task.squared_weights, histogram->GetSumw2()->GetArray());
  }
  std::vector<double> moments = task.moments;
  histogram->PutStats(moments.data());
  histogram->SetEntries(static_cast<double>(task.entries));
  return save(*histogram, task);
}

}  // namespace skimdex
