#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

namespace skimdex::inline base {

static_assert(std::endian::native == std::endian::little, "stored arrays are used in place");

/// Reads bytes that it does not own. Running past their end throws ErrorCode::kDamaged.
class Cursor {
 public:
  static constexpr std::uint32_t kLatestFormat = UINT32_MAX;

  /// `format` is the version of the stored format that the bytes were written in.
  explicit Cursor(std::string_view bytes, std::uint32_t format = kLatestFormat) : rest_(bytes), format_(format) {}

  std::string_view take(std::size_t size) {
    if (size > rest_.size()) fail_short();
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  template <typename T>
  T fixed() {
    T value;
    take(sizeof(T)).copy(reinterpret_cast<char*>(&value), sizeof(T));
    return value;
  }

  /// Reads an unsigned LEB128 number.
  std::uint64_t varint();

  /// Reads a varint that counts items. Throws if it exceeds the bytes that are left, so it is safe to allocate by.
  std::size_t count();

  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  [[nodiscard]] std::uint32_t format() const { return format_; }

 private:
  [[noreturn]] static void fail_short();

  std::string_view rest_;
  std::uint32_t format_;
};

template <typename Range>
std::string_view bytes_of(const Range& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(*values.data())};
}

/// Views `bytes` as an array of T. They must be aligned for T.
template <typename T>
std::span<const T> values_in(std::string_view bytes) {
  return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
}

}  // namespace skimdex::inline base
