#include "logs/find_logs.h"

#include <set>

#include "base/checksum.h"
#include "base/report.h"
#include "base/scratch_file.h"
#include "logs/line_feeder.h"
#include "pack/pack_paths.h"
#include "sources/inputs.h"

namespace skimdex::logs {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kLogRangeBytes = 16 << 20;
constexpr std::uint64_t kLogBatchBytes = 4 << 20;
/// Opening a file costs about as much as scanning this many bytes.
constexpr std::uint64_t kLogHeadBytes = 4 << 10;

struct LogFinder {
  const RunOptions& run;
  FoundLogs found;
  std::set<std::string> seen;
  std::uint64_t batch_bytes = kLogBatchBytes;
  bool has_loose_files = false;

  void add_input(const std::string& input) {
    if (input == "-") return add_file(input, std::nullopt);
    if (const std::optional<net::PackedAddress> place = pack::split_pack_path(input)) return add_pack(*place);
    if (net::is_remote(input)) return add_pack({input, ""});
    for (const std::string& path : sources::expand_glob(input)) add_path(path);
  }

  void add_path(const std::string& path) {
    throw_if_cancelled(run);
    std::error_code error;
    if (!seen.insert(sources::address_of(path)).second) return;
    if (!fs::is_directory(path, error))
      return add_file(path, fs::is_regular_file(path, error) ? std::optional(fs::file_size(path)) : std::nullopt);
    if (pack::is_pack_folder(path)) return add_pack({sources::address_of(path), ""});
    std::set<fs::path> inner;
    for (const fs::directory_entry& item : fs::directory_iterator(path, error)) {
      // Special files are skipped, since reading a pipe could block forever.
      if (std::error_code ignored; !item.is_other(ignored)) inner.insert(item.path());
    }
    if (error) found.faults.push_back({path, "it cannot be read: " + error.message()});
    for (const fs::path& item : inner) add_path(item);
  }

  void add_pack(const net::PackedAddress& place) {
    if (!found.packs.contains(place.store)) found.packs.emplace(place.store, Pack::open(place.store, run));
    PackListing listing = found.packs.at(place.store)
                              .list(place.name.empty() ? std::vector<std::string>() : std::vector{place.name}, run);
    std::ranges::move(listing.faults, std::back_inserter(found.faults));
    for (PackedFile& file : listing.files) {
      if (!seen.insert(net::PackedAddress{place.store, file.name}.text()).second) continue;
      add_range({found.names.size(), file.name, place.store}, file.size_bytes);
      found.names.push_back(std::move(file.name));
    }
  }

  /// `size` is nullopt for a pipe.
  void add_file(const std::string& path, std::optional<std::uint64_t> size) {
    has_loose_files = true;
    const bool is_for_cluster = !run.scheduler.empty();
    if (is_for_cluster && !size) fail(ErrorCode::kBadRequest, "a farm cannot read {}, which is no regular file", path);
    LogRange range{found.names.size(), is_for_cluster ? sources::address_of(path) : path};
    std::uint64_t left = size.value_or(0);
    try {
      const std::string head = is_for_cluster || left > kLogRangeBytes ? read_part(path, 0, kLogHeadBytes) : "";
      range.head_bytes = is_for_cluster ? head.size() : 0;
      range.head_checksum = checksum(head);
      for (const bool is_plain = is_plain_log(head); is_plain && left > kLogRangeBytes; left -= kLogRangeBytes) {
        range.end = range.begin + kLogRangeBytes;
        add_range(range, kLogRangeBytes);
        range.begin = std::exchange(range.end, UINT64_MAX);
      }
    } catch (const Error& error) {
      return found.faults.push_back({path, error.what()});
    }
    add_range(std::move(range), left);
    found.names.push_back(path);
  }

  /// Prefixes packed files with their pack if there are other inputs, since the names could then clash.
  void prefix_names_with_packs() {
    if (found.packs.size() + (has_loose_files ? 1 : 0) < 2) return;
    for (const std::vector<LogRange>& batch : found.batches) {
      for (const LogRange& range : batch) {
        if (!range.pack.empty()) found.names[range.file] = range.pack + "/" + range.name;
      }
    }
  }

  void add_range(LogRange range, std::uint64_t bytes) {
    if (batch_bytes + bytes >= kLogBatchBytes) {
      found.batches.emplace_back();
      batch_bytes = 0;
    }
    found.batches.back().push_back(std::move(range));
    batch_bytes += bytes + kLogHeadBytes;
  }
};

}  // namespace

FoundLogs find_logs(const std::vector<std::string>& inputs, const RunOptions& run) {
  LogFinder finder{run};
  for (const std::string& input : inputs) finder.add_input(input);
  finder.prefix_names_with_packs();
  return std::move(finder.found);
}

}  // namespace skimdex::logs
