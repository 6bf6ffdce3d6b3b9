#include "tag_index/source_batch.h"

#include <numeric>

namespace skimdex::tag_index {
namespace {

constexpr double kReadBytes = 32 << 20;
constexpr std::size_t kSourceBatchRows = 2048;

}  // namespace

std::size_t index_of(const ColumnSource& source, const std::string& name) {
  const auto found = std::ranges::find(source.columns(), name, &ColumnInfo::name);
  if (found == source.columns().end())
    fail(ErrorCode::kSourceChanged, "it has no column {}; run `skimdex index` again", name);
  return found - source.columns().begin();
}

void add_inputs(const expr::Expr& expr, std::vector<Input>& inputs) {
  expr::for_each_node(expr, [&](const expr::Expr& node) {
    if (node.op != expr::Op::kColumn && node.op != expr::Op::kLengthOf) return;
    const Input input = input_of(node);
    const auto place = std::ranges::lower_bound(inputs, input);
    if (place == inputs.end() || *place != input) inputs.insert(place, input);
  });
}

ColumnData lengths_as_column(const ColumnData& array) {
  ColumnData column{.type = Type::kUInt32};
  column.bytes.append(bytes_of(array.lengths));
  return column;
}

std::vector<ColumnData> read_inputs(ColumnSource& source, std::span<const Input> inputs, const EntryRanges& entries) {
  std::vector<ColumnRequest> requests;
  for (const Input& input : inputs) requests.push_back({index_of(source, input.name), input.lengths_only});
  std::vector<ColumnData> columns = source.read(requests, entries);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].lengths_only) columns[i] = lengths_as_column(columns[i]);
    if (columns[i].rows() != count_entries(entries))
      fail(ErrorCode::kDamaged, "{} has too few entries", inputs[i].name);
  }
  return columns;
}

double SourceBatch::elements_in_row(const expr::Expr& leaf) const {
  const ColumnData& column = columns[std::ranges::lower_bound(inputs, input_of(leaf)) - inputs.begin()];
  return static_cast<double>(column.value_count()) / static_cast<double>(std::max<std::size_t>(column.rows(), 1));
}

expr::Value SourceBatch::load(const expr::Expr& leaf) const {
  if (leaf.op == expr::Op::kFile) return {.data = expr::Texts(entries.size(), address), .is_uniform = true};
  if (leaf.op == expr::Op::kEntryCount)
    return {.data = expr::Integers(entries.size(), static_cast<std::int64_t>(file_entries))};
  if (leaf.op == expr::Op::kEntry) {
    expr::Integers numbers;
    numbers.append(entries);
    return {.data = std::move(numbers)};
  }
  const std::size_t index = std::ranges::lower_bound(inputs, input_of(leaf)) - inputs.begin();
  return expr::value_from(columns[index], first_row, entries.size(), first_elements[index]);
}

void skip_elements(const SourceBatch& batch, std::span<std::size_t> first_elements) {
  for (std::size_t i = 0; i < batch.columns.size(); ++i) {
    if (!batch.columns[i].is_array) {
      first_elements[i] += batch.entries.size();
      continue;
    }
    const std::uint32_t* lengths = batch.columns[i].lengths.begin() + batch.first_row;
    first_elements[i] += std::reduce(lengths, lengths + batch.entries.size(), std::size_t{0});
  }
}

void for_each_batch(ColumnSource& source, std::string_view address, const expr::Expr& expr, const EntryRanges& entries,
                    const std::function<void(const SourceBatch&)>& visitor) {
  std::vector<Input> inputs;
  add_inputs(expr, inputs);
  double bytes = sizeof(std::int64_t);
  for (const Input& input : inputs) bytes += source.bytes_per_entry(index_of(source, input.name));
  const auto max_entries = static_cast<std::size_t>(std::max(1.0, kReadBytes / bytes));

  EntryRanges part;
  expr::Integers numbers;
  const auto flush = [&] {
    const std::vector<ColumnData> columns = read_inputs(source, inputs, part);
    std::vector<std::size_t> first_elements(inputs.size());
    SourceBatch batch{address, {}, inputs, columns, 0, first_elements, source.entries()};
    const std::size_t batch_rows =
        expr::rows_for_batch(expr, kSourceBatchRows, std::bind_front(&SourceBatch::elements_in_row, &batch));
    for (; batch.first_row < numbers.size(); batch.first_row += batch_rows) {
      batch.entries =
          std::span(numbers).subspan(batch.first_row, std::min(batch_rows, numbers.size() - batch.first_row));
      visitor(batch);
      skip_elements(batch, first_elements);
    }
    part.clear();
    numbers.clear();
  };
  for (EntryRange range : entries) {
    while (range.begin < range.end) {
      const std::size_t count = std::min(range.end - range.begin, max_entries - numbers.size());
      std::int64_t* added = numbers.extend(count);
      std::iota(added, added + count, range.begin);
      part.push_back({range.begin, range.begin + count});
      range.begin += count;
      if (numbers.size() == max_entries) flush();
    }
  }
  if (!part.empty()) flush();
}

}  // namespace skimdex::tag_index
