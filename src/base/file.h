#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace skimdex::inline base {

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

/// Calls open(2) with O_CLOEXEC. On failure, this and the functions below throw an Error that names the path.
Descriptor open_file(const std::string& path, int flags);
/// Opens a file that the user named, for reading. "-" means the standard input.
Descriptor open_named_file(const std::string& path);
void write_all(const Descriptor& file, std::string_view bytes, std::string_view path);
/// Fills `into`, unless the file ends first. Returns how many bytes it read.
std::size_t read_at(const Descriptor& file, std::uint64_t offset, std::span<char> into, std::string_view path);
std::string read_file(const std::string& path);
/// Reads a file that the user named. "-" means the standard input, and a failure throws ErrorCode::kBadRequest.
std::string read_named_file(const std::string& path);

/// Locks `file` exclusively until it is closed. Returns false if another holds it, but true if locks are unsupported.
bool try_lock(const Descriptor& file);

/// Creates a folder and its missing parents, and syncs them to disk.
void make_folder(const std::filesystem::path& folder);

/// Makes a file's content, or a folder's names, survive a power cut.
void sync_path(const std::string& path);

/// Renames the finished file `draft` to `path`, atomically and durably. If `path` exists, `replace` decides: either the
/// new file takes over the old one's permissions, or nothing changes and the result is false.
bool publish_file(const std::string& draft, const std::string& path, bool replace);

/// A new hidden folder that the destructor removes with its contents, except in a forked child. If the process is
/// killed, a later ScratchFolder in the same parent folder removes it.
class ScratchFolder {
 public:
  explicit ScratchFolder(const std::filesystem::path& parent);
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }  ///< The path is absolute.

 private:
  std::filesystem::path path_;
  int process_;
  Descriptor lock_;
};

}  // namespace skimdex::inline base
