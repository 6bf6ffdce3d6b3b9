#pragma once

#include <optional>

#include "base/column.h"

namespace skimdex {

/// How a TTree stores a number, and the type that it is read as.
struct NumberFormat {
  enum class Packing : std::uint8_t {
    kPlain,
    kAsFloat,    ///< A double stored as a float.
    kScaled,     ///< A 32-bit count of steps above a minimum.
    kTruncated,  ///< A byte of exponent, and two of sign and mantissa.
  };

  Type type = Type::kOpaque;
  Packing packing = Packing::kPlain;
  std::uint32_t stored_size = 0;
  int mantissa_bits = 0;
  double steps_per_unit = 0;
  double minimum = 0;

  static NumberFormat plain(Type type) {
    return {.type = type, .stored_size = static_cast<std::uint32_t>(size_of(type))};
  }
  /// A Double32_t or a Float16_t, from the factor and minimum of its TStreamerElement.
  static NumberFormat packed(Type real, double factor, double minimum);
  /// The format for a TVirtualStreamerInfo::EReadWrite code, if that alone settles it.
  static std::optional<NumberFormat> of_code(int code);
  /// The format for a C++ or ROOT type name.
  static std::optional<NumberFormat> of_name(std::string_view name);

  /// Appends the numbers in `stored`, whose size is a multiple of `stored_size`, in the machine's form.
  void decode(std::string_view stored, Buffer<char>& values) const;
};

}  // namespace skimdex
