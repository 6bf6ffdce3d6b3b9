// The input is a cut. If it is one, the kernels of the index must choose the events that the general evaluator does.
#include "fixture.h"
#include "query/row_maker.h"
#include "query/scope.h"
#include "query/selection.h"

namespace skimdex::test {
namespace {

void judge(const tag_index::Snapshot& snapshot, const std::string& cut) {
  const RunOptions run{.threads = 1};
  tasks::WorkerPool workers(run);
  const std::uint64_t counted = query::Selection(snapshot, cut, workers).count();
  if (query::Selection(snapshot, cut, workers).collect().size() != counted) std::abort();
  // A skim leaves out the files that are not in the cut's scope.
  const std::vector<std::uint64_t> admitted = query::Scope(snapshot, cut).files();
  query::Selection(snapshot, cut, workers).for_each([&](const query::Matches& matches) {
    if (!std::ranges::binary_search(admitted, matches.file_number)) std::abort();
  });
  const std::vector<query::RowColumn> columns = query::row_columns(snapshot, {"(" + cut + "\n)"});
  if (columns[0].expr.kind != expr::Kind::kBool || columns[0].expr.is_array) return;
  std::uint64_t evaluated = 0;
  query::RowMaker maker(snapshot, columns, workers, [&](Rows::Data& data) {
    for (std::size_t row = 0; row < data.size; ++row) evaluated += Rows(data).at(row, 0) == Cell(true) ? 1 : 0;
  });
  query::Selection(snapshot, {}, workers).for_each([&](const query::Matches& matches) { maker.add(matches); });
  maker.finish();
  if (evaluated != counted) std::abort();
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const tag_index::Snapshot snapshot(make_dataset({150, 1, 50}));
  try {
    judge(snapshot, std::string(text_of(data, size)));
  } catch (const Error&) {
    return 0;
  }
  return 0;
}

}  // namespace skimdex::test
