#pragma once

#include "base/file.h"
#include "server/limits.h"

namespace skimdex::server {

/// The finished output of a request: one file, or a folder of ROOT files.
struct KeptSkim {
  struct File {
    std::string path;
    std::uint64_t size_bytes = 0;
    std::string etag;
  };

  explicit KeptSkim(Quota& scratch) : share(scratch), folder(std::filesystem::temp_directory_path()) {}

  Quota::Share share;
  ScratchFolder folder;
  /// The output's files, keyed by file name.
  std::map<std::string, File> files;
  std::vector<std::string> notices;
  /// These two are set for a single skim, and for columns.
  std::uint64_t events = 0;
  std::vector<std::string> ids_not_found;
};

/// Keeps finished outputs for a while, since ROOT and uproot read one file in many requests. Thread-safe.
class KeptSkims {
 public:
  /// Returns null if no skim has this key.
  std::shared_ptr<const KeptSkim> find(const std::string& key);
  void add(const std::string& key, std::shared_ptr<const KeptSkim> skim);

  /// Returns the dataset version that `reader` is partway through, or 0. `reader` identifies a client and an output.
  std::uint64_t version_read_by(const std::string& reader);
  void note_reader(const std::string& reader, std::uint64_t version);

  /// Drops the least recently used skim. Returns false if every skim is being sent.
  bool drop_one();
  void drop_idle();

 private:
  using Clock = std::chrono::steady_clock;
  template <typename T>
  struct Timed {
    T value;
    Clock::time_point used = Clock::now();
  };

  std::mutex mutex_;
  std::map<std::string, Timed<std::shared_ptr<const KeptSkim>>> skims_;
  std::map<std::string, Timed<std::uint64_t>> versions_;
};

}  // namespace skimdex::server
