#include "execute/fill_work.h"

namespace skimdex::execute {

FillWork FillWork::of(const tag_index::Snapshot& snapshot, const aggregate::SinkLayout& layout,
                      const query::SchemaColumns& columns, std::span<const query::EventSet> sets,
                      const query::Matches& first, const EntryRanges& entries) {
  FillWork work{.layout = layout,
                .columns = columns,
                .first_block = first.block,
                .entry_offset = first.entry_offset,
                .file_entries = first.file->entries()};
  bool uses_tags = false;
  for (const query::RowColumn& column : columns.columns)
    expr::for_each_node(column.expr, [&](const expr::Expr& node) { uses_tags |= node.op == expr::Op::kTag; });
  if (uses_tags) {
    work.dataset = snapshot.store().address();
    work.segment = first.extent->segment.name;
  }
  query::visit_entries(first, entries, [&](const query::Matches& matches) {
    const std::size_t slot = query::EventSet::slot_of(*first.extent, matches.block);
    for (const query::EventSet& set : sets) work.masks[matches.block].emplace_back().append(set.mask(slot));
  });
  return work;
}

std::shared_ptr<const tag_index::Segment> FillWorker::segment_of(const FillWork& work,
                                                                 const tasks::BlockCachePlace& cache) {
  if (work.segment.empty()) return nullptr;
  if (std::string address = work.dataset + '/' + work.segment; !segment_ || address != segment_address_) {
    segment_.reset();
    store_ = storage::open_store(work.dataset, {cache.enabled, cache.folder, cache.disk_bytes});
    segment_ = std::make_shared<const tag_index::Segment>(*store_, work.segment);
    segment_address_ = std::move(address);
  }
  return segment_;
}

std::string FillWorker::fill(const tasks::ReadTask& task, const tasks::ReadReply& read,
                             const tasks::BlockCachePlace& cache) {
  const auto work = decode<FillWork>(task.fill_work);
  const std::vector<std::string> no_names;
  query::ColumnEvaluator evaluator(work.columns, no_names, segment_of(work, cache));

  aggregate::GroupStates groups;
  std::vector<aggregate::SinkState>& states = aggregate::states_of(groups, 0, work.layout.sinks);
  const tag_index::FileRecord file{.source = task.source, .tree = TreeInfo{.entries = work.file_entries}};
  const query::Matches first{.file = &file, .block = work.first_block, .entry_offset = work.entry_offset};
  evaluator.evaluate(first, read, [&](Rows::Data& rows) {
    const std::vector<Buffer<std::uint64_t>>& stored = work.masks.at(rows.matches.block);
    const std::vector<aggregate::BlockMask> masks(stored.begin(), stored.end());
    work.layout.fill(states, aggregate::batch_of(rows, masks));
  });
  return encode(states);
}

}  // namespace skimdex::execute
