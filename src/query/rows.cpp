#include "query/columns.h"

namespace skimdex {
namespace {

[[noreturn, gnu::noinline]] void refuse_place() { throw std::out_of_range("skimdex::Rows has no such row or column"); }

const expr::Value& column_of(const Rows::Data& data, std::size_t row, std::size_t column) {
  if (row >= data.size || column >= data.values.size()) refuse_place();
  return data.values[column];
}

Cell cell_of(std::uint8_t flag) { return flag != 0; }
Cell cell_of(expr::Wide integer) {
  return integer > INT64_MAX ? Cell(static_cast<std::uint64_t>(integer)) : Cell(static_cast<std::int64_t>(integer));
}
template <typename T>
Cell cell_of(T value) {
  return value;
}

}  // namespace

std::size_t Rows::size() const { return data_->size; }
const std::vector<std::string>& Rows::columns() const { return data_->names; }

std::optional<std::size_t> Rows::length(std::size_t row, std::size_t column) const {
  const expr::Value& value = column_of(*data_, row, column);
  if (!value.offsets || value.is_absent) return std::nullopt;
  return (*value.offsets)[row + 1] - (*value.offsets)[row];
}

Cell Rows::at(std::size_t row, std::size_t column, std::size_t element) const {
  const expr::Value& value = column_of(*data_, row, column);
  const auto* integers = std::get_if<expr::Integers>(&value.data);
  if (integers != nullptr && !value.offsets && value.states.empty() && element == 0) return (*integers)[row];
  const std::size_t begin = value.offsets ? (*value.offsets)[row] : row;
  const std::size_t end = value.offsets ? (*value.offsets)[row + 1] : row + 1;
  if (element >= end - begin || value.state(begin + element) != expr::kPresent) return {};
  return std::visit([&](const auto& elements) { return cell_of(elements[begin + element]); }, value.data);
}

}  // namespace skimdex
