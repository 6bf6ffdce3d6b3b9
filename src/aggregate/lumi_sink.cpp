#include "aggregate/lumi_sink.h"

#include "expr/binder.h"
#include "query/lumi_mask.h"

namespace skimdex::aggregate {
namespace {

expr::Wide integer_at(const expr::Value& value, std::size_t row) {
  const auto* integers = std::get_if<expr::Integers>(&value.data);
  return integers != nullptr ? (*integers)[row] : static_cast<expr::Wide>(value.number(row));
}

}  // namespace

void LumiSink::State::merge(const State& other) {
  blocks.insert(blocks.end(), other.blocks.begin(), other.blocks.end());
  shrink();
}

void LumiSink::State::shrink() {
  if (blocks.size() < 2 * joined_size + tag_index::kBlockRows) return;
  blocks = query::joined(std::move(blocks));
  joined_size = blocks.size();
}

SinkInputs LumiSink::inputs(const tag_index::Snapshot& snapshot) {
  SinkInputs inputs;
  for (const std::size_t field : query::lumi_fields(snapshot)) {
    const std::string& name = snapshot.manifest().settings.ids[field];
    inputs.columns.push_back({name, name, expr::compile_name(name, snapshot.catalog())});
  }
  return inputs;
}

void LumiSink::fill(State& state, const SinkBatch& batch) {
  const expr::Value& runs = batch.values[0];
  const expr::Value& blocks = batch.values[1];
  for (std::size_t row = 0; row < batch.events; ++row) {
    if (runs.state(row) != expr::kPresent || blocks.state(row) != expr::kPresent) continue;
    const expr::Wide run = integer_at(runs, row);
    const expr::Wide block = integer_at(blocks, row);
    if (std::max(run, block) > INT64_MAX)
      fail(ErrorCode::kUnsupported, "a mask cannot hold the lumi block {}:{}", run, block);
    const LumiRange range{static_cast<std::int64_t>(run), static_cast<std::int64_t>(block),
                          static_cast<std::int64_t>(block)};
    if (state.blocks.empty() || state.blocks.back() != range) state.blocks.push_back(range);
  }
  state.shrink();
}

LumiMask LumiSink::result(const State& state) { return query::joined(state.blocks); }

}  // namespace skimdex::aggregate
