#include "base/column.h"

#include <array>
#include <iterator>
#include <limits>

namespace skimdex::inline base {

std::string_view name_of(Type type) {
  static constexpr std::array<std::string_view, 13> kNames = {"bool",   "int8",   "uint8", "int16",  "uint16",
                                                              "int32",  "uint32", "int64", "uint64", "float",
                                                              "double", "text",   "opaque"};
  return kNames[static_cast<std::size_t>(std::min(type, Type::kOpaque))];
}

void ColumnData::append(ColumnData&& more) {
  if (rows() == 0) {
    *this = std::move(more);
    return;
  }
  bytes.append(more.bytes);
  lengths.append(more.lengths);
  texts.insert(texts.end(), std::make_move_iterator(more.texts.begin()), std::make_move_iterator(more.texts.end()));
}

bool holds_all_of(Type wide, Type narrow) {
  if (wide == narrow || narrow == Type::kBool) return true;
  if (wide == Type::kBool || (is_real(narrow) && !is_real(wide))) return false;
  const auto digits_and_sign = [](auto value) {
    return std::pair(std::numeric_limits<decltype(value)>::digits, std::is_signed_v<decltype(value)>);
  };
  const auto [wide_digits, wide_is_signed] = visit_number(wide, digits_and_sign);
  const auto [narrow_digits, narrow_is_signed] = visit_number(narrow, digits_and_sign);
  return wide_digits >= narrow_digits && (wide_is_signed || !narrow_is_signed);
}

std::optional<Type> common_type(Type first, Type second) {
  if (!is_number(first) || !is_number(second)) return std::nullopt;
  for (auto type = Type::kBool; is_number(type); type = static_cast<Type>(static_cast<int>(type) + 1)) {
    if (holds_all_of(type, first) && holds_all_of(type, second)) return type;
  }
  return std::nullopt;
}

}  // namespace skimdex::inline base
