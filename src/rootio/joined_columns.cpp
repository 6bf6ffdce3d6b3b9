#include "rootio/joined_columns.h"

#include <fcntl.h>

#include "tag_index/inventory.h"
#include "tag_index/stored_tags.h"

namespace skimdex::rootio {
namespace {

class JoinedColumns final : public ColumnSource {
 public:
  using MatchReader = std::function<JoinMatches(EntryRange entries)>;

  JoinedColumns(std::shared_ptr<JoinedTree> tree, std::uint64_t entries, MatchReader read_matches)
      : tree_(std::move(tree)),
        entries_(entries),
        read_matches_(std::move(read_matches)),
        bytes_before_(tree_->bytes_read()) {}

  [[nodiscard]] std::uint64_t entries() const override { return entries_; }
  [[nodiscard]] const std::vector<ColumnInfo>& columns() const override { return tree_->columns(); }
  [[nodiscard]] double bytes_per_entry(std::size_t column) const override { return tree_->bytes_per_entry(column); }
  [[nodiscard]] std::uint64_t bytes_read() const override { return tree_->bytes_read() - bytes_before_; }

  std::vector<ColumnData> read(std::span<const ColumnRequest> requests, const EntryRanges& entries) override {
    // Ranges that lie close together share one read of the matches.
    constexpr std::uint64_t kMaxGap = 4096;
    constexpr std::uint64_t kMaxSpan = 1 << 20;
    JoinMatches matches;
    for (auto first = entries.begin(); first != entries.end();) {
      auto last = first;
      while (last + 1 != entries.end() && last[1].begin - last->end <= kMaxGap &&
             last[1].end - first->begin <= kMaxSpan)
        ++last;
      const std::uint64_t begin = first->begin;
      const JoinMatches near = read_matches_({begin, last->end});
      for (; first <= last; ++first)
        matches.append(std::span(near).subspan(first->begin - begin, first->end - first->begin));
    }
    return tree_->read(requests, matches);
  }

 private:
  std::shared_ptr<JoinedTree> tree_;
  std::uint64_t entries_;
  MatchReader read_matches_;
  std::uint64_t bytes_before_;
};

/// The tags of one file of a dataset.
struct FileTags {
  explicit FileTags(const tag_index::JoinPlace& place)
      : snapshot(storage::open_store(place.dataset), place.version), tags(snapshot.store()) {
    tags.select_file(snapshot.file(place.file_number), {});
  }

  tag_index::Snapshot snapshot;
  tag_index::StoredTags tags;
};

}  // namespace

void add_new_joins(EventColumns& columns, const std::vector<std::shared_ptr<JoinedTree>>& trees,
                   const std::vector<std::string>& match_paths, const tasks::ScannedFile& scanned) {
  for (std::size_t i = 0; i < trees.size(); ++i) {
    const auto read = [path = match_paths.at(i), first = scanned.rows.begin](EntryRange entries) {
      JoinMatches matches(entries.end - entries.begin);
      const std::span bytes(reinterpret_cast<char*>(matches.data()), bytes_of(matches).size());
      if (read_at(open_file(path, O_RDONLY), (first + entries.begin) * sizeof matches[0], bytes, path) != bytes.size())
        fail(ErrorCode::kFailed, "{} is cut short", path);
      return matches;
    };
    columns.add_joined(std::make_unique<JoinedColumns>(trees[i], columns.entries(), read));
  }
}

void add_stored_joins(EventColumns& columns, const tag_index::JoinPlace& place, JoinedTrees& trees) {
  const auto file = std::make_shared<FileTags>(place);
  const tag_index::Settings& settings = file->snapshot.manifest().settings;
  if (settings.joins_digest() != place.digest)
    fail(ErrorCode::kSourceChanged, "it was matched with other files of a join; run `skimdex index` again");
  for (std::size_t i = 0; std::shared_ptr<JoinedTree>& tree : trees.of(settings.joins, place.dataset)) {
    const auto read = [file, &join = settings.joins[i++]](EntryRange entries) {
      const ColumnData found = file->tags.read(join.name_of(tag_index::Join::kFoundColumn), Type::kBool, entries);
      JoinMatches matches;
      matches.append(
          file->tags.read(join.name_of(tag_index::Join::kEntryColumn), Type::kUInt64, entries).values<std::uint64_t>());
      for (std::size_t row = 0; row < matches.size(); ++row) matches[row] += found.values<std::uint8_t>()[row];
      return matches;
    };
    columns.add_joined(std::make_unique<JoinedColumns>(std::move(tree), columns.entries(), read));
  }
}

}  // namespace skimdex::rootio
