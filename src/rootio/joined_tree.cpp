#include "rootio/joined_tree.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <numeric>

#include "rootio/columns.h"
#include "rootio/skim/read_source.h"

namespace skimdex::rootio {
namespace {

/// A piece takes about this much of its file, with all columns.
constexpr double kPieceBytes = 64e6;
constexpr double kMaxPieceEntries = 1 << 22;
/// If this many entries of a piece are wanted out of order, the next events will want others between them.
constexpr std::size_t kMinScatteredEntries = 4096;

/// Returns the size of each packed row, or 0 if it varies.
std::size_t packed_width(const ColumnInfo& column, bool lengths_only) {
  if (lengths_only) return sizeof(std::uint32_t);
  return column.is_array || column.type == Type::kText ? 0 : size_of(column.type);
}

/// Rows of varying size start with the offset of each and of the end. A text is its size and its characters.
Buffer<char> packed(ColumnData data, std::size_t width, bool lengths_only) {
  if (lengths_only) data.bytes.clear();
  if (lengths_only) data.bytes.append(bytes_of(data.lengths));
  if (width > 0) return std::move(data.bytes);
  Buffer<std::uint64_t> offsets(1, (data.rows() + 1) * sizeof(std::uint64_t));
  std::string texts;
  for (std::size_t row = 0, next = 0; row < data.rows(); ++row) {
    const std::size_t count = data.is_array ? data.lengths[row] : 1;
    for (std::size_t i = 0; data.type == Type::kText && i < count; ++i) serial::put(texts, data.texts[next + i]);
    next += count;
    offsets.push_back(offsets[0] + (data.type == Type::kText ? texts.size() : next * size_of(data.type)));
  }
  Buffer<char> all;
  for (const std::string_view part : {bytes_of(offsets), bytes_of(data.bytes), std::string_view(texts)})
    all.append(part);
  return all;
}

/// Returns the index of the last of the ascending `starts` that is not above `entry`. It has no branch to mispredict.
std::size_t last_not_above(std::span<const std::uint64_t> starts, std::uint64_t entry) {
  std::size_t first = 0;
  for (std::size_t count = starts.size(); count > 1; count -= count / 2)
    first += starts[first + count / 2] <= entry ? count / 2 : 0;
  return first;
}

}  // namespace

/// Puts packed rows, which come piece by piece, in the order of the events.
class JoinedTree::Gatherer {
 public:
  Gatherer(const ColumnInfo& column, bool lengths_only, std::size_t rows)
      : column_(column),
        lengths_only_(lengths_only),
        width_(packed_width(column, lengths_only)),
        bytes_(rows * width_, 0),
        places_(width_ == 0 ? rows : 0, {}) {}

  /// `wanted` counts the rows of `rows`.
  void take(const char* rows, std::span<const Wanted> wanted) {
    const auto copy_all = [&]<typename Word>(Word) {
      for (const auto [row, entry] : wanted)
        std::memcpy(&bytes_[row * sizeof(Word)], rows + entry * sizeof(Word), sizeof(Word));
    };
    if (width_ > 0) return visit_number(lengths_only_ ? Type::kUInt32 : column_.type, copy_all);
    const auto* offsets = reinterpret_cast<const std::uint64_t*>(rows);
    for (const auto [row, entry] : wanted) {
      places_[row] = {bytes_.size(), bytes_.size() + offsets[entry + 1] - offsets[entry]};
      bytes_.append({rows + offsets[entry], rows + offsets[entry + 1]});
    }
  }

  ColumnData finish() && {
    ColumnData data{column_.type, column_.is_array};
    if (lengths_only_) data.lengths.append(values_in<std::uint32_t>(bytes_of(bytes_)));
    if (!lengths_only_ && width_ > 0) data.bytes = std::move(bytes_);
    for (const EntryRange& place : places_) {
      const std::string_view row = bytes_of(bytes_).substr(place.begin, place.end - place.begin);
      const std::size_t before = data.value_count();
      if (data.type != Type::kText) data.bytes.append(row);
      for (Cursor in(row); data.type == Type::kText && !in.at_end();) serial::get(in, data.texts.emplace_back());
      if (data.is_array) data.lengths.push_back(data.value_count() - before);
      if (!data.is_array && row.empty()) data.texts.emplace_back();
    }
    return data;
  }

