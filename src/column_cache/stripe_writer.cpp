#include "column_cache/stripe_writer.h"

#include <fcntl.h>

#include "base/checksum.h"
#include "tag_index/segment_writer.h"

namespace skimdex::column_cache {
namespace {

/// Bounds the memory of the columns that are read together, and so of one column's stripe.
constexpr double kMaxBytesRead = 128 << 20;
constexpr std::uint64_t kMaxFileBytes = 16 << 20;

/// Collects columns, and writes them to files in large steps.
class Drafts {
 public:
  explicit Drafts(const DraftPlace& place) : place_(place) {}

  void add(std::span<tag_index::TagData> tags, std::uint32_t rows) {
    if (path_.empty()) path_ = fmt::format("{}/{}.columns", place_.folder, unique_name());
    bytes_.resize(bytes_.size() + -bytes_.size() % cache::kPieceAlignment);
    const std::size_t start = bytes_.size();
    tag_index::append_segment(tags, {}, rows, bytes_);
    written_.slices.push_back({path_, start, bytes_.size() - start});
    total_bytes_ += bytes_.size() - start;
    if (bytes_.size() >= place_.file_bytes) write_file();
  }

  [[nodiscard]] bool is_full() const { return total_bytes_ >= place_.max_bytes || !written_.write_failure.empty(); }

  WrittenStripes finish() && {
    write_file();
    if (!written_.write_failure.empty()) written_.slices.clear();
    return std::move(written_);
  }

 private:
  void write_file() {
    try {
      if (!path_.empty()) write_all(open_file(path_, O_WRONLY | O_CREAT | O_EXCL), bytes_, path_);
    } catch (const Error& error) {
      written_.write_failure = error.what();
    }
    path_.clear();
    bytes_.clear();
  }

  const DraftPlace& place_;
  std::string path_;
  std::string bytes_;
  std::uint64_t total_bytes_ = 0;
  WrittenStripes written_;
};

/// An array's lengths come first, so that equal lengths lie alike in all its segments, and are opened only once.
std::vector<tag_index::TagData> tags_of(const ColumnInfo& info, bool lengths_only, ColumnData column) {
  std::vector<tag_index::TagData> tags;
  if (lengths_only) {
    tags.push_back({tag_index::length_tag(info), "", std::move(column)});
  } else if (info.is_array) {
    tags.push_back({tag_index::length_tag(info), "", tag_index::lengths_as_column(column)});
    tags.push_back({info.name, tag_index::length_tag(info), std::move(column)});
  } else {
    tags.push_back({info.name, "", std::move(column)});
  }
  return tags;
}

}  // namespace

std::optional<DraftPlace> DraftPlace::in(cache::Cache& cache) {
  std::string folder = cache.room_for_columns() > 0 ? cache.draft_folder() : "";
  if (folder.empty()) return std::nullopt;
  return DraftPlace{std::move(folder), std::min(kMaxFileBytes, cache::DiskCache::max_file_bytes(cache.limit_bytes())),
                    cache.room_for_columns()};
}

WrittenStripes write_stripes(ColumnSource& source, std::span<const tag_index::Input> inputs, const EntryRanges& stripes,
                             const DraftPlace& place) {
  std::vector<const ColumnInfo*> infos;
  std::vector<double> sizes;
  for (const tag_index::Input& input : inputs) {
    const std::size_t column = tag_index::index_of(source, input.name);
    infos.push_back(&source.columns()[column]);
    const double entry_bytes = input.lengths_only ? sizeof(std::uint32_t) : source.bytes_per_entry(column);
    sizes.push_back(entry_bytes * static_cast<double>(std::min<std::uint64_t>(kStripeRows, source.entries())));
    if (sizes.back() > kMaxBytesRead) return {};
  }
  Drafts drafts(place);
  for (const EntryRange& stripe : stripes) {
    if (drafts.is_full()) break;
    for (std::size_t first = 0, end = 0; first < inputs.size(); first = end) {
      for (double bytes = 0; end < inputs.size() && bytes + sizes[end] <= kMaxBytesRead; ++end) bytes += sizes[end];
      std::vector<ColumnData> columns = tag_index::read_inputs(source, inputs.subspan(first, end - first), {stripe});
      for (std::size_t i = first; i < end; ++i) {
        std::vector tags = tags_of(*infos[i], inputs[i].lengths_only, std::move(columns[i - first]));
        drafts.add(tags, stripe.end - stripe.begin);
      }
    }
  }
  return std::move(drafts).finish();
}

Slice write_ids(ColumnSource& source, const tag_index::Settings& settings, EntryRange entries,
                const std::string& folder) {
  const tag_index::TagSet tag_set(settings, source.columns());
  std::vector<tag_index::TagData> tags = tag_set.read(source, entries, nullptr);
  std::string bytes;
  tag_index::append_segment(tags, tag_set.ids(), entries.end - entries.begin, bytes);
  return ScratchFile(folder + '/' + unique_name()).add(bytes);
}

}  // namespace skimdex::column_cache
