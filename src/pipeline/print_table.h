#pragma once

#include "dataset/row_printer.h"
#include "skimdex/pipeline.h"

namespace skimdex {

/// Its values are scalars.
inline void print_table(const ResultTable& table, Format format, const RowPrinter::Sink& sink) {
  const auto cell_of = []<typename Held>(const Held& held) {
    if constexpr (std::is_constructible_v<Cell, const Held&>) return Cell(held);
    return Cell();
  };
  RowPrinter printer(format, sink);
  printer.start(table.columns);
  std::vector<Cell> cells;
  for (const std::vector<FieldValue>& row : table.rows) {
    cells.clear();
    for (const FieldValue& value : row) cells.push_back(std::visit(cell_of, value));
    printer.add(cells);
  }
  printer.finish();
}

}  // namespace skimdex
