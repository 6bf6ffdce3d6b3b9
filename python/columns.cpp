#include "columns.h"

#include <numeric>

namespace skimdex::python {

Column::Column(std::string column_name, const expr::Expr& expr)
    : name(std::move(column_name)), is_text(expr.kind == expr::Kind::kText) {
  if (expr.kind == expr::Kind::kInteger || is_text) widen_to<std::int64_t>();
  if (expr.kind == expr::Kind::kReal) widen_to<double>();
  if (expr.is_array) offsets = {0};
}

template <typename To>
void Column::widen_to() {
  if (elements.index() >= Elements(std::vector<To>()).index()) return;
  elements = std::visit([](const auto& old) { return std::vector<To>(old.begin(), old.end()); }, elements);
}

template <typename From>
void Column::append_numbers(const expr::Value& value, std::span<const From> numbers, std::size_t first) {
  const auto any = [&](auto holds) {
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      if (value.state(first + i) == expr::kPresent && holds(numbers[i])) return true;
    }
    return false;
  };
  const auto refuse = [&] {
    fail(ErrorCode::kUnsupported, "no integer type of NumPy holds all values of {}; multiply it by 1.0", name);
  };
  if constexpr (std::is_same_v<From, double>) widen_to<double>();
  if constexpr (std::is_same_v<From, std::int64_t> || std::is_same_v<From, expr::Wide>) {
    widen_to<std::int64_t>();
    const auto is_negative = [](auto number) { return number < 0; };
    const auto* own = std::get_if<std::vector<std::int64_t>>(&elements);
    if (std::is_same_v<From, expr::Wide> && own != nullptr &&
        any([](expr::Wide number) { return number > INT64_MAX; })) {
      if (std::ranges::any_of(*own, is_negative)) refuse();
      widen_to<std::uint64_t>();
    }
    if (std::holds_alternative<std::vector<std::uint64_t>>(elements) && any(is_negative)) refuse();
  }
  std::visit(
      [&](auto& own) {
        const std::size_t before = own.size();
        own.insert(own.end(), numbers.begin(), numbers.end());
        for (std::size_t i = 0; !value.states.empty() && i < numbers.size(); ++i) {
          if (value.states[first + i] != expr::kPresent) own[before + i] = 0;
        }
      },
      elements);
}

void Column::append_texts(const expr::Value& value, std::size_t first, std::size_t end) {
  auto& numbers = std::get<std::vector<std::int64_t>>(elements);
  const auto* given = std::get_if<expr::Texts>(&value.data);
  for (std::size_t i = first; i < end; ++i) {
    const std::string_view text = given != nullptr && value.state(i) == expr::kPresent ? (*given)[i] : "";
    if (!numbers.empty() && texts[numbers.back()] == text) {
      numbers.push_back(numbers.back());
      continue;
    }
    const auto [place, is_new] = text_numbers_.emplace(text, texts.size());
    if (is_new) texts.emplace_back(text);
    numbers.push_back(place->second);
  }
}

void Column::append(const expr::Value& value, std::size_t rows) {
  const std::size_t before = std::visit([](const auto& own) { return own.size(); }, elements);
  const std::size_t first = value.offsets ? (*value.offsets)[0] : 0;
  const std::size_t end = value.offsets ? (*value.offsets)[rows] : rows;
  if (value.offsets && offsets.empty()) {
    offsets.resize(before + 1);
    std::iota(offsets.begin(), offsets.end(), 0);
  }
  for (std::size_t row = 1; !offsets.empty() && row <= rows; ++row)
    offsets.push_back(static_cast<std::int64_t>(before + (value.offsets ? (*value.offsets)[row] - first : row)));
  for (std::size_t i = first; !value.states.empty() && i < end; ++i) {
    if (value.states[i] == expr::kPresent) continue;
    missing.resize(before + end - first);
    missing[before + i - first] = 1;
  }
  if (!missing.empty()) missing.resize(before + end - first);
  if (is_text) return append_texts(value, first, end);
  std::visit(
      [&]<typename From>(const Buffer<From>& given) {
        if constexpr (std::is_same_v<From, std::string_view>) {
          fail(ErrorCode::kUnsupported, "{} is a text in some files, and a number in others", name);
        } else {
          append_numbers<From>(value, {given.data() + first, end - first}, first);
        }
      },
      value.data);
}

void Table::add(const Rows& rows) {
  const Rows::Data& data = Rows::Data::of(rows);
  for (std::size_t i = columns.size(); i < data.names.size(); ++i) {
    const auto known = std::ranges::find(known_, data.names[i], &query::RowColumn::name);
    if (known == known_.end()) fail(ErrorCode::kDamaged, "an answer has the column {}, unasked", data.names[i]);
    columns.emplace_back(data.names[i], known->expr);
  }
  for (std::size_t i = 0; i < data.values.size(); ++i) columns[i].append(data.values[i], data.size);
}

}  // namespace skimdex::python
