#include "expr/reductions.h"

#include <cmath>

#include "expr/arrays.h"
#include "expr/kernels.h"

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
      state |= array.state(i) & kFaults;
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
Value product(const Value& array, const Elements& elements) {
  constexpr bool kIsReal = std::is_same_v<Elements, Reals>;
  const auto multiply = [&](auto& total, std::uint32_t i, std::uint32_t count) {
    if (count == 0) total = 1;
    if constexpr (kIsReal) {
      total *= elements[i];
    } else {
      total = saturated_product(total, elements[i]);
    }
    return true;
  };
  Value result = fold<std::conditional_t<kIsReal, Reals, Wides>>(array, multiply, [](auto& total, std::uint32_t count) {
    if (count == 0) total = 1;
    return kPresent;
  });
  if (!kIsReal) narrow_integers(result);
  return result;
}

template <typename Elements>
Value best_position(bool wants_least, const Value& array, const Elements& elements) {
  const auto keep_best = [&](std::int64_t& best, std::uint32_t i, std::uint32_t count) {
    if constexpr (std::is_same_v<Elements, Reals>) {
      if (std::isnan(elements[i])) return false;
    }
    if (count == 0 || (wants_least ? elements[i] < elements[best] : elements[i] > elements[best])) best = i;
    return true;
  };
  return fold<Integers>(array, keep_best,
                        [first = array.offsets->begin()](std::int64_t& best, std::uint32_t count) mutable {
                          best -= *first++;
                          return count == 0 ? kMissing : kPresent;
                        });
}

Value sizes(const Value& array) {
  const Positions& offsets = *array.offsets;
  Value result{.data = Integers(offsets.size() - 1), .is_absent = array.is_absent};
  std::transform(offsets.begin() + 1, offsets.end(), offsets.begin(), std::get<Integers>(result.data).begin(),
                 std::minus());
  if (array.is_absent) result.states = Flags(result.size(), kMissing);
  if ((union_of(array.states) & kFaults) == 0) return result;
  const Positions rows = rows_of_elements(offsets);
  for (std::size_t i = 0; i < rows.size(); ++i) result.mark(rows[i], array.states[i] & kFaults);
  return result;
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
  if (op == Op::kProduct) return product(array, elements);
  if (op == Op::kArgMin || op == Op::kArgMax) return best_position(op == Op::kArgMin, array, elements);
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

/// Returns each row's number of true flags, as a difference of running sums. Rows are short and of many lengths, so a
/// loop for each would mostly mispredict its end.
Integers true_flags_in_rows(const Flags& flags, const Positions& offsets) {
  Positions before(flags.size() + 1);
  before[0] = 0;
  std::inclusive_scan(flags.begin(), flags.end(), before.begin() + 1, std::plus(), 0U);
  Integers counts(offsets.size() - 1);
  std::transform(offsets.begin() + 1, offsets.end(), offsets.begin(), counts.begin(),
                 [sums = before.data()](std::uint32_t end, std::uint32_t begin) { return sums[end] - sums[begin]; });
  return counts;
}

/// `start` must change nothing as a step's second operand.
template <typename Step>
Reals fold_reals(Reals& reals, const Positions& offsets, double start, Step step) {
  // Rows are short and of many lengths, so a loop for each would mostly mispredict its end. Each round therefore takes
  // several elements, and `start` for those beyond the row.
  constexpr std::uint32_t kAtOnce = 4;
  const auto beyond = static_cast<std::uint32_t>(reals.size());
  reals.push_back(start);
  Reals totals(offsets.size() - 1);
  std::transform(offsets.begin(), offsets.end() - 1, offsets.begin() + 1, totals.begin(),
                 [&, all = reals.data()](std::uint32_t at, std::uint32_t end) {
                   double total = start;
                   do {
                     for (std::uint32_t i = 0; i < kAtOnce; ++i, ++at) {
                       const std::uint32_t is_inside = at < end ? UINT32_MAX : 0;
                       total = step(total, all[(at & is_inside) | (beyond & ~is_inside)]);
                     }
                   } while (at < end);
                   return total;
                 });
  reals.resize(beyond);
  return totals;
}

/// Does the commonest reductions of an array with no faults, by giving missing elements a value that changes nothing.
std::optional<Value> reduce_quickly(Op op, Value& array) {
  const Positions& offsets = *array.offsets;
  if (op == Op::kAny || op == Op::kAll || (op == Op::kSum && array.holds<Flags>())) {
    Flags& flags = to_flags(array);
    if (op == Op::kAll) std::ranges::transform(flags, flags.begin(), [](std::uint8_t flag) { return flag ^ 1; });
    replace_missing(flags, array.states, std::uint8_t{0});
    Integers counts = true_flags_in_rows(flags, offsets);
    if (op == Op::kSum) return Value{.data = std::move(counts)};
    Flags results(counts.size());
    std::ranges::transform(counts, results.begin(), [wants_none = op == Op::kAll](std::int64_t count) {
      return (static_cast<std::uint32_t>(count) == 0) == wants_none;
    });
    return Value{.data = std::move(results)};
  }
  auto* reals = std::get_if<Reals>(&array.data);
  if (reals == nullptr || (op != Op::kSum && op != Op::kProduct && op != Op::kMin && op != Op::kMax))
    return std::nullopt;
  replace_missing(*reals, array.states, op == Op::kSum ? 0 : op == Op::kProduct ? 1 : double{NAN});
  if (op == Op::kProduct) return Value{.data = fold_reals(*reals, offsets, 1, std::multiplies())};
  if (op == Op::kSum) return Value{.data = fold_reals(*reals, offsets, 0, std::plus())};
  const double worst = op == Op::kMin ? HUGE_VAL : -HUGE_VAL;
  Value result{.data =
                   op == Op::kMin
                       ? fold_reals(*reals, offsets, worst, [](double best, double x) { return x < best ? x : best; })
                       : fold_reals(*reals, offsets, worst, [](double best, double x) { return x > best ? x : best; })};
  Flags are_numbers(reals->size());
  compare_reals(Op::kEqual, {reals->data()}, {reals->data()}, reals->size(), are_numbers.data());
  const Integers counts = true_flags_in_rows(are_numbers, offsets);
  result.states.resize(counts.size());
  std::ranges::transform(counts, result.states.begin(), [](std::int64_t count) {
    return static_cast<std::uint32_t>(count) == 0 ? kMissing : kPresent;
  });
  return result;
}

}  // namespace

Value reduce(Op op, Value array) {
  if (!array.is_absent && (union_of(array.states) & kFaults) == 0) {
    if (std::optional<Value> result = reduce_quickly(op, array)) return std::move(*result);
  }
  if (op == Op::kAny || op == Op::kAll) return quantify(op, std::move(array));
  if (op == Op::kSize || (op == Op::kLength && array.states.empty())) return sizes(array);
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

Value sum_as_floats(Value array) {
  const auto add = [&, &reals = to_reals(array)](double& total, std::uint32_t i, std::uint32_t) {
    total = static_cast<float>(total + reals[i]);
    return true;
  };
  return fold<Reals>(array, add, kAlwaysPresent);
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

}  // namespace skimdex::expr
