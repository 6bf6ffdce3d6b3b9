#include "pack/zip.h"

#include <chrono>

#include "base/checksum.h"
#include "base/cursor.h"
#include "base/fail.h"

namespace skimdex::pack {
namespace {

constexpr std::uint32_t kLocalSignature = 0x04034b50;
constexpr std::uint32_t kCentralSignature = 0x02014b50;
constexpr std::uint32_t kEnd64Signature = 0x06064b50;
constexpr std::uint32_t kLocatorSignature = 0x07064b50;
constexpr std::uint32_t kEndSignature = 0x06054b50;
constexpr std::uint16_t kZip64Version = 45;
constexpr std::uint16_t kMadeOnUnix = 3 << 8 | kZip64Version;
constexpr std::uint16_t kStoredVersion = 10;
constexpr std::uint16_t kUtf8Flag = 1 << 11;
constexpr std::uint16_t kUnixTimeTag = 0x5455;
constexpr std::uint32_t kRegularFile = 0100000;

constexpr std::uint32_t kLocalBytes = 30;
constexpr std::uint32_t kCentralBytes = 46;
constexpr std::uint32_t kUnixTimeBytes = 9;
/// Starts the ZIP comment, and is followed by the directory's checksum. The digit is the version of the format.
constexpr std::string_view kCommentStart = "skimdex pack 1 ";
constexpr std::uint32_t kCommentBytes = kCommentStart.size() + 16;
constexpr std::uint32_t kTrailerBytes = 56 + 20 + 22 + kCommentBytes;

template <std::size_t Bytes>
void put_le(std::string& out, std::uint64_t value) {
  out.append(reinterpret_cast<const char*>(&value), Bytes);
}

/// Converts to the DOS time of ZIP headers, which starts in 1980 and has no time zone.
std::uint32_t dos_time(std::uint32_t unix_s) {
  namespace chrono = std::chrono;
  const chrono::sys_seconds time{chrono::seconds(std::max(unix_s, 315'532'800U))};
  const auto day = chrono::floor<chrono::days>(time);
  const chrono::year_month_day date(day);
  const chrono::hh_mm_ss clock(time - day);
  return static_cast<unsigned>(static_cast<int>(date.year()) - 1980) << 25 | static_cast<unsigned>(date.month()) << 21 |
         static_cast<unsigned>(date.day()) << 16 | clock.hours().count() << 11 | clock.minutes().count() << 5 |
         clock.seconds().count() / 2;
}

/// Appends the fields that the local and the central header share.
void put_common_fields(std::string& out, const ZipEntry& entry) {
  put_le<2>(out, kStoredVersion);
  put_le<2>(out, kUtf8Flag);
  put_le<2>(out, 0);
  for (const std::uint32_t number : {dos_time(entry.changed_s), entry.crc, entry.size, entry.size})
    put_le<4>(out, number);
  put_le<2>(out, entry.name.size());
  put_le<2>(out, kUnixTimeBytes);
}

void put_name_and_time(std::string& out, const ZipEntry& entry) {
  out += entry.name;
  put_le<2>(out, kUnixTimeTag);
  put_le<2>(out, kUnixTimeBytes - 4);
  put_le<1>(out, 1);
  put_le<4>(out, entry.changed_s);
}

std::string comment_for(std::string_view directory) {
  return fmt::format("{}{:016x}", kCommentStart, checksum(directory));
}

ZipEntry next_entry(Cursor& directory) {
  ZipEntry entry;
  directory.take(16);
  entry.crc = directory.fixed<std::uint32_t>();
  entry.size = directory.fixed<std::uint32_t>();
  directory.take(4);
  const auto name_bytes = directory.fixed<std::uint16_t>();
  directory.take(8);
  entry.mode = directory.fixed<std::uint32_t>() >> 16 & 0777;
  entry.offset = directory.fixed<std::uint32_t>();
  entry.name = directory.take(name_bytes);
  directory.take(kUnixTimeBytes - 4);
  entry.changed_s = directory.fixed<std::uint32_t>();
  return entry;
}

}  // namespace

std::uint32_t zip_header_bytes(std::size_t name_bytes) { return kLocalBytes + name_bytes + kUnixTimeBytes; }

std::uint32_t ZipEntry::span() const { return zip_header_bytes(name.size()) + size; }

std::string ZipEntry::header() const {
  std::string bytes;
  put_le<4>(bytes, kLocalSignature);
  put_common_fields(bytes, *this);
  put_name_and_time(bytes, *this);
  return bytes;
}

void ZipBuilder::add(ZipEntry entry, std::string_view data) {
  entry.offset = body_.size();
  body_ += entry.header();
  body_ += data;

  put_le<4>(directory_, kCentralSignature);
  put_le<2>(directory_, kMadeOnUnix);
  put_common_fields(directory_, entry);
  // These zeros stand for no comment, disk 0, and no attributes other than the Unix mode.
  put_le<8>(directory_, 0);
  put_le<2>(directory_, kRegularFile | entry.mode);
  put_le<4>(directory_, entry.offset);
  put_name_and_time(directory_, entry);
  entries_.push_back(std::move(entry));
}

std::uint64_t ZipBuilder::bytes_with(const ZipEntry& entry) const {
  return body_.size() + directory_.size() + entry.span() + kCentralBytes + entry.name.size() + kUnixTimeBytes +
         kTrailerBytes;
}

void ZipBuilder::clear() {
  entries_.clear();
  body_.clear();
  directory_.clear();
}

std::string_view ZipBuilder::data_of(const ZipEntry& entry) const {
  return body().substr(entry.offset + entry.span() - entry.size, entry.size);
}

std::string ZipBuilder::trailer() const {
  std::string out = directory_;
  put_le<4>(out, kEnd64Signature);
  put_le<8>(out, 44);
  put_le<2>(out, kMadeOnUnix);
  put_le<2>(out, kZip64Version);
  for (const std::size_t number : {std::size_t{0}, entries_.size(), entries_.size(), directory_.size(), body_.size()})
    put_le<8>(out, number);

  put_le<4>(out, kLocatorSignature);
  put_le<4>(out, 0);
  put_le<8>(out, body_.size() + directory_.size());
  put_le<4>(out, 1);

  put_le<8>(out, kEndSignature);
  put_le<4>(out, std::min<std::size_t>(entries_.size(), 0xffff) * 0x10001);
  put_le<4>(out, directory_.size());
  put_le<4>(out, body_.size());
  put_le<2>(out, kCommentBytes);
  return out += comment_for(directory_);
}

std::vector<ZipEntry> zip_directory(std::uint64_t container_bytes,
                                    const std::function<std::string(std::uint64_t, std::uint64_t)>& read) {
  const std::string trailer =
      container_bytes < kTrailerBytes ? "" : read(container_bytes - kTrailerBytes, kTrailerBytes);
  Cursor end(trailer);
  if (trailer.empty() || end.fixed<std::uint32_t>() != kEnd64Signature)
    fail(ErrorCode::kDamaged, "it is cut short, or was not written by skimdex");
  end.take(36);
  const auto size = end.fixed<std::uint64_t>();
  const auto offset = end.fixed<std::uint64_t>();
  const bool is_in_place = size <= container_bytes && offset == container_bytes - kTrailerBytes - size;
  const std::string bytes = is_in_place ? read(offset, size) : "";
  if (!trailer.ends_with(comment_for(bytes))) fail(ErrorCode::kDamaged, "its directory is damaged");
  std::vector<ZipEntry> entries;
  for (Cursor directory(bytes); !directory.at_end();) {
    const ZipEntry& entry = entries.emplace_back(next_entry(directory));
    if (entry.span() < entry.size || std::uint64_t{entry.offset} + entry.span() > offset)
      fail(ErrorCode::kDamaged, "its directory is damaged");
  }
  return entries;
}

}  // namespace skimdex::pack
