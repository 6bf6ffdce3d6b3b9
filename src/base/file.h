#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace skimdex {

/// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  [[nodiscard]] int number() const { return number_; }

 private:
  int number_;
};

/// open(2) with O_CLOEXEC. This and the functions below throw an Error that names the path.
Descriptor open_file(const std::string& path, int flags);
/// For reading. "-" is the standard input.
Descriptor open_named_file(const std::string& path);
void write_all(const Descriptor& file, std::string_view bytes, std::string_view path);
/// Fills `into`, unless the file ends first. Returns how many bytes it read.
std::size_t read_at(const Descriptor& file, std::uint64_t offset, std::span<char> into, std::string_view path);
std::string read_file(const std::string& path);
/// For a file that the user names: "-" is the standard input, and a failure is the request's fault.
std::string read_named_file(const std::string& path);

/// Takes an exclusive lock until the file is closed. False only if another holds one: not every file system has locks.
bool try_lock(const Descriptor& file);

/// Makes a folder, and those above it, durably.
void make_folder(const std::filesystem::path& folder);

/// Makes a file's content, or a folder's names, survive a power cut.
void sync_path(const std::string& path);

/// Gives the finished file `draft` the name `path` in one step, durably. Without `replace`, returns false and changes
/// nothing if `path` exists. With it, the permissions of the old file stay.
bool publish_file(const std::string& draft, const std::string& path, bool replace);

/// A new hidden folder that is removed, with all it holds, when this object goes in the process that made it. If that
/// process is killed, a later ScratchFolder in the same parent removes it.
class ScratchFolder {
 public:
  explicit ScratchFolder(const std::filesystem::path& parent);
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  /// Absolute.
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  int process_;
  Descriptor lock_;
};

}  // namespace skimdex
