#include "cache/cache.h"

#include "base/checksum.h"
#include "base/environment.h"
#include "base/fork.h"
#include "base/ranges.h"
#include "base/report.h"
#include "base/text.h"
#include "cache/compression.h"

namespace skimdex::cache {
namespace {

namespace fs = std::filesystem;

/// A new name starts an empty cache. Change it whenever the tables of the catalog change.
constexpr const char* kFormatFolder = "v1";
/// Raise it whenever the format of chunks changes. The old ones are then never found, and are evicted in time.
constexpr std::uint32_t kChunkFormat = 2;
constexpr std::uint64_t kDefaultLimitBytes = 2'000'000'000;
constexpr std::uint64_t kMaxPendingBytes = 16 << 20;
constexpr double kUsesOfWarming = 4;
/// Drafts lie beside all that the cache holds, so they are admitted when they reach this part of its limit.
constexpr std::uint64_t kLimitForEachDraftedByte = 16;
/// What a column takes beside its bytes, with some slack.
constexpr std::uint64_t kOverheadOfColumn = 256;

/// Returns the cache's folder, or an empty path if none is configured and the user has no home.
fs::path folder_of(const CacheOptions& options) {
  fs::path folder = options.folder.empty() ? env_variable("SKIMDEX_CACHE") : options.folder;
  if (folder.empty() && env_variable("XDG_CACHE_HOME").starts_with('/'))
    folder = env_variable("XDG_CACHE_HOME") + "/skimdex";
  if (folder.empty() && !env_variable("HOME").empty()) folder = env_variable("HOME") + "/.cache/skimdex";
  return folder.empty() ? folder : fs::absolute(folder) / kFormatFolder;
}

std::uint64_t limit_of(const CacheOptions& options) {
  if (options.disk_bytes) return *options.disk_bytes;
  const std::string text = env_variable("SKIMDEX_CACHE_SIZE");
  if (text.empty()) return kDefaultLimitBytes;
  if (const std::optional<std::uint64_t> size = size_in(text)) return *size;
  fail(ErrorCode::kBadRequest, "SKIMDEX_CACHE_SIZE is '{}', and must be a size such as 500M or 20G", text);
}

/// Runs `work` for a command that manages the cache itself, and so may throw. A damaged cache is erased and retried.
template <typename Work>
auto manage(const CacheOptions& options, const Work& work) {
  const fs::path folder = folder_of(options);
  if (folder.empty()) fail(ErrorCode::kBadRequest, "there is no cache folder; set SKIMDEX_CACHE");
  const std::uint64_t limit = limit_of(options);
  const auto attempt = [&] {
    DiskCache disk(folder, limit);
    return work(disk);
  };
  try {
    return attempt();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kDamaged) fail(error.code(), "the cache {}: {}", folder.native(), error.what());
    DiskCache::erase(folder);
    return attempt();
  }
}

}  // namespace

std::string cache_key(const SourceRef& source, const std::string& part) {
  const std::string bytes = source.content.empty() ? encode(source.inode_mark) : source.content;
  return cache_key(source.identity + bytes + encode(source.checksums.object.empty()), source.stamp, part);
}

std::string cache_key(const std::string& address, const FileStamp& stamp, const std::string& part) {
  return digest(encode(kChunkFormat) + encode(address) + encode(stamp) + part);
}

std::uint64_t Cache::limit_bytes() {
  if (!limit_bytes_) {
    folder_ = run_.cache.enabled ? folder_of(run_.cache) : fs::path();
    limit_bytes_ = folder_.empty() ? 0 : limit_of(run_.cache);
  }
  return *limit_bytes_;
}

void Cache::give_up(std::string_view cause) {
  if (limit_bytes() == 0) return;
  notify(run_, "warning: going on without the cache {}: {}", folder_.parent_path().native(), cause);
  limit_bytes_ = 0;
}

template <typename Work>
void Cache::with_disk(const Work& work) {
  if (limit_bytes() == 0) return;
  const auto no_fork = hold_off_fork();
  try {
    work(disk_ ? *disk_ : disk_.emplace(folder_, limit_bytes()));
  } catch (const std::exception& error) {
    disk_.reset();
    const auto* own = dynamic_cast<const Error*>(&error);
    if (own == nullptr || own->code() != ErrorCode::kDamaged || std::exchange(was_erased_, true)) {
      return give_up(error.what());
    }
    notify(run_, "warning: the cache {} is damaged ({}), and starts afresh", folder_.parent_path().native(),
           error.what());
    pending_.pieces_hit.clear();
    pending_.pieces_damaged.clear();
    try {
      DiskCache::erase(folder_);
    } catch (const std::exception&) {
      limit_bytes_ = 0;
    }
  }
}

