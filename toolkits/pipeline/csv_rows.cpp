#include "pipeline/csv_rows.h"

#include <deque>

#include "base/waiting.h"
#include "records/field.h"
#include "records/field_encoding.h"
#include "records/json.h"

namespace skimdex::pipeline {
namespace {

constexpr std::size_t kSpooledRecordBytes = 64 << 10;
constexpr std::size_t kMaxCsvColumns = 10'000;

void append_cells(std::span<const FieldValue* const> values, std::string& out) {
  std::deque<std::string> json;
  const auto cell_of = [&](const FieldValue* value) {
    return value == nullptr ? Cell()
                            : std::visit(
                                  [&]<typename Held>(const Held& held) {
                                    if constexpr (std::is_constructible_v<Cell, const Held&>) {
                                      return Cell(held);
                                    } else {
                                      return Cell(std::string_view(json.emplace_back(records::plain_text(*value))));
                                    }
                                  },
                                  *value);
  };
  std::vector<Cell> cells(values.size());
  std::ranges::transform(values, cells.begin(), cell_of);
  output::RowPrinter printer(output::Format::kCsv, [&](std::string_view text) { out += text; });
  printer.add(cells);
  printer.finish();
}

}  // namespace

std::string csv_header_of(const std::vector<std::string>& columns) {
  std::string line;
  output::RowPrinter printer(output::Format::kCsv, [&](std::string_view text) { line += text; });
  printer.start(columns);
  printer.finish();
  return line;
}

void append_csv_row(const Event& event, const std::vector<std::string>& columns, std::string& out) {
  std::vector<const FieldValue*> values(columns.size());
  std::ranges::transform(columns, values.begin(), [&](const std::string& name) { return event.find(name); });
  append_cells(values, out);
}

void CsvSpool::add(const Event& event) {
  const std::vector<Field> fields = records::flattened(event.fields);
  const auto is_unknown = [&](const Field& field) { return !has_values_.contains(field.name); };
  if (columns_.size() + std::ranges::count_if(fields, is_unknown) > kMaxCsvColumns)
    fail(ErrorCode::kDamaged, "the table would have more than {} columns", kMaxCsvColumns);
  for (const Field& field : fields) {
    const auto [known, is_new] = has_values_.try_emplace(field.name);
    if (is_new) columns_.push_back(field.name);
    known->second |= records::is_present(&field.value) && field.value != FieldValue(std::vector<Scalar>());
  }
  serial::put(buffer_, fields);
  if (buffer_.size() >= kSpooledRecordBytes) file_.add_record(std::exchange(buffer_, {}));
}

void CsvSpool::finish(const output::RowPrinter::Sink& sink) {
  file_.add_record(buffer_);
  // A field that was always empty gets no column if other events have nested members under its name.
  const std::vector<std::string> all = columns_;
  std::erase_if(columns_, [&](const std::string& name) {
    return !has_values_[name] &&
           std::ranges::any_of(all, [&](const std::string& other) { return records::is_member_of(other, name); });
  });
  if (columns_.empty()) return;
  std::unordered_map<std::string, std::size_t> places;
  for (const std::string& name : columns_) places.emplace(name, places.size());
  sink(csv_header_of(columns_));
  std::vector<Field> fields;
  for (RecordReader rows(file_.path(), file_.records()); const std::optional<std::string> record = rows.next();) {
    run_wait_callbacks();
    std::string text;
    for (Cursor in(*record); !in.at_end(); fields.clear()) {
      serial::get(in, fields);
      std::vector<const FieldValue*> values(columns_.size());
      for (const Field& field : fields) {
        if (const auto place = places.find(field.name); place != places.end()) values[place->second] = &field.value;
      }
      append_cells(values, text);
    }
    sink(text);
  }
}

}  // namespace skimdex::pipeline
