#include "dataset/copying.h"

#include <fmt/ranges.h>

#include "base/report.h"
#include "base/text.h"
#include "dataset/id_groups.h"

namespace skimdex {
namespace {

constexpr std::size_t kMostExamples = 10;

}  // namespace

SkimSource skim_source(const Snapshot& snapshot, std::uint64_t number) {
  const FileRecord& file = snapshot.file(number);
  return {number, file.source, file.identity, file.tree, file.side_trees, file.others};
}

std::vector<SkimSource> skim_sources(const Snapshot& snapshot) {
  std::vector<SkimSource> sources;
  for (std::uint64_t number = 0; number < snapshot.manifest().file_numbers; ++number) {
    if (!snapshot.file(number).source.address.empty()) sources.push_back(skim_source(snapshot, number));
  }
  return sources;
}

void require_unchanged(const Snapshot& snapshot, const Share& share) {
  const std::vector<std::uint64_t> starts = file_starts(snapshot);
  for (std::uint64_t number = 0; number < snapshot.manifest().file_numbers; ++number) {
    const SourceRef& source = snapshot.file(number).source;
    if (!source.address.empty() && touches(share, starts, number)) require_unchanged(source);
  }
}

CopyFilter::CopyFilter(const Snapshot& snapshot, const std::function<void(const MatchVisitor&)>& feed,
                       const RunOptions& run)
    : copies_(later_copies(snapshot, feed, run)) {}

CopyFilter::CopyFilter(Query& query, Cut cut)
    : CopyFilter(
          query.snapshot(),
          [&](const MatchVisitor& take) {
            cut.shard = {};
            query.for_each(cut, take);
            // The pass that copies then finds the selection remembered.
            query.cache().flush();
          },
          query.run()) {}

MatchVisitor CopyFilter::before(MatchVisitor next) {
  return [this, next = std::move(next)](Matches matches) {
    const std::size_t slot = copies_.slot_of(*matches.extent, matches.block);
    Positions kept;
    for (const std::uint32_t row : matches.rows)
      copies_.has(slot, row) ? note_dropped(matches, row) : kept.push_back(row);
    matches.rows = kept;
    if (!kept.empty()) next(matches);
  };
}

void CopyFilter::note_dropped(const Matches& matches, std::uint32_t row) {
  if (++dropped_ > kMostExamples) return;
  const IdFields fields = all_id_fields(copies_.snapshot());
  IdReader ids(copies_.snapshot(), matches.extent->segment, fields);
  ids.load(matches.block, {&row, 1});
  const Id id = ids.at(0);
  examples_.push_back(fmt::format("{} in entry {} of {}", fmt::join(std::span(id).first(fields.size()), ":"),
                                  row + matches.entry_offset, matches.file->source.address));
}

void CopyFilter::notify_dropped(const RunOptions& run) const {
  if (dropped_ == 0) return notify(run, "no id came twice, so nothing was dropped");
  notify(run,
         "dropped {} whose id came before. Some trees repeat an id on purpose, such as one entry a candidate:\n  {}{}",
         counted(dropped_, "event"), fmt::join(examples_, "\n  "),
         dropped_ > kMostExamples ? "\n  and more; `skimdex duplicates` with the same cut lists all copies" : "");
}

}  // namespace skimdex
