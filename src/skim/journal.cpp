#include "skim/journal.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>

#include "base/checksum.h"
#include "base/ranges.h"
#include "client/wire.h"

namespace skimdex::skim {
namespace {

namespace fs = std::filesystem;

/// The size and checksum of the Head that follows it in the file.
using Prefix = std::array<std::uint64_t, 2>;

constexpr std::size_t kMaxBytesOfName = 200;

std::string subject_of(const std::string& key, const cache::BranchSet& branches) {
  return digest(std::string(client::kCallMagic) + key + encode(branches));
}

}  // namespace

/// Describes the chunk that follows it in the file.
struct Journal::Head {
  std::string subject;
  std::string encoded_entries;
  std::uint64_t size = 0;
  std::uint64_t checksum = 0;

  SKIMDEX_FIELDS(subject, encoded_entries, size, checksum)
};

std::string Journal::path_beside(const std::string& output) {
  fs::path path = fs::absolute(output);
  if (!path.has_filename()) path = path.parent_path();
  return path.parent_path() / ("." + path.filename().native().substr(0, kMaxBytesOfName) + ".transfer");
}

Journal::Journal(const std::string& lasting, const std::string& scratch)
    : path_(lasting), file_(::open(lasting.c_str(), O_RDWR | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0600)) {
  // The command that held the lock may have removed the file since it was opened here.
  std::error_code ignored;
  if (file_.number() >= 0 && try_lock(file_) &&
      fs::equivalent(path_, fmt::format("/proc/self/fd/{}", file_.number()), ignored)) {
    recover();
  } else {
    path_ = scratch;
    file_ = open_file(path_, O_RDWR | O_CREAT | O_APPEND | O_TRUNC);
  }
}

Journal::~Journal() {
  if (!is_needed_ || size_ == 0) ::unlink(path_.c_str());
}

void Journal::recover() {
  try {
    while (true) {
      const auto [size, sum] = Cursor(read_part(path_, size_, sizeof(Prefix))).fixed<Prefix>();
      const auto head = decode<Head>(Slice{path_, size_ + sizeof(Prefix), size, sum}.read());
      const Slice chunk{path_, size_ + sizeof(Prefix) + size, head.size, head.checksum};
      std::ignore = chunk.read();
      EntryRanges entries = decode_ranges(head.encoded_entries);
      earlier_.emplace(head.subject, cache::Frame{chunk, std::move(entries)});
      size_ = chunk.offset + chunk.size;
    }
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kDamaged) throw;
  }
  if (::ftruncate(file_.number(), static_cast<off_t>(size_)) != 0) fail_errno("write", path_);
}

EntryRanges Journal::find(const std::string& key, const cache::BranchSet& branches, EntryRanges wanted,
                          std::vector<cache::Frame>& frames) const {
  if (earlier_.empty()) return wanted;
  for (auto [next, end] = earlier_.equal_range(subject_of(key, branches)); next != end; ++next) {
    EntryRanges taken = intersection(wanted, next->second.entries);
    if (taken.empty()) continue;
    wanted = difference(wanted, taken);
    frames.push_back({next->second.slice, std::move(taken)});
  }
  return wanted;
}

cache::Frame Journal::add(const std::string& key, const cache::BranchSet& branches, EntryRanges entries,
                          std::string_view chunk) {
  const std::uint64_t sum = checksum(chunk);
  const std::string head = encode(Head{subject_of(key, branches), encode_ranges(entries), chunk.size(), sum});
  write_all(file_, std::string(bytes_of(Prefix{head.size(), checksum(head)})) + head, path_);
  write_all(file_, chunk, path_);
  size_ += sizeof(Prefix) + head.size() + chunk.size();
  const Slice slice{path_, size_ - chunk.size(), chunk.size(), sum};
  return {slice, std::move(entries)};
}

}  // namespace skimdex::skim
