#include "pipeline/field_setter.h"

namespace skimdex::pipeline {

void FieldSetter::set(records::EventBatch& batch, const expr::Positions& rows) const {
  const std::size_t first_fault = batch.faults.size();
  batch.is_columnar() ? add_column(batch, rows) : set_fields(batch, rows);
  batch.drop_faulty(first_fault);
}

void FieldSetter::add_column(records::EventBatch& batch, const expr::Positions& rows) const {
  expr::Value all;
  expression_.evaluate(batch, rows, batch.faults, [&](const expr::Positions& some, const expr::Value& value) {
    expr::Positions places(batch.size, expr::kNowhere);
    for (std::uint32_t place = 0; place < some.size(); ++place) places[some[place]] = place;
    all = expr::take_rows(value, places);
  });
  // As in a record, a defined field exists even if its value is missing.
  all.is_absent = false;
  batch.columns.push_back({{.name = name_, .type = Type::kDouble}, std::move(all), expression_.gives_floats(batch)});
}

void FieldSetter::set_fields(records::EventBatch& batch, const expr::Positions& rows) const {
  // The expression refers to the events' fields while it runs, so they are changed only afterwards.
  std::vector<std::pair<std::uint32_t, FieldValue>> values;
  values.reserve(rows.size());
  expression_.evaluate(batch, rows, batch.faults, [&](const expr::Positions& some, const expr::Value& value) {
    for (std::size_t i = 0; i < some.size(); ++i)
      values.emplace_back(some[i], records::field_at(value, i).value_or(FieldValue()));
  });
  for (auto& [row, value] : values) batch.events[row].set(name_, std::move(value));
}

}  // namespace skimdex::pipeline
