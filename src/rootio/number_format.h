#pragma once

#include <optional>

#include "base/column.h"

namespace skimdex::rootio {

/// How a TTree stores a number, and the type that it is read as.
struct NumberFormat {
  enum class Encoding : std::uint8_t {
    kPlain,
    kAsFloat,    ///< A double stored as a float.
    kScaled,     ///< A 32-bit count of steps above a minimum.
    kTruncated,  ///< A byte of exponent, and two of sign and mantissa.
  };

  Type type = Type::kOpaque;
  Encoding encoding = Encoding::kPlain;
  std::uint32_t stored_size = 0;
  int mantissa_bits = 0;
  double steps_per_unit = 0;
  double minimum = 0;

  static NumberFormat plain(Type type) {
    return {.type = type, .stored_size = static_cast<std::uint32_t>(size_of(type))};
  }
  /// Returns the format of a Double32_t or Float16_t, given the factor and minimum of its TStreamerElement.
  static NumberFormat reduced(Type real, double factor, double minimum);
  /// Returns the format for a TVirtualStreamerInfo::EReadWrite code, if the code alone determines it.
  static std::optional<NumberFormat> of_code(int code);
  /// Returns the format for a C++ or ROOT type name, if that names a number type.
  static std::optional<NumberFormat> of_name(std::string_view name);

  /// Converts the numbers in `stored` to native form and appends them. Its size must be a multiple of `stored_size`.
  void decode(std::string_view stored, Buffer<char>& values) const;
};

}  // namespace skimdex::rootio
