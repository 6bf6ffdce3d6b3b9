#include "cache/disk_cache.h"

#include <sys/stat.h>

#include <cmath>

#include "base/checksum.h"
#include "base/ranges.h"

namespace skimdex::cache {
namespace {

namespace fs = std::filesystem;

/// These are fractions of the size limit. The gap between the first two is slack, so that files are seldom compacted.
constexpr double kShareOfPieces = 0.8;
constexpr double kShareOfSegmentFiles = 0.9;
constexpr double kShareOfHistory = 0.03;
constexpr double kShareOfSelections = 0.03;
constexpr double kShareOfDescriptions = 0.03;
constexpr std::uint64_t kRowBytes = 150;
constexpr std::uint64_t kMaxSegmentFileBytes = 64 << 20;
/// A smaller file of columns is copied, so that the folder holds few files.
constexpr std::uint64_t kMinAdoptedBytes = 1 << 20;
/// The cache's clock advances by one when this many times the size limit has been requested.
constexpr double kHalfLife = 8;
constexpr std::size_t kMaxHistoryBytes = 1 << 20;

// Nothing is synced to disk: data that a power cut damages fails its checksum, and is fetched again. A piece of no
// events is a column.
constexpr const char* kSchema = R"(
  PRAGMA auto_vacuum = FULL;
  BEGIN IMMEDIATE;
  CREATE TABLE IF NOT EXISTS pieces (id INTEGER PRIMARY KEY AUTOINCREMENT, source, entries, branches, pack, position, size, seal,
                                     rank, first, past, events, pinned);
  CREATE INDEX IF NOT EXISTS pieces_by_source ON pieces (source, first);
  CREATE TABLE IF NOT EXISTS history (source PRIMARY KEY, clock, heat);
  CREATE TABLE IF NOT EXISTS selections (source, cut, seal, content, UNIQUE (source, cut));
  CREATE TABLE IF NOT EXISTS descriptions (key PRIMARY KEY, day, seal, content);
  CREATE TABLE IF NOT EXISTS totals (id INTEGER PRIMARY KEY, clock, hits, misses);
  INSERT OR IGNORE INTO totals VALUES (1, 0.0, 0, 0);
  PRAGMA user_version = 2;
  COMMIT;
)";

std::string catalog_in(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder.parent_path(), error);
  if (::mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST) fail_errno("create", folder.native());
  return folder / "catalog.sqlite";
}

std::uint64_t piece_checksum(const std::string& source, const EntryRanges& entries, const BranchSet& branches,
                             std::uint64_t bytes_checksum) {
  return checksum(source + encode(entries) + encode(branches) + encode(bytes_checksum));
}

bool has_all(const BranchSet& held, const BranchSet& wanted) {
  return !held || (wanted && std::ranges::includes(*held, *wanted));
}

void remove_segment_files(const fs::path& folder) {
  for (SegmentFiles files(folder, 0); !files.sizes().empty();) files.remove(files.sizes().begin()->first);
}

double rank_of(double heat, double clock) { return std::log2(heat) + clock; }

std::uint64_t today() {
  return std::chrono::floor<std::chrono::days>(std::chrono::system_clock::now()).time_since_epoch().count();
}

}  // namespace

std::uint64_t checksum_of_column(std::string_view bytes) {
  return checksum(bytes.substr(bytes.size() - std::min<std::size_t>(bytes.size(), kPieceAlignment)));
}

struct DiskCache::Candidate {
  double rank = 0;
  std::uint64_t bytes = 0;
  /// A candidate is either a cached piece, which has an `id`, or a new `offer`.
  std::uint64_t id = 0;
  const std::pair<const std::string, CacheUpdate::Offer>* offer = nullptr;
};

DiskCache::DiskCache(fs::path folder, std::uint64_t limit_bytes)
    : folder_(std::move(folder)), limit_bytes_(limit_bytes), database_(catalog_in(folder_)) {
  database_.run_script("PRAGMA synchronous = OFF");
  if (database_.number("PRAGMA user_version") < 2) database_.run_script(kSchema);
}

