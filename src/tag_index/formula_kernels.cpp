// The kernels of kernels.h that work on reals.
#include <cmath>

#include "tag_index/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tag_index/formula_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace skimdex::tag_index::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Sort = Coding::Sort;

void keys_to_reals(Coding coding, std::span<const Key> keys, double* HWY_RESTRICT out) {
  if (coding.sort == Sort::kFloat) {
    for (std::size_t i = 0; i < keys.size(); ++i) out[i] = coding.real_of_key<float>(keys[i]);
  } else if (coding.sort == Sort::kDouble) {
    for (std::size_t i = 0; i < keys.size(); ++i) out[i] = coding.real_of_key<double>(keys[i]);
  } else {
    const Key bias = coding.sort == Sort::kSigned ? Coding::kBias : 0;
    for (std::size_t i = 0; i < keys.size(); ++i)
      out[i] = static_cast<double>(static_cast<std::int64_t>(keys[i] ^ bias));
  }
}

void narrow_keys_to_reals(Coding coding, std::span<const std::uint32_t> keys, double* HWY_RESTRICT out) {
  if (coding.sort != Sort::kFloat) {
    for (std::size_t i = 0; i < keys.size(); ++i) out[i] = static_cast<std::int32_t>(keys[i]);
    return;
  }
  const unsigned shift = coding.shift;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const std::uint32_t negative = keys[i] >> 31;
    const std::uint32_t bits = (keys[i] ^ -negative) << shift | negative << 31;
    out[i] = __builtin_bit_cast(float, bits);
  }
}

void compute(expr::Op op, const double* a, const double* b, std::size_t count, double* HWY_RESTRICT out) {
  using Tag = hn::CappedTag<double, 64>;
  using Vector = hn::Vec<Tag>;
  const Tag d;
  const auto each = [&](auto operation) HWY_ATTR {
    HWY_UNROLL(4)
    for (std::size_t i = 0; i < count; i += hn::Lanes(d))
      hn::StoreU(operation(hn::LoadU(d, a + i), hn::LoadU(d, b + i)), d, out + i);
  };
  const auto test = [&](auto relation) HWY_ATTR {
    each([&](Vector x, Vector y) HWY_ATTR { return hn::IfThenElseZero(relation(x, y), hn::Set(d, 1.0)); });
  };
  const auto is_zero = [&](Vector x) HWY_ATTR { return hn::Eq(x, hn::Zero(d)); };
  switch (op) {
    case expr::Op::kAdd: return each([](Vector x, Vector y) HWY_ATTR { return hn::Add(x, y); });
    case expr::Op::kSubtract: return each([](Vector x, Vector y) HWY_ATTR { return hn::Sub(x, y); });
    case expr::Op::kMultiply: return each([](Vector x, Vector y) HWY_ATTR { return hn::Mul(x, y); });
    case expr::Op::kDivide: return each([](Vector x, Vector y) HWY_ATTR { return hn::Div(x, y); });
    case expr::Op::kNegate: return each([](Vector x, Vector) HWY_ATTR { return hn::Neg(x); });
    case expr::Op::kAbs: return each([](Vector x, Vector) HWY_ATTR { return hn::Abs(x); });
    case expr::Op::kMath: return each([](Vector x, Vector) HWY_ATTR { return hn::Sqrt(x); });
    case expr::Op::kMinimum:
      return each([](Vector x, Vector y) HWY_ATTR { return hn::IfThenElse(hn::Or(hn::Lt(y, x), hn::IsNaN(x)), y, x); });
    case expr::Op::kMaximum:
      return each([](Vector x, Vector y) HWY_ATTR { return hn::IfThenElse(hn::Or(hn::Gt(y, x), hn::IsNaN(x)), y, x); });
    case expr::Op::kLess: return test([](Vector x, Vector y) HWY_ATTR { return hn::Lt(x, y); });
    case expr::Op::kLessEqual: return test([](Vector x, Vector y) HWY_ATTR { return hn::Le(x, y); });
    case expr::Op::kGreater: return test([](Vector x, Vector y) HWY_ATTR { return hn::Gt(x, y); });
    case expr::Op::kGreaterEqual: return test([](Vector x, Vector y) HWY_ATTR { return hn::Ge(x, y); });
    case expr::Op::kEqual: return test([](Vector x, Vector y) HWY_ATTR { return hn::Eq(x, y); });
    // Highway's own Ne is false for NaN on some targets.
    case expr::Op::kNotEqual: return test([](Vector x, Vector y) HWY_ATTR { return hn::Not(hn::Eq(x, y)); });
    case expr::Op::kAnd:
      return test([&](Vector x, Vector y) HWY_ATTR { return hn::Not(hn::Or(is_zero(x), is_zero(y))); });
    case expr::Op::kOr:
      return test([&](Vector x, Vector y) HWY_ATTR { return hn::Not(hn::And(is_zero(x), is_zero(y))); });
    default:
      for (std::size_t i = 0; i < count; ++i) out[i] = b[i] == 2 ? a[i] * a[i] : std::pow(a[i], b[i]);
  }
}

void nonzero_bits(const double* values, std::size_t count, std::uint64_t* HWY_RESTRICT bits) {
  const hn::CappedTag<double, 64> d;
  for (std::size_t word = 0; word < words_for(count); ++word) {
    std::uint64_t zeros = 0;
    HWY_UNROLL(16)
    for (std::size_t i = 0; i < 64; i += hn::Lanes(d))
      zeros |= hn::BitsFromMask(d, hn::Eq(hn::LoadU(d, values + 64 * word + i), hn::Zero(d))) << i;
    bits[word] = ~zeros;
  }
}

}  // namespace
}  // namespace skimdex::tag_index::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace skimdex::tag_index {

HWY_EXPORT(keys_to_reals);
HWY_EXPORT(narrow_keys_to_reals);
HWY_EXPORT(compute);
HWY_EXPORT(nonzero_bits);

void keys_to_reals(Coding coding, std::span<const Key> keys, double* out) {
  HWY_DYNAMIC_DISPATCH(keys_to_reals)(coding, keys, out);
}

void narrow_keys_to_reals(Coding coding, std::span<const std::uint32_t> keys, double* out) {
  HWY_DYNAMIC_DISPATCH(narrow_keys_to_reals)(coding, keys, out);
}

void compute(expr::Op op, const double* a, const double* b, std::size_t count, double* out) {
  HWY_DYNAMIC_DISPATCH(compute)(op, a, b, count, out);
}

void nonzero_bits(const double* values, std::size_t count, std::uint64_t* bits) {
  HWY_DYNAMIC_DISPATCH(nonzero_bits)(values, count, bits);
}

}  // namespace skimdex::tag_index
#endif
