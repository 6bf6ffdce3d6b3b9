#pragma once

#include "execute/open_dataset.h"
#include "server/server.h"

namespace skimdex::client {
class Client;
}  // namespace skimdex::client

namespace skimdex::server {

/// Nothing else can lead out of the served folder, or to what is hidden in it.
inline bool is_plain_name(std::string_view name) {
  return !name.empty() && name[0] != '.' && name.find_first_of(std::string_view("/\0", 2)) == std::string_view::npos;
}

/// Which version of which dataset a request is about.
struct DatasetChoice {
  /// `address` is NAME or NAME.skx, with or without @VERSION.
  static DatasetChoice of(std::string address);

  std::string name;
  /// 0 for the latest.
  std::uint64_t version = 0;
  /// If not 0, the version must have it.
  std::uint64_t manifest_checksum = 0;
  /// Whether what was learnt of the sources, or of an upstream server, a moment ago will do.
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

  [[nodiscard]] std::vector<std::string> names(const RunOptions& run) const;
  /// By name. A dataset that cannot be read at present is left out.
  std::map<std::string, std::uint64_t> latest_versions(const RunOptions& run);
  /// Without a manifest_checksum, it gives the notices that opening the dataset gives.
  Version find(const DatasetChoice& choice, const RunOptions& run);
  /// An open version cannot be pruned.
  void close_idle();

 private:
  using Clock = std::chrono::steady_clock;
  using Key = std::pair<std::string, std::uint64_t>;
  struct Entry {
    Version version;
    /// Of a local manifest.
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
  std::mutex mutex_;
  /// The latest is also under the version 0.
  std::map<Key, Entry> entries_;
};

}  // namespace skimdex::server
