#include "rootio/histograms.h"

#include <TClass.h>
#include <TFile.h>
#include <TH1.h>

#include "base/text.h"
#include "expr/lookup_table.h"
#include "rootio/exports.h"
#include "rootio/provenance_objects.h"
#include "rootio/source_file.h"

namespace skimdex::rootio {
namespace {

std::array<TAxis*, 3> axes_of(TH1& histogram) {
  return {histogram.GetXaxis(), histogram.GetYaxis(), histogram.GetZaxis()};
}

/// Calls `visit` with the global bin of each cell, with the last axis running fastest.
template <typename Visit>
void for_each_cell(TH1& histogram, bool with_flow, const Visit& visit) {
  std::array<int, 3> first{};
  std::array<int, 3> last{};
  for (int axis = 0; axis < histogram.GetDimension(); ++axis) {
    first.at(axis) = with_flow ? 0 : 1;
    last.at(axis) = axes_of(histogram).at(axis)->GetNbins() + (with_flow ? 1 : 0);
  }
  for (int x = first[0]; x <= last[0]; ++x) {
    for (int y = first[1]; y <= last[1]; ++y) {
      for (int z = first[2]; z <= last[2]; ++z) visit(histogram.GetBin(x, y, z));
    }
  }
}

void set_axes(TH1& histogram, const std::vector<tasks::HistogramAxis>& axes) {
  const auto bins = [&](std::size_t axis) { return static_cast<int>(axes[axis].edges.size()) - 1; };
  const auto low = [&](std::size_t axis) { return axes[axis].edges.front(); };
  const auto high = [&](std::size_t axis) { return axes[axis].edges.back(); };
  if (axes.size() == 1) histogram.SetBins(bins(0), low(0), high(0));
  if (axes.size() == 2) histogram.SetBins(bins(0), low(0), high(0), bins(1), low(1), high(1));
  if (axes.size() == 3) histogram.SetBins(bins(0), low(0), high(0), bins(1), low(1), high(1), bins(2), low(2), high(2));
  for (std::size_t i = 0; i < axes.size(); ++i) {
    TAxis& axis = *axes_of(histogram).at(i);
    if (!axes[i].has_equal_bins) axis.Set(bins(i), axes[i].edges.data());
    axis.SetTitle(axes[i].title.c_str());
  }
}

std::unique_ptr<TH1> new_histogram(const tasks::HistogramContents& contents, const std::string& name) {
  const std::string type = fmt::format("TH{}D", contents.axes.size());
  std::unique_ptr<TH1> histogram(static_cast<TH1*>(TClass::GetClass(type.c_str())->New()));
  set_axes(*histogram, contents.axes);
  // TH1's own SetTitle would split the text at semicolons.
  histogram->TNamed::SetName(name.c_str());
  histogram->TNamed::SetTitle(contents.title.c_str());
  if (!contents.squared_weights.empty()) histogram->Sumw2();
  std::size_t cell = 0;
  for_each_cell(*histogram, true, [&](int bin) {
    histogram->SetBinContent(bin, contents.weights[cell]);
    if (!contents.squared_weights.empty()) histogram->GetSumw2()->GetArray()[bin] = contents.squared_weights[cell];
    ++cell;
  });
  std::vector<double> moments = contents.moments;
  moments.empty() ? histogram->ResetStats() : histogram->PutStats(moments.data());
  histogram->SetEntries(static_cast<double>(contents.entries));
  return histogram;
}

}  // namespace

tasks::ExportReply run(const tasks::HistogramTask& task, const Heartbeat& heartbeat) {
  load_histogram_classes();
  OutputFile output(task.folder, task.name, kExportCompression);
  for (const tasks::HistogramContents& contents : task.histograms) {
    heartbeat();
    TDirectory* folder = &output.file();
    const std::filesystem::path path(contents.name);
    for (const std::filesystem::path& part : path.parent_path()) {
      folder = folder->mkdir(part.c_str(), "", true);
      if (folder == nullptr) fail(ErrorCode::kFailed, "cannot make the folder of {}", contents.name);
    }
    folder->WriteTObject(new_histogram(contents, path.filename()).get());
  }
  if (task.provenance) write_provenance(*task.provenance, output);
  return {output.close()};
}

tasks::LookupReply run(const tasks::LookupTask& task, const Heartbeat& heartbeat) {
  load_histogram_classes();
  SourceFile file(task.address, heartbeat);
  const std::vector<std::string>& paths = file.other_paths();
  if (std::ranges::count(paths, task.path) == 0) {
    const std::string suggestion = suggest(task.path, paths);
    fail(ErrorCode::kBadRequest, "it has no histogram {}{}", task.path,
         !suggestion.empty() || paths.empty() ? suggestion : "; it has " + join_some(paths));
  }
  const TClass* wanted = TClass::GetClass("TH1");
  auto* histogram = static_cast<TH1*>(file.file().GetObjectChecked(task.path.c_str(), wanted));
  if (histogram == nullptr || histogram->InheritsFrom("TH2Poly"))
    fail(ErrorCode::kBadRequest, "its {} is no TH1, TH2 or TH3 with rectangular bins", task.path);
  tasks::LookupReply reply;
  double bins = 1;
  for (int i = 0; i < histogram->GetDimension(); ++i) {
    const TAxis& axis = *axes_of(*histogram).at(i);
    const TArrayD& edges = *axis.GetXbins();
    bins *= axis.GetNbins();
    if (bins > expr::LookupTable::kMaxBins)
      fail(ErrorCode::kBadRequest, "its {} has over {} bins", task.path, expr::LookupTable::kMaxBins);
    tasks::HistogramAxis& own = reply.axes.emplace_back(tasks::HistogramAxis{.has_equal_bins = edges.GetSize() == 0});
    for (int bin = 1; bin <= axis.GetNbins(); ++bin) own.edges.push_back(axis.GetBinLowEdge(bin));
    own.edges.push_back(axis.GetXmax());
  }
  for_each_cell(*histogram, false, [&](int bin) {
    reply.values.push_back(histogram->GetBinContent(bin));
    reply.errors.push_back(histogram->GetBinError(bin));
  });
  return reply;
}

std::optional<double> total_of_histogram(SourceFile& file, const std::string& path) {
  if (std::ranges::count(file.other_paths(), path) == 0) return std::nullopt;
  load_histogram_classes();
  auto* histogram = static_cast<TH1*>(file.file().GetObjectChecked(path.c_str(), TClass::GetClass("TH1")));
  if (histogram == nullptr) return std::nullopt;
  double total = 0;
  for_each_cell(*histogram, true, [&](int bin) { total += histogram->GetBinContent(bin); });
  return total;
}

}  // namespace skimdex::rootio
