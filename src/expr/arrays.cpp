#include "expr/arrays.h"

#include <cmath>

namespace skimdex::expr {

Positions positions_at(const Positions& offsets, const Value& subscripts, const Positions* array_rows) {
  Integers narrowed;
  for (std::size_t i = 0; !subscripts.holds<Integers>() && i < subscripts.size(); ++i)
    narrowed.push_back(static_cast<std::int64_t>(std::clamp<Exact>(subscripts.number(i), -1, kNowhere)));
  const std::int64_t* wanted =
      subscripts.holds<Integers>() ? std::get<Integers>(subscripts.data).data() : narrowed.data();
  Positions positions = subscripts.offsets ? rows_of_elements(*subscripts.offsets) : Positions(subscripts.size());
  if (!subscripts.offsets) std::iota(positions.begin(), positions.end(), 0);
  if (array_rows != nullptr)
    std::ranges::transform(positions, positions.begin(),
                           [rows = array_rows->data()](std::uint32_t row) { return rows[row]; });
  std::transform(positions.begin(), positions.end(), wanted, positions.begin(),
                 [starts = offsets.data()](std::uint32_t row, std::uint64_t subscript) {
                   const std::uint32_t is_outside = subscript >= starts[row + 1] - starts[row] ? 1 : 0;
                   return static_cast<std::uint32_t>(starts[row] + subscript) | -is_outside;
                 });
  replace_missing(positions, subscripts.states, kNowhere);
  return positions;
}

Value take(const Value& array, const Value& subscripts, const Positions& positions) {
  Value result = gather(array, positions);
  inherit_states(result, subscripts);
  result.offsets = subscripts.offsets;
  return result;
}

Positions lengths_in(const Value& counts) {
  Positions lengths(counts.size());
  if (const auto* integers = std::get_if<Integers>(&counts.data)) {
    std::ranges::transform(*integers, lengths.begin(),
                           [](std::int64_t count) { return std::clamp<std::int64_t>(count, 0, INT32_MAX); });
  } else {
    for (std::size_t i = 0; i < lengths.size(); ++i)
      lengths[i] = static_cast<std::uint32_t>(std::clamp<Exact>(counts.number(i), 0, INT32_MAX));
  }
  replace_missing(lengths, counts.states, 0U);
  return lengths;
}

Wide saturated_product(Wide a, Wide b) {
  constexpr Wide kFarOut = kMaxInteger * 2;
  Wide result = 0;
  return __builtin_mul_overflow(a, b, &result) ? kFarOut : std::clamp(result, -kFarOut, kFarOut);
}

void narrow_integers(Value& value) {
  Wides& integers = std::get<Wides>(value.data);
  bool all_fit = true;
  for (std::size_t i = 0; i < integers.size(); ++i) {
    if (integers[i] < kMinInteger || integers[i] > kMaxInteger) {
      value.mark(i, kOverflow);
      integers[i] = 0;
    }
    all_fit &= integers[i] <= INT64_MAX;
  }
  if (!all_fit) return;
  Integers narrow(integers.size());
  std::ranges::copy(integers, narrow.begin());
  value.data = std::move(narrow);
}

Value range(const Value& counts) {
  Value result{.offsets = offsets_from(lengths_in(counts)), .is_absent = counts.is_absent};
  const Positions rows = rows_of_elements(*result.offsets);
  Integers& numbers = result.data.emplace<Integers>(rows.size());
  for (std::uint32_t i = 0; i < rows.size(); ++i) numbers[i] = i - (*result.offsets)[rows[i]];
  return result;
}

Interleaving Interleaving::of(std::span<const Value> parts) {
  const std::size_t rows = parts[0].offsets ? parts[0].offsets->size() - 1 : parts[0].size();
  Positions lengths(rows, std::ranges::count(parts, nullptr, &Value::offsets));
  for (const Value& part : parts) {
    for (std::size_t row = 0; part.offsets && row < rows; ++row)
      lengths[row] += (*part.offsets)[row + 1] - (*part.offsets)[row];
  }
  Interleaving result{offsets_from(lengths)};
  result.order.resize(result.offsets->back());
  // For each row, where the elements of the current part start.
  Positions next = *result.offsets;
  std::uint32_t first = 0;
  for (const Value& part : parts) {
    if (part.offsets) {
      const Positions& own = *part.offsets;
      const Positions rows_of_part = rows_of_elements(own);
      for (std::size_t row = 0; row < rows; ++row) next[row] -= own[row];
      for (std::uint32_t i = 0; i < rows_of_part.size(); ++i) result.order[i + next[rows_of_part[i]]] = first + i;
      for (std::size_t row = 0; row < rows; ++row) next[row] += own[row + 1];
    } else {
      for (std::uint32_t row = 0; row < rows; ++row) result.order[next[row]++] = first + row;
    }
    first += part.size();
  }
  return result;
}

Value concatenate(std::vector<Value> parts, const Interleaving& interleaving) {
  for (Value& part : std::span(parts).subspan(1)) append_elements(parts[0], std::move(part));
  Value result = gather(parts[0], interleaving.order);
  result.offsets = interleaving.offsets;
  return result;
}

Value starts(Value lengths) {
  const Positions sizes = lengths_in(lengths);
  const Positions& offsets = *lengths.offsets;
  Integers& sums = lengths.data.emplace<Integers>(sizes.size());
  for (std::size_t row = 0; row + 1 < offsets.size(); ++row) {
    std::exclusive_scan(sizes.begin() + offsets[row], sizes.begin() + offsets[row + 1], sums.begin() + offsets[row],
                        std::int64_t{0});
  }
  return lengths;
}

Value argsort(Value keys, bool descends) {
  const Positions& offsets = *keys.offsets;
  Value result{.data = Integers(keys.size()), .offsets = keys.offsets, .is_absent = keys.is_absent};
  Integers& positions = std::get<Integers>(result.data);
  std::visit(
      [&]<typename Elements>(const Elements& all) {
        for (std::size_t row = 0; row + 1 < offsets.size(); ++row) {
          const std::size_t first = offsets[row];
          const auto is_last = [&](std::size_t i) {
            if constexpr (std::is_same_v<Elements, Reals>) {
              if (std::isnan(all[i])) return true;
            }
            return keys.state(i) != kPresent;
          };
          const std::span own(positions.begin() + first, positions.begin() + offsets[row + 1]);
          std::iota(own.begin(), own.end(), 0);
          // Comparing the positions of equal keys makes the sort stable, with no memory of its own.
          std::ranges::sort(own, [&](std::size_t a, std::size_t b) {
            if (is_last(first + a) || is_last(first + b))
              return std::pair(is_last(first + a), a) < std::pair(is_last(first + b), b);
            return all[first + a] == all[first + b] ? a < b : (all[first + a] < all[first + b]) != descends;
          });
          for (std::size_t i = first; i < offsets[row + 1]; ++i) result.mark(first, keys.state(i) & kFaults);
        }
      },
      keys.data);
  return result;
}

Value same_length(Value array, const Value& counts) {
  if (array.is_absent || counts.is_absent) return array;
  const Positions lengths = lengths_in(counts);
  std::shared_ptr<const Positions> wanted = offsets_from(lengths);
  const Positions& offsets = *array.offsets;
  if (*wanted == offsets) return array;
  Positions positions(wanted->back(), kNowhere);
  for (std::size_t row = 0; row < lengths.size(); ++row) {
    if (offsets[row + 1] - offsets[row] == lengths[row])
      std::iota(positions.begin() + (*wanted)[row], positions.begin() + (*wanted)[row + 1], offsets[row]);
  }
  Value result = gather(array, positions);
  for (std::size_t i = 0; i < positions.size(); ++i)
    result.mark(i, positions[i] == kNowhere ? kUnequalMembers : kPresent);
  result.offsets = std::move(wanted);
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

ChosenElements chosen_by(Value mask) {
  Flags& flags = to_flags(mask);
  std::transform(mask.states.begin(), mask.states.end(), flags.begin(), flags.begin(),
                 [](std::uint8_t state, std::uint8_t flag) {
                   return state == kPresent ? flag : state == kMissing ? 0 : 1;
                 });
  Positions positions(flags.size() + 1);
  Positions kept_before(flags.size() + 1);
  std::uint32_t kept = 0;
  for (std::uint32_t i = 0; i < flags.size(); ++i) {
    positions[kept] = i;
    kept_before[i] = kept;
    kept += flags[i];
  }
  kept_before[flags.size()] = kept;
  positions.resize(kept);
  auto offsets = std::make_shared<Positions>(mask.offsets->size());
  std::ranges::transform(*mask.offsets, offsets->begin(), [&](std::uint32_t at) { return kept_before[at]; });
  return {std::move(offsets), std::move(positions)};
}

Value keep_chosen(const Value& array, const Value& mask, const ChosenElements& chosen) {
  Value result = gather(array, chosen.elements);
  result.is_absent |= mask.is_absent;
  if ((union_of(mask.states) & kFaults) != 0) inherit_states(result, gather(mask, chosen.elements));
  result.offsets = chosen.offsets;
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
