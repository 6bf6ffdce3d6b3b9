#include "tables/table_file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/waiting.h"

namespace skimdex::tables {
namespace {

/// The events of a piece of this size fit in the CPU's cache.
constexpr std::size_t kPieceBytes = 64 << 10;
constexpr int kPipePollTimeoutMs = 50;

/// Returns the next bytes, an empty view if none have arrived yet, or nullopt at the end.
std::optional<std::string_view> read_pipe(const Descriptor& pipe, std::string& piece, const std::string& path) {
  if (pollfd input{pipe.number(), POLLIN}; pipe.number() >= 0 && ::poll(&input, 1, kPipePollTimeoutMs) <= 0) return "";
  piece.resize(kPieceBytes);
  const ssize_t got = ::read(pipe.number(), piece.data(), piece.size());
  if (got < 0) fail_errno("read", path);
  return got == 0 ? std::nullopt : std::optional(std::string_view(piece).substr(0, got));
}

}  // namespace

TableFile::TableFile(std::string path, std::optional<TableFormat> form)
    : path_(std::move(path)), form_(form ? form : table_format_by_name(path_)) {
  struct stat status{};
  if (path_ != "-" && (::stat(path_.c_str(), &status) != 0 || S_ISREG(status.st_mode))) return;
  file_ = std::make_shared<const Descriptor>(open_named_file(path_));
  is_pipe_ = ::fstat(file_->number(), &status) != 0 || !S_ISREG(status.st_mode);
  if (!is_pipe_) first_byte_ = ::lseek(file_->number(), 0, SEEK_CUR);
  if (is_pipe_ && form_ != TableFormat::kJson && form_ != TableFormat::kStream) take_from_pipe();
}

void TableFile::take_from_pipe() {
  std::string piece;
  std::optional<std::string_view> bytes = "";
  while (start_.size() < kPieceBytes && (bytes = read_pipe(*file_, piece, path_))) {
    run_wait_callbacks();
    start_ += *bytes;
    if (!form_ && is_streamable(start_)) return;
  }
  // The temporary folder is deleted at once, and the open file stays usable.
  Descriptor copy = open_file(ScratchFolder(std::filesystem::temp_directory_path()).path() / "table", O_RDWR | O_CREAT);
  write_all(copy, std::exchange(start_, {}), "a temporary file");
  while (bytes && (bytes = read_pipe(*file_, piece, path_))) {
    run_wait_callbacks();
    write_all(copy, *bytes, "a temporary file");
  }
  file_ = std::make_shared<const Descriptor>(std::move(copy));
  is_pipe_ = false;
}

TableReader TableFile::open(const TableOptions& options) const {
  const auto file = file_ ? file_ : std::make_shared<const Descriptor>(open_named_file(path_));
  const ByteSource from_pipe = [file, path = path_, piece = start_, is_first = true]() mutable {
    return std::exchange(is_first, false) ? std::string_view(piece) : read_pipe(*file, piece, path);
  };
  const ByteSource from_file = [file, path = path_, piece = std::string(), next = first_byte_]() mutable {
    piece.resize(kPieceBytes);
    piece.resize(read_at(*file, next, piece, path));
    next += piece.size();
    return piece.empty() ? std::nullopt : std::optional<std::string_view>(piece);
  };
  return {path_ == "-" ? "the standard input" : path_, is_pipe_ ? from_pipe : from_file, form_, options};
}

}  // namespace skimdex::tables
