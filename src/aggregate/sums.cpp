#include "aggregate/sums.h"

#include "base/report.h"
#include "expr/binder.h"
#include "query/share.h"
#include "tasks/parallel.h"

namespace skimdex {
namespace {

/// 64 MB.
constexpr std::uint64_t kBitsInSets = std::uint64_t{1} << 29;
constexpr std::size_t kPiecesForEachThread = 8;

}  // namespace

RowColumn number_column(const Snapshot& snapshot, const std::string& text) {
  Expr expr = compile(text, snapshot.catalog());
  if (expr.kind == Kind::kText) fail_at(text, expr.place, "this is a text, and a number is needed");
  return {text, text, std::move(expr)};
}

double weight_at(const Rows::Data& rows, std::size_t row, const Value& weights, std::size_t element) {
  const double weight = std::get<Reals>(weights.data)[element];
  const bool is_missing = weights.state(element) != kPresent;
  if (!is_missing && std::isfinite(weight)) return weight;
  fail(ErrorCode::kBadRequest, "the weight is {} in entry {} of {}; {}",
       is_missing ? "missing" : fmt::format("{}", weight), rows.matches.rows[row] + rows.matches.entry_offset,
       rows.matches.file->source.address,
       is_missing ? "write Alt$(WEIGHT, 1), or where files lack its branch, TEST ? WEIGHT : 1"
                  : "leave such events out with a cut");
}

void for_each_window(Query& query, const Cut& cut, std::size_t sets,
                     const std::function<void(const Selection&, const EventSet& passing)>& visitor) {
  const EventRange events = share_of(query.snapshot(), cut.shard).events;
  const std::uint64_t length = kBitsInSets / sets;
  std::uint64_t begin = events.begin;
  do {
    Selection selection = query.selection(cut, {begin, begin + length});
    visitor(selection, selection.collect());
    query.note(selection);
    begin += length;
  } while (begin < events.end);
}

void accumulate(Query& query, const EventSet& events, const std::vector<RowColumn>& columns,
                const std::function<std::unique_ptr<Accumulator>()>& make_accumulator) {
  const bool on_tags = !reads_files(query.snapshot(), columns);
  const std::size_t pieces = std::min(events.slots(), on_tags ? kPiecesForEachThread * thread_count(query.run()) : 1);
  std::mutex mutex;
  parallel_for_each(pieces, query.run(), [&](std::size_t piece) {
    const std::unique_ptr<Accumulator> accumulator = make_accumulator();
    const auto add = [&](Rows::Data& rows) {
      throw_if_cancelled(query.run());
      if (rows.size > 0) accumulator->add(rows);
    };
    RowMaker rows(query.snapshot(), columns, query.workers(), add, &query.cache());
    events.for_each([&](const Matches& matches) { rows.add(matches); },
                    events.events_of(events.slots() * piece / pieces, events.slots() * (piece + 1) / pieces));
    rows.finish();
    const std::scoped_lock lock(mutex);
    accumulator->merge();
  });
}

}  // namespace skimdex