RamCache::Bytes Cache::load(const std::string& source, const Piece& piece) {
  // The key covers both the bytes, through the piece's checksum, and what this row of the catalog says that they are.
  const std::uint64_t key =
      checksum(source + encode(piece.entries) + encode(piece.branches) + encode(piece.content_checksum));
  RamCache::Bytes bytes = ram_ != nullptr ? ram_->find(key, piece.rank) : nullptr;
  if (bytes) return bytes;
  with_disk([&](DiskCache& disk) {
    if (std::optional<std::string> stored = disk.read(source, piece)) {
      bytes = std::make_shared<const std::string>(std::move(*stored));
      if (ram_ != nullptr) ram_->offer(key, piece.rank, bytes, run_.cache.ram_bytes);
    } else if (disk.still_holds(piece)) {
      pending_.pieces_damaged.push_back(piece.id);
    }
  });
  return bytes;
}

EntryRanges Cache::find(const std::string& source, const EntryRanges& wanted, const BranchSet& branches,
                        const HitVisitor& on_hit, std::uint64_t max_bytes) {
  std::vector<Piece> pieces;
  with_disk([&](DiskCache& disk) { pieces = disk.pieces(source, wanted, branches); });
  EntryRanges missing = wanted;
  for (const Piece& piece : pieces) {
    EntryRanges taken = intersection(missing, piece.entries);
    const RamCache::Bytes bytes = taken.empty() || piece.size > max_bytes ? nullptr : load(source, piece);
    if (!bytes) continue;
    max_bytes -= bytes->size();
    missing = difference(missing, taken);
    pending_.pieces_hit.push_back(piece.id);
    pending_.hits += count_entries(taken);
    note_asked(source, taken, bytes->size() * count_entries(taken) / count_entries(piece.entries));
    on_hit(*bytes, std::move(taken));
  }
  return missing;
}

EntryRanges Cache::cached_entries(const std::string& source, EntryRange span) {
  EntryRanges held;
  with_disk([&](DiskCache& disk) {
    for (const Piece& piece : disk.pieces(source, {span}, std::nullopt)) held = set_union(held, piece.entries);
  });
  return held;
}

void Cache::offer(const std::string& source, Frame frame, BranchSet branches) {
  if (limit_bytes() == 0) {
    events_refused_ += count_entries(frame.entries);
    return;
  }
  pending_.misses += count_entries(frame.entries);
  const auto offer = pending_.offers.emplace(source, CacheUpdate::Offer{std::move(frame), std::move(branches)});
  note_asked(source, offer->second.frame.entries, offer->second.frame.slice.size);
}

void Cache::note_asked(const std::string& source, const EntryRanges& entries, std::uint64_t bytes) {
  EntryRanges& asked = pending_.asked[source];
  asked = set_union(asked, entries);
  count_traffic(bytes);
  note_growth(2 * bytes_of(entries).size() + 256);
}

void Cache::count_traffic(std::uint64_t bytes) {
  // However much one command reads, it ages the cache no more than filling the cache once would.
  const std::uint64_t counted = std::min(bytes, limit_bytes() - std::min(traffic_bytes_, limit_bytes()));
  traffic_bytes_ += counted;
  pending_.traffic_bytes += counted;
}

void Cache::note_growth(std::uint64_t bytes) {
  pending_bytes_ += bytes;
  if (pending_bytes_ > kMaxPendingBytes) flush();
}

std::optional<Cache::SelectionMatch> Cache::find_selection(const std::string& source,
                                                           const std::vector<std::string>& terms) {
  std::vector<StoredSelection> stored;
  with_disk([&](DiskCache& disk) { stored = disk.selections(source); });
  std::optional<SelectionMatch> recalled;
  for (StoredSelection& selection : stored) {
    if (!std::ranges::includes(terms, selection.terms)) continue;
    EntryRanges entries = decode_ranges(selection.encoded_entries);
    const bool is_exact = selection.terms == terms;
    const bool paired_unevenly = selection.paired_unevenly || (recalled && recalled->paired_unevenly);
    recalled = {recalled ? intersection(recalled->entries, entries) : std::move(entries), is_exact, paired_unevenly};
    store_selection(source, std::move(selection));
    if (is_exact) break;
  }
  return recalled;
}

void Cache::store_selection(const std::string& source, StoredSelection selection) {
  if (limit_bytes() == 0) return;
  const std::size_t bytes = selection.encoded_entries.size() + 64 * (selection.terms.size() + 2);
  pending_.selections.emplace(source, std::move(selection));
  note_growth(bytes);
}

bool Cache::has_columns(const std::string& prefix) {
  std::error_code ignored;
  bool has_some = false;
  if (limit_bytes() > 0 && (disk_ || fs::exists(folder_, ignored)))
    with_disk([&](DiskCache& disk) { has_some = disk.has_sources(prefix); });
  return has_some;
}

std::vector<Cache::Column> Cache::find_column(const std::string& source, EntryRange entries) {
  std::vector<Column> found;
  with_disk([&](DiskCache& disk) {
    for (const Piece& piece : disk.pieces(source, {entries}, std::nullopt)) {
      if (std::optional<SharedBytes> content = disk.map(source, piece)) {
        found.push_back({piece.entries.at(0), std::move(*content), piece.id});
      } else if (disk.still_holds(piece)) {
        pending_.pieces_damaged.push_back(piece.id);
      }
    }
  });
  return found;
}

