#pragma once

#include "base/text.h"
#include "output/row_printer.h"
#include "skimdex/pipeline.h"

namespace skimdex::pipeline {

/// Prints a result table, whose values must be scalars.
inline void print_table(const ResultTable& table, output::Format format, const output::RowPrinter::Sink& sink) {
  const auto cell_of = []<typename Held>(const Held& held) {
    if constexpr (std::is_constructible_v<Cell, const Held&>) return Cell(held);
    return Cell();
  };
  output::RowPrinter printer(format, sink);
  printer.start(table.columns);
  std::vector<Cell> cells;
  for (const std::vector<FieldValue>& row : table.rows) {
    cells.clear();
    for (const FieldValue& value : row) cells.push_back(std::visit(cell_of, value));
    for (const std::size_t column : table.float_columns) {
      // The double nearest to a float's digits prints with those digits.
      auto* real = format == output::Format::kTable ? std::get_if<double>(&cells[column]) : nullptr;
      if (real != nullptr) *real = number_in<double>(fmt::format("{}", static_cast<float>(*real))).value_or(*real);
    }
    printer.add(cells);
  }
  printer.finish();
}

}  // namespace skimdex::pipeline
