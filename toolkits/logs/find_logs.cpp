#include "logs/find_logs.h"

#include <set>

#include "base/checksum.h"
#include "base/report.h"
#include "base/scratch_file.h"
#include "logs/line_feeder.h"
#include "pack/places.h"
#include "sources/inputs.h"

namespace skimdex {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kLogShareBytes = 16 << 20;
constexpr std::uint64_t kLogBatchBytes = 4 << 20;
/// Opening a file costs about as much as counting in so many bytes.
constexpr std::uint64_t kLogHeadBytes = 4 << 10;

struct LogFinder {
  const RunOptions& run;
  FoundLogs found;
  std::set<std::string> seen;
  std::uint64_t batch_bytes = kLogBatchBytes;
  bool has_loose_files = false;

  void add_input(const std::string& input) {
    if (input == "-") return add_file(input, std::nullopt);
    if (const std::optional<PackedAddress> place = place_in_pack(input)) return add_pack(*place);
    if (is_remote(input)) return add_pack({input, ""});
    for (const std::string& path : paths_named(input)) add_path(path);
  }

  void add_path(const std::string& path) {
    throw_if_cancelled(run);
    std::error_code error;
    if (!seen.insert(address_of(path)).second) return;
    if (!fs::is_directory(path, error))
      return add_file(path, fs::is_regular_file(path, error) ? std::optional(fs::file_size(path)) : std::nullopt);
    if (is_pack_folder(path)) return add_pack({address_of(path), ""});
    std::set<fs::path> inner;
    for (const fs::directory_entry& item : fs::directory_iterator(path, error)) {
      // A pipe would wait for ever.
      if (std::error_code ignored; !item.is_other(ignored)) inner.insert(item.path());
    }
    if (error) found.faults.push_back({path, "it cannot be read: " + error.message()});
    for (const fs::path& item : inner) add_path(item);
  }

  void add_pack(const PackedAddress& place) {
    if (!found.packs.contains(place.store)) found.packs.emplace(place.store, Pack::open(place.store, run));
    PackListing listing = found.packs.at(place.store)
                              .list(place.name.empty() ? std::vector<std::string>() : std::vector{place.name}, run);
    std::ranges::move(listing.faults, std::back_inserter(found.faults));
    for (PackedFile& file : listing.files) {
      if (!seen.insert(PackedAddress{place.store, file.name}.text()).second) continue;
      add_share({found.names.size(), file.name, place.store}, file.size_bytes);
      found.names.push_back(std::move(file.name));
    }
  }

  /// A pipe has no size.
  void add_file(const std::string& path, std::optional<std::uint64_t> size) {
    has_loose_files = true;
    const bool is_for_farm = !run.scheduler.empty();
    if (is_for_farm && !size) fail(ErrorCode::kBadRequest, "a farm cannot read {}, which is no regular file", path);
    LogShare share{found.names.size(), is_for_farm ? address_of(path) : path};
    std::uint64_t left = size.value_or(0);
    try {
      const std::string head = is_for_farm || left > kLogShareBytes ? read_part(path, 0, kLogHeadBytes) : "";
      share.head_bytes = is_for_farm ? head.size() : 0;
      share.head_checksum = checksum(head);
      for (const bool is_plain = is_plain_log(head); is_plain && left > kLogShareBytes; left -= kLogShareBytes) {
        share.end = share.begin + kLogShareBytes;
        add_share(share, kLogShareBytes);
        share.begin = std::exchange(share.end, UINT64_MAX);
      }
    } catch (const Error& error) {
      return found.faults.push_back({path, error.what()});
    }
    add_share(std::move(share), left);
    found.names.push_back(path);
  }

  /// Beside other inputs, a name within a pack may stand twice.
  void put_stores_before_names() {
    if (found.packs.size() + (has_loose_files ? 1 : 0) < 2) return;
    for (const std::vector<LogShare>& batch : found.batches) {
      for (const LogShare& share : batch) {
        if (!share.pack.empty()) found.names[share.file] = share.pack + "/" + share.name;
      }
    }
  }

  void add_share(LogShare share, std::uint64_t bytes) {
    if (batch_bytes + bytes >= kLogBatchBytes) {
      found.batches.emplace_back();
      batch_bytes = 0;
    }
    found.batches.back().push_back(std::move(share));
    batch_bytes += bytes + kLogHeadBytes;
  }
};

}  // namespace

FoundLogs find_logs(const std::vector<std::string>& inputs, const RunOptions& run) {
  LogFinder finder{run};
  for (const std::string& input : inputs) finder.add_input(input);
  finder.put_stores_before_names();
  return std::move(finder.found);
}

}  // namespace skimdex