void Cache::reject(const Column& damaged) { pending_.pieces_damaged.push_back(damaged.id); }

std::uint64_t Cache::count_column(const std::string& source, const Column& column) {
  if (!columns_counted_.insert(checksum(source + encode(column.entries))).second) return 0;
  column_bytes_ += column.content.bytes.size() + kOverheadOfColumn;
  return column.content.bytes.size();
}

void Cache::note_use(const std::string& source, const EntryRanges& entries, const Column* column) {
  if (limit_bytes() > 0) note_asked(source, entries, column == nullptr ? 0 : count_column(source, *column));
}

HeatMap Cache::heat(const std::string& source) {
  HeatMap found({}, 0);
  with_disk([&](DiskCache& disk) { found = disk.heat(source); });
  return found;
}

std::uint64_t Cache::room_for_columns() {
  const std::uint64_t room = were_columns_refused_ ? 0 : DiskCache::room_for_pieces(limit_bytes());
  return room - std::min(room, column_bytes_);
}

std::string Cache::draft_folder() {
  if (!draft_folder_) with_disk([&](DiskCache& /*disk*/) { draft_folder_.emplace(folder_); });
  return draft_folder_ && limit_bytes() > 0 ? draft_folder_->path() : "";
}

std::vector<Cache::Column> Cache::take_columns(std::span<const ColumnDraft> drafts) {
  std::vector<Column> columns;
  for (const auto& [source, entries, slice] : drafts) {
    if (!drafts_.contains(slice.path)) drafts_.emplace(slice.path, map_file(slice.path));
    const Column& column = columns.emplace_back(entries, drafts_.at(slice.path).part(slice.offset, slice.size));
    were_columns_refused_ |= slice.size + kOverheadOfColumn > room_for_columns();
    if (were_columns_refused_) continue;
    count_traffic(count_column(source, column));
    // An offer is ranked by the uses of its entries, which count even if they have been flushed.
    pending_.asked.try_emplace(source);
    const Slice sealed{slice.path, slice.offset, slice.size, checksum_of_column(column.content.bytes)};
    pending_.offers.emplace(source, CacheUpdate::Offer{{sealed, {entries}}, std::nullopt, true});
  }
  std::uint64_t drafted_bytes = 0;
  for (const auto& [path, file] : drafts_) drafted_bytes += file.bytes.size();
  note_growth(kOverheadOfColumn * drafts.size());
  if (drafted_bytes > limit_bytes() / kLimitForEachDraftedByte) flush();
  return columns;
}

std::optional<Buffer<char>> Cache::find_description(const std::string& key) {
  std::optional<StoredDescription> stored;
  if (const auto pending = pending_.descriptions.find(key); pending != pending_.descriptions.end())
    return decompress(pending->second);
  with_disk([&](DiskCache& disk) { stored = disk.description(key); });
  if (!stored) return std::nullopt;
  Buffer<char> content = decompress(stored->compressed);
  if (!stored->was_used_today) keep_description(key, std::move(stored->compressed));
  return content;
}

void Cache::store_description(const std::string& key, std::string_view content) {
  if (limit_bytes() > 0) keep_description(key, compress(content));
}

void Cache::keep_description(const std::string& key, std::string compressed) {
  const std::size_t bytes = key.size() + compressed.size();
  pending_.descriptions[key] = std::move(compressed);
  note_growth(bytes);
}

void Cache::prioritize(bool pin) {
  flush();
  pending_.uses = kUsesOfWarming;
  pending_.pins = pin;
}

void Cache::flush() {
  const bool saw_damage =
      !pending_.pieces_damaged.empty() || (disk_ && (!disk_->damaged_pieces().empty() || disk_->saw_damaged_row()));
  if (saw_damage && !std::exchange(has_reported_damage_, true)) {
    notify(run_, "warning: parts of the cache {} were damaged, so the sources were read instead",
           folder_.parent_path().native());
  }
  if (pending_bytes_ == 0 && !saw_damage) return;
  Refused refused{.events = pending_.misses};
  with_disk([&](DiskCache& disk) { refused = disk.record(pending_); });
  events_refused_ += refused.events;
  were_columns_refused_ |= refused.columns > 0;
  std::error_code ignored;
  for (const auto& [path, file] : std::exchange(drafts_, {})) fs::remove(path, ignored);
  pending_ = {.uses = pending_.uses, .pins = pending_.pins};
  pending_bytes_ = 0;
}

}  // namespace skimdex::cache

namespace skimdex {

CacheStats cache_stats(const CacheOptions& options) {
  return cache::manage(options, [](cache::DiskCache& disk) { return disk.stats(); });
}

void clear_cache(const CacheOptions& options) {
  cache::manage(options, [](cache::DiskCache& disk) { disk.clear(); });
}

}  // namespace skimdex
