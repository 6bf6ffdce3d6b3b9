#include "base/cursor.h"

#include "base/fail.h"

namespace skimdex::inline base {

std::uint64_t Cursor::varint() {
  std::uint64_t value = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    const auto byte = fixed<std::uint8_t>();
    value |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  fail(ErrorCode::kDamaged, "a stored number is longer than 64 bits");
}

std::size_t Cursor::count() {
  const std::uint64_t items = varint();
  if (items > rest_.size()) fail_short();
  return items;
}

void Cursor::fail_short() { fail(ErrorCode::kDamaged, "a record ends early"); }

}  // namespace skimdex::inline base
