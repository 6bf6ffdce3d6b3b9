#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "base/cursor.h"
#include "base/fail.h"

namespace skimdex::rootio {

/// In ROOT's streamed data, these flag a word as a byte count, a reference to a class, or the start of a new class.
inline constexpr std::uint32_t kByteCountFlag = 0x4000'0000;
inline constexpr std::uint32_t kClassTagFlag = 0x8000'0000;
inline constexpr std::uint32_t kNewClassTag = 0xffff'ffff;
/// ROOT adds this to stored buffer positions, which leaves 0 and 1 for a null pointer and the entry's own object.
inline constexpr std::uint32_t kPositionBias = 2;
/// A stored vector starts with a byte count, a version and the number of elements.
inline constexpr std::uint32_t kVectorHeaderBytes = 10;

inline void require_intact(bool holds, std::string_view otherwise) {
  if (!holds) [[unlikely]] {
    fail(ErrorCode::kDamaged, "{}", otherwise);
  }
}

/// Returns the big-endian number at `bytes`, which need not be aligned.
template <typename T>
T load_big_endian(const char* bytes) {
  const auto raw = [bytes](auto word) {
    std::memcpy(&word, bytes, sizeof word);
    return word;
  };
  if constexpr (sizeof(T) == 1) return std::bit_cast<T>(*bytes);
  if constexpr (sizeof(T) == 2) return std::bit_cast<T>(__builtin_bswap16(raw(std::uint16_t{})));
  if constexpr (sizeof(T) == 4) return std::bit_cast<T>(__builtin_bswap32(raw(std::uint32_t{})));
  if constexpr (sizeof(T) == 8) return std::bit_cast<T>(__builtin_bswap64(raw(std::uint64_t{})));
}

/// A cursor that also reads ROOT's big-endian numbers and strings.
class RootCursor : public Cursor {
 public:
  using Cursor::Cursor;

  template <typename T>
  T number() {
    return load_big_endian<T>(&take(sizeof(T)).front());
  }

  /// Reads a file position, which is 64 bits wide in files that may exceed 2 GB.
  std::uint64_t position(bool is_wide) { return is_wide ? number<std::uint64_t>() : number<std::uint32_t>(); }

  /// Reads a string: a length byte, or 255 and a four-byte length, and then the characters.
  std::string_view text() {
    const auto size = number<std::uint8_t>();
    return take(size == 255 ? number<std::uint32_t>() : size);
  }
};

/// The fixed fields at the start of the TKey that precedes every record of a ROOT file.
struct KeyHeader {
  std::uint32_t record_size = 0;
  std::uint32_t object_size = 0;
  std::uint16_t key_size = 0;
  std::uint64_t position = 0;

  static constexpr std::size_t kMaxBytes = 34;

  /// Leaves `in` at the class name.
  explicit KeyHeader(RootCursor& in) : record_size(in.number<std::uint32_t>()) {
    const bool is_wide = in.number<std::uint16_t>() > 1000;
    object_size = in.number<std::uint32_t>();
    in.take(4);  // date
    key_size = in.number<std::uint16_t>();
    in.take(2);  // cycle
    position = in.position(is_wide);
    in.position(is_wide);  // folder
  }
};

}  // namespace skimdex::rootio