void DiskCache::erase(const fs::path& folder) {
  for (const char* name : {"catalog.sqlite", "catalog.sqlite-journal"}) fs::remove(folder / name);
  remove_segment_files(folder);
}

std::vector<Piece> DiskCache::pieces(const std::string& source, const EntryRanges& entries, const BranchSet& branches) {
  std::vector<Piece> found;
  Statement rows = database_.query(
      "SELECT id, entries, branches, pack, position, size, seal, rank FROM pieces "
      "WHERE source = ? AND first < ? AND past > ? "
      "ORDER BY length(branches) > 1, length(branches) DESC, rank DESC",
      source, entries.back().end, entries.front().begin);
  while (rows.next()) {
    try {
      Piece piece{rows.integer(0),
                  decode_ranges(rows.bytes(1)),
                  decode<BranchSet>(rows.bytes(2)),
                  {rows.integer(3), rows.integer(4)},
                  rows.integer(5),
                  rows.integer(6),
                  rows.real(7)};
      if (has_all(piece.branches, branches)) found.push_back(std::move(piece));
    } catch (const Error&) {
      damaged_pieces_.push_back(rows.integer(0));
    }
  }
  return found;
}

std::optional<std::string> DiskCache::read(const std::string& source, const Piece& piece) const {
  try {
    std::string bytes =
        read_part(SegmentFiles::path_of(folder_, piece.location.file), piece.location.offset, piece.size);
    if (piece_checksum(source, piece.entries, piece.branches, checksum(bytes)) == piece.content_checksum) return bytes;
    return std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::optional<SharedBytes> DiskCache::map(const std::string& source, const Piece& piece) {
  const auto [number, offset] = piece.location;
  SharedBytes& file = mapped_[number];
  const auto is_there = [&] {
    return offset % kPieceAlignment == 0 && offset <= file.bytes.size() && piece.size <= file.bytes.size() - offset &&
           piece_checksum(source, piece.entries, piece.branches,
                          checksum_of_column(file.bytes.substr(offset, piece.size))) == piece.content_checksum;
  };
  try {
    // The file may have grown since it was mapped, or its number may have gone to another.
    if (!is_there()) file = map_file(SegmentFiles::path_of(folder_, number));
  } catch (const Error&) {
    return std::nullopt;
  }
  return is_there() ? std::optional(file.part(offset, piece.size)) : std::nullopt;
}

std::uint64_t DiskCache::room_for_pieces(std::uint64_t limit_bytes) {
  return static_cast<std::uint64_t>(kShareOfPieces * static_cast<double>(limit_bytes));
}

std::uint64_t DiskCache::max_file_bytes(std::uint64_t limit_bytes) {
  return std::min(limit_bytes / 16, kMaxSegmentFileBytes);
}

bool DiskCache::has_sources(const std::string& prefix) {
  const std::string past = prefix + '\xff';
  return database_.number("SELECT 1 FROM pieces WHERE source >= ? AND source < ? LIMIT 1", prefix, past) != 0;
}

double DiskCache::clock() {
  Statement row = database_.query("SELECT clock FROM totals");
  if (!row.next() || !(row.real(0) >= 0 && row.real(0) < 1e12)) fail(ErrorCode::kDamaged, "its clock is lost");
  return row.real(0);
}

HeatMap DiskCache::heat(const std::string& source) { return heat(source, clock()); }

HeatMap DiskCache::heat(const std::string& source, double clock) {
  Statement row = database_.query("SELECT heat, clock FROM history WHERE source = ?", source);
  return row.next() ? HeatMap(row.bytes(0), clock - row.real(1)) : HeatMap({}, 0);
}

std::optional<StoredDescription> DiskCache::description(const std::string& key) {
  Statement row = database_.query("SELECT day, seal, content FROM descriptions WHERE key = ?", key);
  if (!row.next()) return std::nullopt;
  StoredDescription stored{std::string(row.bytes(2)), row.integer(0) == today()};
  if (checksum(key + stored.compressed) == row.integer(1)) return stored;
  saw_damaged_description_ = true;
  return std::nullopt;
}

bool DiskCache::still_holds(const Piece& piece) {
  // A writer deletes segment files before it commits, so the catalog agrees with them only under the write lock.
  database_.execute("BEGIN IMMEDIATE");
  const bool holds = database_.number("SELECT count(*) FROM pieces WHERE id = ? AND pack = ? AND position = ?",
                                      piece.id, piece.location.file, piece.location.offset) > 0;
  database_.execute("COMMIT");
  return holds;
}

std::vector<StoredSelection> DiskCache::selections(const std::string& source) {
  std::vector<StoredSelection> found;
  for (Statement rows = database_.query("SELECT seal, content FROM selections WHERE source = ?", source);
       rows.next();) {
    if (checksum(source + std::string(rows.bytes(1))) == rows.integer(0)) {
      found.push_back(decode<StoredSelection>(rows.bytes(1)));
    } else {
      saw_damaged_selection_ = true;
    }
  }
  return found;
}

void DiskCache::update_heat(const std::string& source, const EntryRanges& asked, const CacheUpdate& update,
                            double clock, std::vector<Candidate>& candidates) {
  HeatMap heat = this->heat(source, clock);
  heat.add(asked, update.uses);
  if (const std::string bytes = heat.bytes(); bytes.size() <= kMaxHistoryBytes) {
    database_.execute("INSERT OR REPLACE INTO history VALUES (?, ?, ?)", source, clock, bytes);
  }
  EntryRanges concerned = asked;
  for (auto [offer, end] = update.offers.equal_range(source); offer != end; ++offer) {
    if (offer->second.is_column) concerned = set_union(concerned, offer->second.frame.entries);
  }
  const std::vector<Piece> held = pieces(source, concerned, BranchNumbers());
  for (const Piece& piece : held) {
    database_.execute("UPDATE pieces SET rank = max(rank, ?) WHERE id = ?",
                      rank_of(heat.mean(piece.entries) + 1e-9, clock), piece.id);
  }
  for (auto [offer, end] = update.offers.equal_range(source); offer != end; ++offer) {
    const auto& [frame, branches, is_column] = offer->second;
    // Another command may have cached the same events meanwhile.
    EntryRanges lacking = frame.entries;
    for (const Piece& piece : held) {
      if (has_all(piece.branches, branches)) lacking = difference(lacking, piece.entries);
    }
    if (lacking.empty()) continue;
    const std::uint64_t bytes =
        frame.slice.size + encode_ranges(frame.entries).size() + encode(branches).size() + kRowBytes;
    const double rank = update.pins && !is_column ? HUGE_VAL : rank_of(heat.mean(frame.entries) + 1e-9, clock);
    candidates.push_back({rank, bytes, 0, &*offer});
  }
}

Refused DiskCache::admit(std::vector<Candidate> offers) {
  SegmentFiles files(folder_, max_file_bytes(limit_bytes_));
  if (offers.empty() && files.total_bytes() <= room_for_pieces(limit_bytes_)) return {};
  std::vector<Candidate> all;
  for (Statement rows =
           database_.query("SELECT pinned, rank, size + length(entries) + length(branches), id FROM pieces");
       rows.next();) {
    all.push_back({rows.integer(0) != 0 ? HUGE_VAL : rows.real(1), rows.integer(2) + kRowBytes, rows.integer(3)});
  }
  all.insert(all.end(), offers.begin(), offers.end());
  std::ranges::stable_sort(all, std::greater(), &Candidate::rank);

  offers.clear();
  std::uint64_t room = room_for_pieces(limit_bytes_);
  Refused refused;
  std::uint64_t new_bytes = 0;
  for (const Candidate& candidate : all) {
    const bool fits = candidate.bytes <= room;
    room -= fits ? candidate.bytes : 0;
    if (candidate.offer == nullptr) {
      if (!fits) database_.execute("DELETE FROM pieces WHERE id = ?", candidate.id);
    } else if (fits) {
      new_bytes += offers.emplace_back(candidate).bytes;
    } else if (candidate.offer->second.is_column) {
      ++refused.columns;
    } else {
      refused.events += count_entries(candidate.offer->second.frame.entries);
    }
  }

  compact(files, new_bytes);
  // The outputs of this command, and of others, may need the same disk.
  if (new_bytes > 0 && fs::space(folder_).available < 2 * new_bytes)
    fail(ErrorCode::kFailed, "its disk is nearly full");
  store(offers, files);
  return refused;
}

void DiskCache::store(const std::vector<Candidate>& admitted, SegmentFiles& files) {
  // A large draft whose columns were all admitted becomes a segment file as it is.
  std::map<std::string, std::uint64_t> admitted_bytes;
  for (const Candidate& candidate : admitted) {
    const Slice& slice = candidate.offer->second.frame.slice;
    if (candidate.offer->second.is_column) admitted_bytes[slice.path] += slice.size + -slice.size % kPieceAlignment;
  }
  std::map<std::string, std::uint64_t> adopted;
  for (const auto& [path, bytes] : admitted_bytes) {
    if (bytes >= kMinAdoptedBytes && fs::path(path).parent_path().parent_path() == folder_ &&
        bytes >= fs::file_size(path))
      adopted[path] = files.adopt(path);
  }
  for (const Candidate& candidate : admitted) {
    const auto& [source, offer] = *candidate.offer;
    const auto& [slice, entries] = offer.frame;
    const SegmentLocation location = adopted.contains(slice.path) ? SegmentLocation{adopted[slice.path], slice.offset}
                                     : offer.is_column ? files.append(read_part(slice.path, slice.offset, slice.size))
                                                       : files.append(slice.read());
    const bool is_pinned = candidate.rank == HUGE_VAL;
    database_.execute("INSERT INTO pieces VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", source,
                      encode_ranges(entries), encode(offer.branches), location.file, location.offset, slice.size,
                      piece_checksum(source, entries, offer.branches, slice.checksum), is_pinned ? 0.0 : candidate.rank,
                      entries.front().begin, entries.back().end, offer.is_column ? 0 : count_entries(entries),
                      std::uint64_t{is_pinned});
  }
}

void DiskCache::compact(SegmentFiles& files, std::uint64_t needed_bytes) {
  const auto is_tight = [&] { return files.total_bytes() + needed_bytes > share_of_limit(kShareOfSegmentFiles); };
  if (!is_tight()) return;
  std::map<std::uint64_t, std::uint64_t> dead_bytes = files.sizes();
  for (Statement rows = database_.query("SELECT pack, total(size) FROM pieces GROUP BY pack"); rows.next();) {
    std::uint64_t& dead = dead_bytes[rows.integer(0)];
    dead -= std::min(dead, rows.integer(1));
  }
  while (is_tight() && !dead_bytes.empty()) {
    const auto [number, dead] =
        *std::ranges::max_element(dead_bytes, {}, [](const auto& entry) { return entry.second; });
    if (dead == 0) return;
    dead_bytes.erase(number);
    std::vector<std::array<std::uint64_t, 3>> live;
    for (Statement rows = database_.query("SELECT id, position, size FROM pieces WHERE pack = ?", number);
         rows.next();) {
      live.push_back({rows.integer(0), rows.integer(1), rows.integer(2)});
    }
    for (const auto& [id, offset, size] : live) {
      const SegmentLocation location =
          files.append(read_part(SegmentFiles::path_of(folder_, number), offset, size), number);
      database_.execute("UPDATE pieces SET pack = ?, position = ? WHERE id = ?", location.file, location.offset, id);
    }
    files.remove(number);
  }
}

void DiskCache::trim(std::string_view table, std::string_view column, std::uint64_t max_bytes) {
  // A row that is written again gets a new rowid, so the lowest have gone unused for longest.
  database_.execute(fmt::format("DELETE FROM {0} WHERE rowid IN (SELECT id FROM (SELECT rowid AS id, "
                                "sum(length({1}) + ?) OVER (ORDER BY rowid DESC) AS bytes FROM {0}) WHERE bytes > ?)",
                                table, column),
                    kRowBytes, max_bytes);
}

void DiskCache::store_selections(const CacheUpdate& update) {
  if (std::exchange(saw_damaged_selection_, false)) database_.execute("DELETE FROM selections");
  for (const auto& [source, selection] : update.selections) {
    const std::string content = encode(selection);
    database_.execute("INSERT OR REPLACE INTO selections VALUES (?, ?, ?, ?)", source, digest(encode(selection.terms)),
                      checksum(source + content), content);
  }
  trim("selections", "content", share_of_limit(kShareOfSelections));
}

void DiskCache::store_descriptions(const CacheUpdate& update) {
  if (std::exchange(saw_damaged_description_, false)) database_.execute("DELETE FROM descriptions");
  for (const auto& [key, content] : update.descriptions) {
    database_.execute("INSERT OR REPLACE INTO descriptions VALUES (?, ?, ?, ?)", key, today(), checksum(key + content),
                      content);
  }
  trim("descriptions", "content", share_of_limit(kShareOfDescriptions));
}

Refused DiskCache::record(const CacheUpdate& update) {
  mapped_.clear();
  database_.execute("BEGIN IMMEDIATE");
  const double ageing = static_cast<double>(update.traffic_bytes) / (kHalfLife * static_cast<double>(limit_bytes_));
  database_.execute("UPDATE totals SET clock = clock + ?, hits = hits + ?, misses = misses + ?", ageing, update.hits,
                    update.misses);
  const double now = clock();
  for (const auto& damaged : {update.pieces_damaged, std::exchange(damaged_pieces_, {})}) {
    for (const std::uint64_t id : damaged) database_.execute("DELETE FROM pieces WHERE id = ?", id);
  }
  if (update.pins) {
    for (const std::uint64_t id : update.pieces_hit) database_.execute("UPDATE pieces SET pinned = 1 WHERE id = ?", id);
  }
  Refused refused;
  if (!update.asked.empty()) {
    std::vector<Candidate> offers;
    for (const auto& [source, asked] : update.asked) update_heat(source, asked, update, now, offers);
    refused = admit(std::move(offers));
    // Summing up the history takes longer than a cut on cached columns, and a small catalog cannot need it.
    if (catalog_bytes() > share_of_limit(kShareOfHistory)) trim("history", "heat", share_of_limit(kShareOfHistory));
  }
  if (!update.descriptions.empty() || saw_damaged_description_) store_descriptions(update);
  if (!update.selections.empty() || saw_damaged_selection_) store_selections(update);
  database_.execute("COMMIT");
  return refused;
}

std::uint64_t DiskCache::catalog_bytes() {
  return database_.number("PRAGMA page_count") * database_.number("PRAGMA page_size");
}

CacheStats DiskCache::stats() {
  return {.folder = folder_.parent_path(),
          .limit_bytes = limit_bytes_,
          .used_bytes = SegmentFiles(folder_, 0).total_bytes() + catalog_bytes(),
          .events = database_.number("SELECT total(events) FROM pieces"),
          .pinned_events = database_.number("SELECT total(events) FROM pieces WHERE pinned"),
          .selections = database_.number("SELECT count(*) FROM selections"),
          .hits = database_.number("SELECT hits FROM totals"),
          .misses = database_.number("SELECT misses FROM totals"),
          .columns = database_.number("SELECT count(DISTINCT source) FROM pieces WHERE events = 0"),
          .column_bytes = database_.number("SELECT total(size) FROM pieces WHERE events = 0"),
          .descriptions = database_.number("SELECT count(*) FROM descriptions")};
}

void DiskCache::clear() {
  database_.run_script(
      "BEGIN IMMEDIATE; DELETE FROM pieces; DELETE FROM history; DELETE FROM selections; DELETE FROM descriptions; "
      "UPDATE totals SET hits = 0, misses = 0");
  remove_segment_files(folder_);
  database_.execute("COMMIT");
}

}  // namespace skimdex::cache
