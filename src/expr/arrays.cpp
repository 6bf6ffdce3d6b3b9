#include "expr/arrays.h"

#include <cmath>

namespace skimdex::expr {
namespace {

/// Folds the present elements of each event with `step(total, index)`, which returns whether the element counted.
/// Then `finish(total, count)` returns the event's state.
template <typename Totals, typename Step, typename Finish>
Value fold(const Value& array, Step step, Finish finish) {
  const Positions& offsets = *array.offsets;
  Value result{.data = Totals(offsets.size() - 1), .is_absent = array.is_absent};
  auto& totals = std::get<Totals>(result.data);
  for (std::size_t row = 0; row < totals.size(); ++row) {
    typename Totals::value_type total{};
    std::uint32_t count = 0;
    std::uint8_t state = array.is_absent ? kMissing : kPresent;
    for (std::uint32_t i = offsets[row]; i < offsets[row + 1]; ++i) {
      state |= array.state(i) & kOverflow;
      if (array.state(i) == kPresent && step(total, i, count)) ++count;
    }
    result.mark(row, state | finish(total, count));
    totals[row] = total;
  }
  return result;
}

constexpr auto kAlwaysPresent = [](auto&, std::uint32_t) { return kPresent; };

template <typename Totals, typename Elements, typename Finish>
Value sum(const Value& array, const Elements& elements, Finish finish) {
  const auto add = [&](auto& total, std::uint32_t i, std::uint32_t) {
    total += elements[i];
    return true;
  };
  return fold<Totals>(array, add, finish);
}

template <typename Elements>
Value reduce_numbers(Op op, const Value& array, const Elements& elements) {
  if (op == Op::kSum) {
    if constexpr (std::is_same_v<Elements, Reals>) {
      return sum<Reals>(array, elements, kAlwaysPresent);
    } else {
      if (std::ranges::all_of(elements, [](auto x) { return x >= INT32_MIN && x <= INT32_MAX; })) {
        return sum<Integers>(array, elements, kAlwaysPresent);
      }
      return sum<Wides>(array, elements, [](Wide total, std::uint32_t) {
        return total < kMinInteger || total > kMaxInteger ? kOverflow : kPresent;
      });
    }
  }
  const bool wants_least = op == Op::kMin || op == Op::kMinOrZero;
  const bool empty_is_missing = op == Op::kMin || op == Op::kMax;
  const auto keep_extreme = [&](auto& best, std::uint32_t i, std::uint32_t count) {
    if constexpr (std::is_same_v<Elements, Reals>) {
      if (std::isnan(elements[i])) return false;
    }
    if (count == 0 || (wants_least ? elements[i] < best : elements[i] > best)) best = elements[i];
    return true;
  };
  return fold<Elements>(array, keep_extreme, [&](auto&, std::uint32_t count) {
    return count == 0 && empty_is_missing ? kMissing : kPresent;
  });
}

Value quantify(Op op, Value array) {
  const Flags& flags = to_flags(array);
  const std::uint8_t decisive = op == Op::kAny ? 1 : 0;
  const auto find_decisive = [&](std::uint8_t& found, std::uint32_t i, std::uint32_t) {
    found |= flags[i] == decisive ? 1 : 0;
    return true;
  };
  Value result = fold<Flags>(array, find_decisive, kAlwaysPresent);
  Flags& found = to_flags(result);
  for (std::size_t row = 0; row < found.size(); ++row) {
    if (found[row] != 0 && !result.states.empty()) result.states[row] &= kMissing;
    found[row] = found[row] == decisive ? 1 : 0;
  }
  return result;
}

}  // namespace

Value reduce(Op op, Value array) {
  if (op == Op::kAny || op == Op::kAll) return quantify(op, std::move(array));
  if (op == Op::kLength) {
    const auto count_it = [](std::int64_t& total, std::uint32_t, std::uint32_t) { return ++total > 0; };
    return fold<Integers>(array, count_it, kAlwaysPresent);
  }
  if (op == Op::kMean) {
    return sum<Reals>(array, to_reals(array), [](double& total, std::uint32_t count) {
      if (count > 0) total /= count;
      return count == 0 ? kMissing : kPresent;
    });
  }
  Value number{.data = Integers()};
  promote(array, number, true);
  if (const auto* reals = std::get_if<Reals>(&array.data)) return reduce_numbers(op, array, *reals);
  if (const auto* wides = std::get_if<Wides>(&array.data)) return reduce_numbers(op, array, *wides);
  return reduce_numbers(op, array, std::get<Integers>(array.data));
}

Value invariant_mass(std::vector<Value> components) {
  for (std::size_t i = 1; i < components.size(); ++i) inherit_states(components[0], components[i]);
  const Reals& pt = to_reals(components[0]);
  const Reals& eta = to_reals(components[1]);
  const Reals& phi = to_reals(components[2]);
  const Reals& mass = to_reals(components[3]);
  struct FourVector {
    double x, y, z, energy;
  } total{};
  const auto add = [&](double&, std::uint32_t i, std::uint32_t) {
    const double z = pt[i] * std::sinh(eta[i]);
    total.x += pt[i] * std::cos(phi[i]);
    total.y += pt[i] * std::sin(phi[i]);
    total.z += z;
    total.energy += std::hypot(pt[i], z, mass[i]);
    return true;
  };
  return fold<Reals>(components[0], add, [&](double& result, std::uint32_t) {
    const double squared = total.energy * total.energy - total.x * total.x - total.y * total.y - total.z * total.z;
    result = squared < 0 ? 0 : std::sqrt(squared);  // Only rounding makes it negative.
    total = {};
    return kPresent;
  });
}

Value take(const Value& array, const Value& subscripts) {
  const Positions& offsets = *array.offsets;
  const auto* narrow = std::get_if<Integers>(&subscripts.data);
  Positions positions(subscripts.size());
  for (std::uint32_t row = 0, i = 0; row + 1 < offsets.size(); ++row) {
    for (const std::uint32_t end = subscripts.offsets ? (*subscripts.offsets)[row + 1] : row + 1; i < end; ++i) {
      const Wide subscript = narrow != nullptr ? (*narrow)[i] : static_cast<Wide>(subscripts.number(i));
      const bool exists =
          subscripts.state(i) == kPresent && subscript >= 0 && subscript < offsets[row + 1] - offsets[row];
      positions[i] = exists ? offsets[row] + static_cast<std::uint32_t>(subscript) : kNowhere;
    }
  }
  Value result = gather(array, positions);
  inherit_states(result, subscripts);
  result.offsets = subscripts.offsets;
  return result;
}

Value take_strided(const Value& array, std::uint32_t step, std::uint32_t first) {
  const Positions& offsets = *array.offsets;
  Positions positions;
  auto kept_offsets = std::make_shared<Positions>(offsets.size(), 0);
  for (std::size_t row = 0; row + 1 < offsets.size(); ++row) {
    for (std::uint64_t i = std::uint64_t{offsets[row]} + first; i < offsets[row + 1]; i += step) positions.push_back(i);
    (*kept_offsets)[row + 1] = positions.size();
  }
  Value result = gather(array, positions);
  result.offsets = std::move(kept_offsets);
  return result;
}

Value keep_where(const Value& array, Value mask) {
  const Flags& flags = to_flags(mask);
  const Positions& offsets = *array.offsets;
  Positions positions(flags.size() + 1);
  auto kept_offsets = std::make_shared<Positions>(offsets.size(), 0);
  std::uint32_t kept = 0;
  for (std::size_t row = 0; row + 1 < offsets.size(); ++row) {
    for (std::uint32_t i = offsets[row]; i < offsets[row + 1]; ++i) {
      positions[kept] = i;
      kept += mask.state(i) == kPresent ? flags[i] : mask.state(i) / kOverflow;
    }
    (*kept_offsets)[row + 1] = kept;
  }
  positions.resize(kept);
  Value result = gather(array, positions);
  inherit_states(result, gather(mask, positions));
  result.offsets = std::move(kept_offsets);
  return result;
}

Value extend_with_missing(const Value& array) {
  const Positions& offsets = *array.offsets;
  auto longer = std::make_shared<Positions>(offsets.size(), 0);
  Positions positions;
  for (std::size_t row = 0; row + 1 < offsets.size(); ++row) {
    for (std::uint32_t i = offsets[row]; i < offsets[row + 1]; ++i) positions.push_back(i);
    positions.push_back(kNowhere);
    (*longer)[row + 1] = positions.size();
  }
  Value result = gather(array, positions);
  result.offsets = std::move(longer);
  result.is_endless = true;
  return result;
}

}  // namespace skimdex::expr