 private:
  const ColumnInfo& column_;
  bool lengths_only_;
  std::size_t width_;
  Buffer<char> bytes_;
  /// Where each row of varying size lies in `bytes_`.
  Buffer<EntryRange> places_;
};

JoinedTree::JoinedTree(const tag_index::Join& join, const std::string& dataset, Heartbeat heartbeat)
    : join_(join),
      sources_(join.sources_in(dataset)),
      heartbeat_(std::move(heartbeat)),
      columns_(join.event_columns()) {
  for (std::size_t file = 0; file < sources_.size(); ++file) {
    const std::uint64_t entries = join.files[file].entries;
    const double fitting =
        kPieceBytes * static_cast<double>(entries) / static_cast<double>(sources_[file].stamp.size_bytes);
    const auto step = static_cast<std::uint64_t>(std::clamp(fitting, 1.0, kMaxPieceEntries));
    for (std::uint64_t entry = 0; entry < entries; entry += step) {
      pieces_.push_back({file, {entry, std::min(entry + step, entries)}});
      starts_.push_back(starts_.back() + pieces_.back().entries.end - entry);
    }
  }
}

ColumnSource& JoinedTree::open(std::size_t file) {
  if (tree_ && open_file_ == file) return *tree_;
  earlier_bytes_ = bytes_read();
  tree_.reset();
  file_ = std::make_unique<SourceFile>(sources_[file], heartbeat_);
  tree_ = open_columns(*file_, join_.rule.tree);
  open_file_ = file;
  return *tree_;
}

double JoinedTree::bytes_per_entry(std::size_t column) {
  if (const std::size_t width = columns_[column].type == Type::kOpaque ? 1 : packed_width(columns_[column], false);
      width > 0 || pieces_.empty())
    return static_cast<double>(width);
  double bytes = 0;
  const std::size_t file = tree_ ? open_file_ : pieces_[0].file;
  read_source(sources_[file], [&] {
    const std::vector<ColumnInfo>& own = open(file).columns();
    bytes = tree_->bytes_per_entry(std::ranges::find(own, join_.columns[column].name, &ColumnInfo::name) - own.begin());
  });
  return bytes;
}

Buffer<char> JoinedTree::read_packed(const Piece& piece, const ColumnRequest& request, const EntryRanges& entries) {
  const ColumnInfo& column = join_.columns[request.column];
  ColumnData data;
  try {
    read_source(sources_[piece.file], [&] {
      const std::vector<ColumnInfo>& own = open(piece.file).columns();
      const std::size_t index = std::ranges::find(own, column.name, &ColumnInfo::name) - own.begin();
      data = std::move(tree_->read(std::array{ColumnRequest{index, request.lengths_only}}, entries)[0]);
      if (data.rows() != count_entries(entries)) fail(ErrorCode::kDamaged, "{} has too few entries", column.name);
    });
  } catch (const Error&) {
    tree_.reset();
    throw;
  }
  return packed(std::move(data), packed_width(column, request.lengths_only), request.lengths_only);
}

EntryRange JoinedTree::copy_column(const Piece& piece, const ColumnRequest& request) {
  std::string path = std::filesystem::temp_directory_path() / "skimdex-join-XXXXXX";
  if (copies_.number() < 0) {
    copies_ = Descriptor(::mkostemp(path.data(), O_CLOEXEC));
    if (copies_.number() < 0) fail_errno("create", path);
    ::unlink(path.c_str());
  }
  const Buffer<char> rows = read_packed(piece, request, {piece.entries});
  // A mapping starts at a page.
  const auto page = static_cast<std::uint64_t>(::getpagesize());
  const std::uint64_t begin = (copied_bytes_ + page - 1) / page * page;
  if (::lseek(copies_.number(), static_cast<off_t>(begin), SEEK_SET) < 0) fail_errno("write", path);
  write_all(copies_, bytes_of(rows), path);
  copied_bytes_ = begin + rows.size();
  return {begin, copied_bytes_};
}

void JoinedTree::gather(std::size_t number, std::span<const Wanted> wanted, const ColumnRequest& request,
                        Gatherer& gatherer) {
  const Piece& piece = pieces_[number];
  Use& use = uses_[{number, request.column, request.lengths_only}];
  if (!use.copy) {
    const auto [first, last] = std::ranges::minmax(wanted, {}, &Wanted::entry);
    use.entries_spanned += last.entry - first.entry + 1;
    const bool is_scattered =
        wanted.size() >= kMinScatteredEntries && !std::ranges::is_sorted(wanted, {}, &Wanted::entry);
    if (is_scattered || use.entries_spanned > piece.entries.end - piece.entries.begin)
      use.copy = copy_column(piece, request);
  }
  if (use.copy) {
    const std::size_t size = use.copy->end - use.copy->begin;
    void* rows = ::mmap(nullptr, size, PROT_READ, MAP_SHARED, copies_.number(), static_cast<off_t>(use.copy->begin));
    if (rows == MAP_FAILED) fail_errno("read", "a temporary file");
    const std::shared_ptr<void> mapping(rows, [size](void* own) { ::munmap(own, size); });
    return gatherer.take(static_cast<const char*>(rows), wanted);
  }
  std::vector<Wanted> sorted(wanted.begin(), wanted.end());
  if (!std::ranges::is_sorted(sorted, {}, &Wanted::entry)) std::ranges::sort(sorted, {}, &Wanted::entry);
  EntryRanges entries;
  std::uint32_t count = 0;
  for (Wanted& each : sorted) {
    const std::uint64_t entry = piece.entries.begin + each.entry;
    if (entries.empty() || entries.back().end <= entry) {
      add_range(entries, {entry, entry + 1});
      ++count;
    }
    each.entry = count - 1;
  }
  gatherer.take(read_packed(piece, request, entries).data(), sorted);
}

std::vector<ColumnData> JoinedTree::read(std::span<const ColumnRequest> requests, const JoinMatches& matches) {
  std::vector<std::optional<Gatherer>> gatherers(requests.size());
  for (std::size_t i = 0; i < requests.size(); ++i) {
    if (requests[i].column >= join_.columns.size()) continue;
    gatherers[i].emplace(columns_[requests[i].column], !wants_values(requests[i], columns_), matches.size());
  }
  std::vector<Buffer<Wanted>> by_piece(pieces_.size());
  const bool reads_files = std::ranges::any_of(gatherers, [](const auto& each) { return each.has_value(); });
  for (std::uint32_t row = 0; reads_files && row < matches.size(); ++row) {
    if (matches[row] == 0) continue;
    if (matches[row] > starts_.back())
      fail(ErrorCode::kDamaged, "an event is matched with no entry of {}", join_.rule.name);
    const std::size_t piece = last_not_above(starts_, matches[row] - 1);
    by_piece[piece].push_back({row, static_cast<std::uint32_t>(matches[row] - 1 - starts_[piece])});
  }
  for (std::size_t piece = 0; piece < pieces_.size(); ++piece) {
    if (by_piece[piece].empty()) continue;
    heartbeat_();
    sources::require_unchanged(sources_[pieces_[piece].file]);
    for (std::size_t i = 0; i < requests.size(); ++i) {
      if (gatherers[i]) gather(piece, by_piece[piece], requests[i], *gatherers[i]);
    }
  }
  std::vector<ColumnData> results;
  for (std::size_t i = 0; i < requests.size(); ++i) {
    ColumnData& data = results.emplace_back(gatherers[i] ? std::move(*gatherers[i]).finish()
                                                         : ColumnData{columns_[requests[i].column].type});
    if (gatherers[i]) continue;
    if (data.type == Type::kBool) {
      std::ranges::transform(matches, data.extend<std::uint8_t>(matches.size()),
                             [](std::uint64_t match) { return match != 0; });
    } else {
      std::ranges::transform(matches, data.extend<std::uint64_t>(matches.size()),
                             [](std::uint64_t match) { return match - (match != 0 ? 1 : 0); });
    }
  }
  return results;
}

std::vector<std::shared_ptr<JoinedTree>> JoinedTrees::of(const std::vector<tag_index::Join>& joins,
                                                         const std::string& dataset) {
  std::vector<std::shared_ptr<JoinedTree>> all;
  auto earlier = std::exchange(trees_, {});
  for (const tag_index::Join& join : joins) {
    const std::string key = digest(dataset + encode(join));
    if (!earlier.contains(key)) earlier[key] = std::make_shared<JoinedTree>(join, dataset, heartbeat_);
    all.push_back(trees_[key] = earlier[key]);
  }
  return all;
}

}  // namespace skimdex::rootio
