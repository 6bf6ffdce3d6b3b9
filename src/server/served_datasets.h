#pragma once

#include "execute/open_dataset.h"
#include "server/server.h"

namespace skimdex::client {
class Client;
}  // namespace skimdex::client

namespace skimdex::server {

/// Returns whether `name` is safe to serve: it cannot lead out of the served folder, or to a hidden file in it.
inline bool is_plain_name(std::string_view name) {
  return !name.empty() && name[0] != '.' && name.find_first_of(std::string_view("/\0", 2)) == std::string_view::npos;
}

/// Which version of which dataset a request is about.
struct DatasetChoice {
  /// `address` is NAME or NAME.skx, with or without @VERSION.
  static DatasetChoice of(std::string address);

  std::string name;
  /// The version's number, or 0 for the latest.
  std::uint64_t version = 0;
  /// Unless it is 0, the version's manifest must have this checksum.
  std::uint64_t manifest_checksum = 0;
  /// Whether a check of the sources, or of the upstream server, from the last few seconds may be reused.
  bool may_be_stale = false;
};

/// Keeps the versions that are in use open. Thread-safe.
class ServedDatasets {
 public:
  struct Version {
    std::shared_ptr<const execute::OpenDataset> dataset;
    std::uint64_t manifest_checksum = 0;
  };

  explicit ServedDatasets(const ServerOptions& options);

  /// Throws within seconds if this is a site, and its upstream server is down.
  void require_upstream(const RunOptions& run);
  [[nodiscard]] std::vector<std::string> names(const RunOptions& run) const;
  /// Returns the latest version of each dataset, by name. A dataset that cannot be read at present is left out.
  std::map<std::string, std::uint64_t> latest_versions(const RunOptions& run);
  /// Opens the chosen version, or reuses it. Unless `choice` has a checksum, it repeats the notices of the opening.
  Version find(const DatasetChoice& choice, const RunOptions& run);
  /// Closes the versions that have not been used lately, since an open version cannot be pruned.
  void close_idle();

 private:
  using Clock = std::chrono::steady_clock;
  using Key = std::pair<std::string, std::uint64_t>;
  struct Entry {
    Version version;
    /// The stamp of the manifest's file, if the dataset is local.
    std::optional<FileStamp> stamp;
    std::vector<std::string> notices;
    Clock::time_point checked;
    Clock::time_point used;
  };

  std::optional<Entry> recall(const Key& key);
  [[nodiscard]] std::string folder_of(const std::string& name) const;
  [[nodiscard]] bool is_current(const Entry& entry, const DatasetChoice& choice) const;
  Entry open_local(const DatasetChoice& choice, const RunOptions& run);
  Entry open_upstream(const DatasetChoice& choice, const std::optional<Entry>& known, const RunOptions& run);

  std::filesystem::path folder_;
  std::shared_ptr<const client::Client> upstream_;
  std::atomic<Clock::time_point> upstream_seen_;
  std::mutex mutex_;
  /// The open versions, keyed by name and number. The latest is also stored under the number 0.
  std::map<Key, Entry> entries_;
};

}  // namespace skimdex::server
