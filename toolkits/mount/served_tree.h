#pragma once

#include <future>

#include "dataset/access.h"

namespace skimdex::client {
class Client;
}  // namespace skimdex::client

namespace skimdex::mount {

/// Reads one served file, and reads ahead while it is read in order. Thread-safe.
class OpenFile {
 public:
  /// Throws if the file has changed since it was indexed. `run` must outlive this object.
  OpenFile(Dataset dataset, std::uint64_t number, const RunOptions& run);
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile() { is_closing_ = true; }

  /// Returns `size` bytes, or fewer at the end of the file.
  std::string read(std::uint64_t offset, std::uint64_t size);

 private:
  void read_ahead(EntryRange wanted);

  Dataset dataset_;
  std::uint64_t number_;
  std::uint64_t size_;
  const RunOptions& run_;
  std::atomic<bool> is_closing_ = false;
  std::mutex mutex_;
  /// `streak_` is the range that has been read sequentially. Fetches have been started up to the offset `ahead_`.
  EntryRange streak_;
  std::uint64_t ahead_ = 0;
  /// This member comes last, since its destructor waits for the fetches, which use the other members.
  std::vector<std::future<void>> fetches_;
};

/// The names that a mount shows. A dataset stays at the version that it had when it was first looked at. Thread-safe.
class ServedTree {
 public:
  struct Node {
    bool is_folder = true;
    FileStamp stamp;
  };

  /// Throws if the server cannot be used. `run` must outlive this object.
  ServedTree(const std::string& url, const RunOptions& run);

  /// Returns nothing if `path` does not exist. All paths start with a slash.
  std::optional<Node> find(const std::string& path);
  std::vector<std::string> list(const std::string& folder);
  /// Returns null if `path` is not a file.
  std::unique_ptr<OpenFile> open(const std::string& path);

 private:
  struct Folder {
    Dataset dataset;
    std::map<std::string, std::uint64_t> numbers;
  };

  static Folder folder_of(Dataset dataset);
  /// Returns null if there is no such dataset.
  const Folder* folder_at(const std::string& path);

  const RunOptions& run_;
  /// Null unless a whole server is mounted.
  std::shared_ptr<const client::Client> client_;
  std::shared_ptr<execute::Resources> resources_ = std::make_shared<execute::Resources>();
  std::mutex mutex_;
  std::vector<std::string> names_;
  /// The datasets that have been opened, keyed by their paths in the mount.
  std::map<std::string, Folder> folders_;
};

}  // namespace skimdex::mount
