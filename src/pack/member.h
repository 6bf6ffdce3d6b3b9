// A member is one ZIP entry of a container. This file defines its kind, its key, and its place in the pack.
#pragma once

#include "base/serial.h"

namespace skimdex::pack {

/// A kLarge member holds an encoded LargeFile. A kRemoved member is empty, and hides earlier members of its name.
enum class MemberKind : std::uint32_t { kSmall, kLarge, kRemoved };

/// No packed file's name may start with this prefix.
inline constexpr std::string_view kReservedFolder = ".skimdex/";

struct MemberName {
  MemberKind kind = MemberKind::kSmall;
  std::string_view name;

  /// Splits the name of a ZIP entry into kind and file name. The result points into `entry_name`.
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

/// The 128-bit hash of a file's name.
struct MemberKey {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  static MemberKey of(std::string_view name);
  auto operator<=>(const MemberKey&) const = default;
};

/// Says where a member is stored. Look-up tables hold this struct byte for byte, except that they salt the CRC.
struct MemberPlace {
  MemberKey key;
  std::uint32_t container = 0;
  /// The offset of the member's ZIP header in its container.
  std::uint32_t offset = 0;
  std::uint32_t span_and_kind = 0;
  std::uint32_t crc = 0;

  static constexpr int kKindBits = 2;
  /// Returns the size of header and data. It fits in 30 bits, since a member is at most half of a 1 GiB container.
  [[nodiscard]] std::uint32_t span() const { return span_and_kind >> kKindBits; }
  [[nodiscard]] MemberKind kind() const { return static_cast<MemberKind>(span_and_kind % (1U << kKindBits)); }
  bool operator==(const MemberPlace&) const = default;
};
static_assert(sizeof(MemberPlace) == 32);

struct ZipEntry;
MemberPlace place_of(const ZipEntry& entry, std::uint32_t container);

/// Sorts the places by key, and keeps only the last one for each key.
void keep_latest(std::vector<MemberPlace>& places);

}  // namespace skimdex::pack
