#include "dataset/copying.h"

#include <fmt/ranges.h>

#include "base/report.h"
#include "base/text.h"
#include "dataset/id_groups.h"
#include "dataset/remote/source_bytes.h"

namespace skimdex {
namespace {

constexpr std::size_t kMostExamples = 10;

}  // namespace

SkimSource skim_source(const Snapshot& snapshot, std::uint64_t number) {
  const FileRecord& file = snapshot.file(number);
  SkimSource source{number,          file.source,  file.identity, file.tree,
                    file.side_trees, file.objects, file.others,   label_value(file.labels(), kVersionLabel)};
  for (const Friend& other : file.additions.friends) {
    source.friends.push_back(
        {.number = number, .source = other.source, .identity = other.identity, .tree = other.tree, .name = other.name});
    source.friends.back().member = source.friends.size();
  }
  return source;
}

SkimSource source_at(const Snapshot& snapshot, SourcePlace place) {
  if (place.member > served_file(snapshot, place.file).additions.friends.size())
    fail(ErrorCode::kBadRequest, "file {} has no friend number {}", place.file, place.member);
  SkimSource source = skim_source(snapshot, place.file);
  return std::move(place.member == 0 ? source : source.friends[place.member - 1]);
}

std::vector<SkimSource> skim_sources(const Snapshot& snapshot, const std::vector<std::uint64_t>& numbers) {
  std::vector<SkimSource> sources;
  sources.reserve(numbers.size());
  for (const std::uint64_t number : numbers) sources.push_back(skim_source(snapshot, number));
  for (std::uint64_t number = 0; sources.empty() && number < snapshot.manifest().file_numbers; ++number) {
    if (!snapshot.file(number).tree) continue;
    SkimSource& model = sources.emplace_back(skim_source(snapshot, number));
    for (TreeInfo& side : model.side_trees) side.entries = 0;
    model.objects.clear();
  }
  return sources;
}

void require_unchanged(const Query& query, const std::vector<std::uint64_t>& numbers, const Share& share) {
  const std::vector<std::uint64_t> starts = file_starts(query.snapshot());
  std::vector<std::uint64_t> touched;
  std::ranges::copy_if(numbers, std::back_inserter(touched),
                       [&](std::uint64_t number) { return touches(share, starts, number); });
  query.state().require_unchanged(touched, query.run());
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
