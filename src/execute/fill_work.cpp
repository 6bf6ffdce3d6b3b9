#include "execute/fill_work.h"

namespace skimdex {

FillWork FillWork::of(const Snapshot& snapshot, const SinkLayout& layout, const SchemaColumns& columns,
                      std::span<const EventSet> sets, const Matches& first, const EntryRanges& entries) {
  FillWork work{.layout = layout, .columns = columns, .first_block = first.block, .entry_offset = first.entry_offset};
  bool uses_tags = false;
  for (const RowColumn& column : columns.columns)
    for_each_node(column.expr, [&](const Expr& node) { uses_tags |= node.op == Op::kTag; });
  if (uses_tags) {
    work.dataset = snapshot.store().address();
    work.segment = snapshot.manifest().segments[first.extent->segment].name;
  }
  visit_entries(first, entries, [&](const Matches& matches) {
    const std::size_t slot = sets[0].slot_of(*first.extent, matches.block);
    for (const EventSet& set : sets) work.masks[matches.block].emplace_back().append(set.mask(slot));
  });
  return work;
}

std::string fill_from_columns(const ReadTask& task, const ReadReply& read) {
  const auto work = decode<FillWork>(task.fill_work);
  const std::shared_ptr<Store> store = work.segment.empty() ? nullptr : open_store(work.dataset);
  const std::vector<std::string> no_names;
  ColumnEvaluator evaluator(work.columns, no_names,
                            store ? std::make_shared<const Segment>(*store, work.segment) : nullptr);

  GroupStates groups;
  std::vector<SinkState>& states = states_of(groups, 0, work.layout.sinks);
  const FileRecord file{.source = task.source};
  const Matches first{.file = &file, .block = work.first_block, .entry_offset = work.entry_offset};
  evaluator.evaluate(first, read, [&](Rows::Data& rows) {
    const std::vector<Buffer<std::uint64_t>>& stored = work.masks.at(rows.matches.block);
    const std::vector<BlockMask> masks(stored.begin(), stored.end());
    work.layout.fill(states, batch_of(rows, masks));
  });
  return encode(states);
}

}  // namespace skimdex
