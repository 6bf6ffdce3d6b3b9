// What the entries of containers mean, and where the look-up finds them.
#pragma once

#include "base/serial.h"

namespace skimdex {

/// A kLarge one holds a LargeFile. A kRemoved one is empty, and hides the earlier ones of its name.
enum class MemberKind : std::uint32_t { kSmall, kLarge, kRemoved };

/// No file's name may start so.
inline constexpr std::string_view kReservedFolder = ".skimdex/";

struct MemberName {
  MemberKind kind = MemberKind::kSmall;
  std::string_view name;

  /// It refers to `entry_name`.
  static MemberName of(std::string_view entry_name);
  [[nodiscard]] std::string entry_name() const;
  [[nodiscard]] std::uint32_t header_bytes() const;
};

struct LargeFile {
  std::string object;
  std::uint64_t size = 0;
  std::uint32_t crc = 0;

  SKIMDEX_FIELDS(object, size, crc)
};

/// The digest of a name.
struct MemberKey {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  static MemberKey of(std::string_view name);
  auto operator<=>(const MemberKey&) const = default;
};

/// Stored as it is, but for the salt in its CRC.
struct MemberPlace {
  MemberKey key;
  std::uint32_t container = 0;
  /// Of its header.
  std::uint32_t offset = 0;
  std::uint32_t span_and_kind = 0;
  std::uint32_t crc = 0;

  static constexpr int kKindBits = 2;
  /// The bytes of its header and data. A member has up to half of a container's 1 GiB.
  [[nodiscard]] std::uint32_t span() const { return span_and_kind >> kKindBits; }
  [[nodiscard]] MemberKind kind() const { return static_cast<MemberKind>(span_and_kind % (1U << kKindBits)); }
  bool operator==(const MemberPlace&) const = default;
};
static_assert(sizeof(MemberPlace) == 32);

struct ZipEntry;
MemberPlace place_of(const ZipEntry& entry, std::uint32_t container);

/// Sorts them by key, and keeps the last of each.
void keep_latest(std::vector<MemberPlace>& places);

}  // namespace skimdex
