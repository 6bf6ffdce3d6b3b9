#include "base/column.h"

#include <array>
#include <iterator>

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

}  // namespace skimdex::inline base
