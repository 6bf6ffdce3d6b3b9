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

  /// Fewer bytes at the end of the file.
  std::string read(std::uint64_t offset, std::uint64_t size);

 private:
  void read_ahead(EntryRange wanted);

  Dataset dataset_;
  std::uint64_t number_;
  std::uint64_t size_;
  const RunOptions& run_;
  std::atomic<bool> is_closing_ = false;
  std::mutex mutex_;
  /// What has been read in order, and how far ahead of that fetches have been started.
  EntryRange streak_;
  std::uint64_t ahead_ = 0;
  /// Last, since destroying them waits for their ends.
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

  /// Paths start with a slash. Nothing if it is not there.
  std::optional<Node> find(const std::string& path);
  std::vector<std::string> list(const std::string& folder);
  /// Null if it is not a file.
  std::unique_ptr<OpenFile> open(const std::string& path);

 private:
  struct Folder {
    Dataset dataset;
    std::map<std::string, std::uint64_t> numbers;
  };

  static Folder folder_of(Dataset dataset);
  /// Null if there is no such dataset.
  const Folder* folder_at(const std::string& path);

  const RunOptions& run_;
  /// Set where a whole server is mounted.
  std::shared_ptr<const client::Client> client_;
  std::shared_ptr<execute::Resources> resources_ = std::make_shared<execute::Resources>();
  std::mutex mutex_;
  std::vector<std::string> names_;
  /// By their paths.
  std::map<std::string, Folder> folders_;
};

}  // namespace skimdex::mount
