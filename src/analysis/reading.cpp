#include "analysis/reading.h"

#include "aggregate/binning.h"
#include "base/error_context.h"
#include "base/installed.h"
#include "base/library.h"
#include "net/address.h"
#include "sources/inputs.h"
#include "tasks/task_queue.h"

namespace skimdex::analysis {
namespace {

struct ReaderModule {
  void* library = load_on_first_use(installed_file("lib/libskimdex_analysis_reader.so").c_str());
  SKIMDEX_LOADED(skimdex_, parse_analysis);
};

void load_table(Analysis::Table& table, const std::filesystem::path& folder, tasks::WorkerPool& workers) {
  const std::size_t colon = table.source.rfind(':');
  if (colon == std::string::npos || colon == 0 || table.source.ends_with(".root"))
    fail(ErrorCode::kBadRequest, "a table is FILE.root:HISTOGRAM, and '{}' is not", table.source);
  const std::string file = table.source.substr(0, colon);
  const std::string address = sources::address_of(net::is_remote(file) ? file : (folder / file).native());
  auto reply = std::get<tasks::LookupReply>(
      tasks::run_task(workers, tasks::LookupTask{address, table.source.substr(colon + 1)}, address));
  for (const tasks::HistogramAxis& axis : reply.axes) {
    // Equal bins get the edges that a cut would name, such as 0.3, and not sums of rounded widths.
    const HistogramOptions range{axis.edges.size() - 1, {axis.edges.front(), axis.edges.back()}};
    table.edges.push_back(axis.has_equal_bins ? aggregate::Binning(range).edges() : axis.edges);
  }
  table.values = std::move(reply.values);
  table.errors = std::move(reply.errors);
}

}  // namespace

Analysis parse(const std::string& yaml, const std::string& origin) {
  static const ReaderModule kReader;
  Analysis analysis;
  kReader.parse_analysis(yaml, origin, analysis);
  return analysis;
}

void load_tables(Analysis& analysis, const std::string& folder, RunOptions run) {
  run.scheduler.clear();
  run.threads = 1;
  cache::Cache cache(run);
  tasks::WorkerPool workers(run);
  workers.remember_replies(cache);
  for (Analysis::Table& table : analysis.tables) {
    if (table.edges.empty()) with_error_context(table.name.origin, [&] { load_table(table, folder, workers); });
  }
  cache.flush();
}

}  // namespace skimdex::analysis
