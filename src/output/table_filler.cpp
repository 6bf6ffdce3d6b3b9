#include "output/table_filler.h"

#include <cmath>
#include <numeric>

namespace skimdex::output {
namespace {

constexpr std::size_t kBatchBytes = 8 << 20;
constexpr std::uint64_t kMaxBatchRows = 1 << 18;

/// The elements that a batch has of a value.
EntryRange elements_of(const expr::Value& value, std::size_t rows) {
  return value.offsets ? EntryRange{(*value.offsets)[0], (*value.offsets)[rows]} : EntryRange{0, rows};
}

/// Flags the item `place` as missing. The flags stay empty until one is.
void mark_missing(Buffer<std::uint8_t>& flags, std::size_t place) {
  while (flags.size() < place) flags.push_back(0);
  flags.push_back(1);
}

template <typename To, typename From>
bool converts_exactly(From value) {
  if constexpr (std::is_floating_point_v<From>) {
    return std::is_floating_point_v<To>;
  } else {
    return static_cast<expr::Wide>(static_cast<To>(value)) == value;
  }
}

template <typename To, typename From>
void append_numbers(const ColumnForm& form, const expr::Value& value, const Buffer<From>& all, EntryRange range,
                    NestedValues& to) {
  const std::size_t before = to.bytes.size() / sizeof(To);
  const std::size_t count = range.end - range.begin;
  To* out = reinterpret_cast<To*>(to.bytes.extend(count * sizeof(To)));
  const From* in = all.data() + range.begin;
  bool is_exact = true;
  const auto convert = [&](std::size_t i) {
    is_exact &= converts_exactly<To>(in[i]);
    if constexpr (std::is_floating_point_v<To> || !std::is_floating_point_v<From>) out[i] = static_cast<To>(in[i]);
  };
  for (std::size_t i = 0; value.states.empty() && i < count; ++i) convert(i);
  for (std::size_t i = 0; !value.states.empty() && i < count; ++i) {
    out[i] = 0;
    value.states[range.begin + i] == expr::kPresent ? convert(i) : mark_missing(to.missing.back(), before + i);
  }
  if (!is_exact) {
    fail(ErrorCode::kUnsupported, "the column {} has a value that its type {} cannot hold exactly", form.name,
         name_of(form.type));
  }
}

void append_texts(const expr::Value& value, EntryRange range, NestedValues& to) {
  const auto* texts = std::get_if<expr::Texts>(&value.data);
  Buffer<std::uint32_t>& sizes = to.lengths.back();
  for (std::size_t i = range.begin; i < range.end; ++i) {
    const bool is_present = texts != nullptr && value.state(i) == expr::kPresent;
    if (!is_present) mark_missing(to.missing.back(), sizes.size());
    sizes.push_back(is_present ? (*texts)[i].size() : 0);
    if (is_present) to.bytes.append((*texts)[i]);
  }
}

void append_values(const ColumnForm& form, const expr::Value& value, EntryRange range, NestedValues& to) {
  if (form.type == Type::kText) return append_texts(value, range, to);
  std::visit(
      [&]<typename From>(const Buffer<From>& all) {
        if constexpr (std::is_same_v<From, std::string_view>) {
          fail(ErrorCode::kUnsupported, "the column {} is a text in some files, and a number in others", form.name);
        } else {
          visit_number(form.type, [&]<typename To>(To) { append_numbers<To>(form, value, all, range, to); });
        }
      },
      value.data);
}

/// Appends the lengths of the lists at `depth`, of which there must be `lists`. Returns their sum.
std::uint64_t append_lengths(const ColumnForm& form, std::size_t depth, const expr::Value& lengths, std::size_t rows,
                             std::uint64_t lists, NestedValues& to) {
  const EntryRange range = elements_of(lengths, rows);
  if (range.end - range.begin != lists) fail(ErrorCode::kUnsupported, "the lists of {} do not add up", form.name);
  std::uint64_t sum = 0;
  for (std::size_t i = range.begin; i < range.end; ++i) {
    const bool is_present = lengths.state(i) == expr::kPresent;
    if (!is_present) mark_missing(to.missing[depth], to.lengths[depth].size());
    to.lengths[depth].push_back(is_present ? static_cast<std::uint32_t>(lengths.number(i)) : 0);
    sum += to.lengths[depth].back();
  }
  return sum;
}

void append_column(const ColumnForm& form, const expr::Value& value, std::span<const expr::Value> lengths,
                   std::size_t rows, NestedValues& to) {
  const EntryRange range = elements_of(value, rows);
  std::uint64_t items = rows;
  for (std::size_t depth = 0; depth < lengths.size(); ++depth)
    items = append_lengths(form, depth, lengths[depth], rows, items, to);
  if (form.depth == 1 && lengths.empty()) {
    for (std::size_t row = 0; row < rows; ++row) {
      if (value.is_absent) mark_missing(to.missing[0], to.lengths[0].size());
      to.lengths[0].push_back(value.offsets ? (*value.offsets)[row + 1] - (*value.offsets)[row] : 1);
    }
    items = range.end - range.begin;
  }
  if (items != range.end - range.begin) fail(ErrorCode::kUnsupported, "the lists of {} do not add up", form.name);
  append_values(form, value, range, to);
}

std::size_t count_of_values(const ColumnForm& form, const NestedValues& column) {
  return form.type == Type::kText ? column.lengths.back().size() : column.bytes.size() / form.value_bytes();
}

/// Gives a list that is missing as many missing numbers as its counter says, since ROOT goes by the counter.
void fit_to_counter(const ColumnForm& form, NestedValues& column, Type counter_type, const NestedValues& counter) {
  Buffer<std::uint32_t> counts(column.lengths[0].size());
  visit_number(counter_type, [&]<typename T>(T) {
    if constexpr (std::is_integral_v<T>) std::ranges::copy(values_in<T>(bytes_of(counter.bytes)), counts.begin());
  });
  if (counts == column.lengths[0]) return;
  const std::size_t width = form.value_bytes();
  NestedValues fitted{{counts}, {}, {{}, {}}};
  for (std::size_t row = 0, next = 0; row < counts.size(); next += column.lengths[0][row++]) {
    const bool is_missing = !column.missing[0].empty() && column.missing[0][row] != 0;
    if (!is_missing && column.lengths[0][row] != counts[row])
      fail(ErrorCode::kUnsupported, "the length of {} differs from its counter {}", form.name, form.counter);
    if (is_missing) std::fill_n(fitted.bytes.extend(counts[row] * width), counts[row] * width, 0);
    if (!is_missing) fitted.bytes.append(std::span(column.bytes).subspan(next * width, counts[row] * width));
    for (std::size_t i = 0; i < counts[row]; ++i)
      fitted.missing[1].push_back(is_missing ? 1 : column.missing[1].empty() ? 0 : column.missing[1][next + i]);
  }
  column = std::move(fitted);
}

NestedValues flags_of(const ColumnForm& form, const NestedValues& column) {
  NestedValues flags{{column.lengths.begin(), column.lengths.begin() + form.depth},
                     Buffer<char>(count_of_values(form, column), 1)};
  for (std::size_t i = 0; i < column.missing.back().size(); ++i) flags.bytes[i] = column.missing.back()[i] == 0 ? 1 : 0;
  return flags;
}

/// Puts in what a ROOT file has in place of missing values.
void replace_missing(const TableLayout::Column& own, NestedValues& column) {
  const Buffer<std::uint8_t>& missing = column.missing.back();
  const Type type = own.form.type;
  if (own.wanted.missing == Missing::kFlagged && !is_real(type) && !own.has_flag && std::ranges::count(missing, 1) > 0)
    fail(ErrorCode::kUnsupported, "the column {} has a missing value; give it one with Alt$", own.form.name);
  for (std::size_t i = 0; is_real(type) && own.wanted.missing != Missing::kZero && i < missing.size(); ++i) {
    if (missing[i] == 0) continue;
    visit_number(type, [&]<typename T>(T) {
      reinterpret_cast<T*>(column.bytes.data())[i] = std::numeric_limits<T>::quiet_NaN();
    });
  }
  column.missing.clear();
}

}  // namespace

void TableFiller::start_batch() {
  batch_ = {};
  for (const TableLayout::Column& column : layout_.columns()) {
    NestedValues& values = batch_.columns.emplace_back();
    values.lengths.resize(column.form.levels());
    values.missing.resize(column.form.depth + 1);
  }
}

void TableFiller::add(const Rows::Data& rows) {
  if (rows.size == 0) return;
  std::span<const expr::Value> rest = rows.values;
  for (std::size_t i = 0; const TableLayout::Column& column : layout_.columns()) {
    if (rest.size() <= column.length_columns)
      fail(ErrorCode::kDamaged, "an answer lacks the column {}", column.form.name);
    append_column(column.form, rest[0], rest.subspan(1, column.length_columns), rows.size, batch_.columns[i++]);
    rest = rest.subspan(1 + column.length_columns);
  }
  batch_.rows += rows.size;
}

bool TableFiller::is_full() const { return batch_.rows >= kMaxBatchRows || batch_.size_bytes() >= kBatchBytes; }

TypedBatch TableFiller::take() {
  const std::vector<TableLayout::Column>& columns = layout_.columns();
  for (std::size_t i = 0; i < columns.size(); ++i) {
    NestedValues& values = batch_.columns[i];
    for (std::size_t depth = 0; depth < values.missing.size(); ++depth) {
      const ColumnForm& form = columns[i].form;
      const std::size_t items = depth < form.depth ? values.lengths[depth].size() : count_of_values(form, values);
      while (!values.missing[depth].empty() && values.missing[depth].size() < items) values.missing[depth].push_back(0);
    }
    if (const std::optional<std::size_t> counter = columns[i].counter)
      fit_to_counter(columns[i].form, values, columns[*counter].form.type, batch_.columns[*counter]);
  }
  TypedBatch finished{batch_.rows};
  for (std::size_t i = 0; i < columns.size(); ++i) {
    NestedValues& values = batch_.columns[i];
    NestedValues flags = columns[i].has_flag ? flags_of(columns[i].form, values) : NestedValues();
    if (columns[i].wanted.missing != Missing::kNull) replace_missing(columns[i], values);
    if (columns[i].wanted.is_written) finished.columns.push_back(std::move(values));
    if (columns[i].has_flag) finished.columns.push_back(std::move(flags));
  }
  start_batch();
  return finished;
}

}  // namespace skimdex::output
