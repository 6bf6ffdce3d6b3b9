#include "rootio/number_format.h"

#include <TVirtualStreamerInfo.h>

#include <map>

#include "rootio/root_cursor.h"

#ifdef __x86_64__
#define SKIMDEX_ALSO_FOR_AVX2 [[gnu::target_clones("avx2", "default")]]
#else
#define SKIMDEX_ALSO_FOR_AVX2
#endif

namespace skimdex::rootio {
namespace {

constexpr int kFloat16DefaultBits = 12;

template <typename Word>
[[gnu::always_inline]] inline void swap_words(const char* __restrict in, std::size_t size, char* __restrict out) {
  // Compilers vectorise an inner loop of known length at any optimisation level.
  constexpr std::size_t kBlockBytes = 64;
  std::size_t done = 0;
  for (; done + kBlockBytes <= size; done += kBlockBytes) {
    for (std::size_t i = 0; i < kBlockBytes; i += sizeof(Word)) {
      const auto word = load_big_endian<Word>(in + done + i);
      std::memcpy(out + done + i, &word, sizeof word);
    }
  }
  for (; done < size; done += sizeof(Word)) {
    const auto word = load_big_endian<Word>(in + done);
    std::memcpy(out + done, &word, sizeof word);
  }
}

SKIMDEX_ALSO_FOR_AVX2 void decode_plain(Type type, std::size_t width, const char* __restrict in, std::size_t size,
                                        char* __restrict out) {
  if (width == 8) {
    swap_words<std::uint64_t>(in, size, out);
  } else if (width == 4) {
    swap_words<std::uint32_t>(in, size, out);
  } else if (width == 2) {
    swap_words<std::uint16_t>(in, size, out);
  } else if (type == Type::kBool) {
    constexpr std::size_t kBlockBytes = 64;
    std::size_t done = 0;
    for (; done + kBlockBytes <= size; done += kBlockBytes) {
      for (std::size_t i = 0; i < kBlockBytes; ++i) out[done + i] = static_cast<char>(in[done + i] != 0);
    }
    for (; done < size; ++done) out[done] = static_cast<char>(in[done] != 0);
  } else {
    std::memcpy(out, in, size);
  }
}

double decode_real(const NumberFormat& format, const char* stored) {
  if (format.encoding == NumberFormat::Encoding::kAsFloat) return load_big_endian<float>(stored);
  if (format.encoding == NumberFormat::Encoding::kScaled) {
    return load_big_endian<std::uint32_t>(stored) / format.steps_per_unit + format.minimum;
  }
  const std::uint32_t exponent = load_big_endian<std::uint8_t>(stored);
  const std::uint32_t rest = load_big_endian<std::uint16_t>(stored + 1);
  const std::uint32_t sign_bit = 2U << format.mantissa_bits;
  const auto size = std::bit_cast<float>(exponent << 23 | (rest & (sign_bit - 1)) << (23 - format.mantissa_bits));
  return (rest & sign_bit) != 0 ? -size : size;
}

template <typename Real>
void decode_reduced(const NumberFormat& format, std::string_view stored, Buffer<char>& values) {
  const std::size_t count = stored.size() / format.stored_size;
  auto* out = reinterpret_cast<Real*>(values.extend(count * sizeof(Real)));
  for (std::size_t i = 0; i < count; ++i)
    out[i] = static_cast<Real>(decode_real(format, &stored[i * format.stored_size]));
}

}  // namespace

NumberFormat NumberFormat::reduced(Type real, double factor, double minimum) {
  if (factor != 0) {
    return {
        .type = real, .encoding = Encoding::kScaled, .stored_size = 4, .steps_per_unit = factor, .minimum = minimum};
  }
  // Without a range, ROOT keeps the number of mantissa bits in place of the minimum.
  const int bits = minimum >= 1 && minimum < 24 ? static_cast<int>(minimum) : 0;
  if (bits == 0 && real == Type::kDouble) return {.type = real, .encoding = Encoding::kAsFloat, .stored_size = 4};
  return {.type = real,
          .encoding = Encoding::kTruncated,
          .stored_size = 3,
          .mantissa_bits = bits == 0 ? kFloat16DefaultBits : bits};
}

std::optional<NumberFormat> NumberFormat::of_code(int code) {
  switch (code) {
    case TVirtualStreamerInfo::kBool: return plain(Type::kBool);
    case TVirtualStreamerInfo::kChar:
    case TVirtualStreamerInfo::kLegacyChar: return plain(Type::kInt8);
    case TVirtualStreamerInfo::kUChar: return plain(Type::kUInt8);
    case TVirtualStreamerInfo::kShort: return plain(Type::kInt16);
    case TVirtualStreamerInfo::kUShort: return plain(Type::kUInt16);
    case TVirtualStreamerInfo::kInt:
    case TVirtualStreamerInfo::kCounter: return plain(Type::kInt32);
    case TVirtualStreamerInfo::kUInt:
    case TVirtualStreamerInfo::kBits: return plain(Type::kUInt32);
    case TVirtualStreamerInfo::kLong:
    case TVirtualStreamerInfo::kLong64: return plain(Type::kInt64);
    case TVirtualStreamerInfo::kULong:
    case TVirtualStreamerInfo::kULong64: return plain(Type::kUInt64);
    case TVirtualStreamerInfo::kFloat: return plain(Type::kFloat);
    case TVirtualStreamerInfo::kDouble: return plain(Type::kDouble);
    default: return std::nullopt;
  }
}

std::optional<NumberFormat> NumberFormat::of_name(std::string_view name) {
  using enum Type;
  // clang-format off
  static const std::map<std::string_view, Type> kTypes = {
      {"bool", kBool}, {"Bool_t", kBool},
      {"char", kInt8}, {"signed char", kInt8}, {"Char_t", kInt8}, {"int8_t", kInt8},
      {"unsigned char", kUInt8}, {"UChar_t", kUInt8}, {"uint8_t", kUInt8}, {"byte", kUInt8},
      {"short", kInt16}, {"Short_t", kInt16}, {"int16_t", kInt16},
      {"unsigned short", kUInt16}, {"UShort_t", kUInt16}, {"uint16_t", kUInt16},
      {"int", kInt32}, {"Int_t", kInt32}, {"int32_t", kInt32},
      {"unsigned int", kUInt32}, {"unsigned", kUInt32}, {"UInt_t", kUInt32}, {"uint32_t", kUInt32},
      {"long", kInt64}, {"long long", kInt64}, {"Long_t", kInt64}, {"Long64_t", kInt64}, {"int64_t", kInt64},
      {"unsigned long", kUInt64}, {"unsigned long long", kUInt64}, {"ULong_t", kUInt64}, {"ULong64_t", kUInt64},
      {"uint64_t", kUInt64},
      {"float", kFloat}, {"Float_t", kFloat}, {"double", kDouble}, {"Double_t", kDouble}};
  // clang-format on
  if (name == "Double32_t") return reduced(kDouble, 0, 0);
  if (name == "Float16_t") return reduced(kFloat, 0, 0);
  const auto found = kTypes.find(name.starts_with("std::") ? name.substr(5) : name);
  return found == kTypes.end() ? std::nullopt : std::optional(plain(found->second));
}

void NumberFormat::decode(std::string_view stored, Buffer<char>& values) const {
  if (stored.empty()) return;
  if (encoding == Encoding::kPlain) {
    decode_plain(type, stored_size, stored.data(), stored.size(), values.extend(stored.size()));
  } else if (type == Type::kFloat) {
    decode_reduced<float>(*this, stored, values);
  } else {
    decode_reduced<double>(*this, stored, values);
  }
}

}  // namespace skimdex::rootio
