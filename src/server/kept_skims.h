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
  /// The files by their names.
  std::map<std::string, File> files;
  std::vector<std::string> notices;
};

/// ROOT and uproot read a skim in many requests, so it stays for a while. Thread-safe.
class KeptSkims {
 public:
  /// Null if it is not there.
  std::shared_ptr<const KeptSkim> find(const std::string& key);
  void add(const std::string& key, std::shared_ptr<const KeptSkim> skim);

  /// The version that a reader is in the middle of, or 0. `reader` names a client and what it reads.
  std::uint64_t version_read_by(const std::string& reader);
  void note_reader(const std::string& reader, std::uint64_t version);

  /// Drops the one that has been idle longest. False if all are being sent.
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
