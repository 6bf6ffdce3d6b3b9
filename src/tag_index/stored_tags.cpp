#include "tag_index/stored_tags.h"

#include <numeric>

namespace skimdex::tag_index {
namespace {

using Sort = Coding::Sort;

expr::Positions counting(std::uint32_t first, std::uint32_t count) {
  expr::Positions positions(count);
  std::iota(positions.begin(), positions.end(), first);
  return positions;
}

/// Floats do not pass through doubles, which would change a signalling NaN.
void append_values(const StoredColumn& column, const Buffer<Key>& keys, ColumnData& out) {
  const Coding coding = column.record().coding;
  if ((coding.sort == Sort::kText) != (out.type == Type::kText) || coding.is_real() != is_real(out.type)) {
    fail(ErrorCode::kDamaged, "a stored tag has another type than its schema says");
  }
  if (out.type == Type::kText) {
    const expr::Value texts = column.decode(keys);
    for (const std::string_view text : std::get<expr::Texts>(texts.data)) out.texts.emplace_back(text);
    return;
  }
  visit_number(out.type, [&]<typename T>(T) {
    std::ranges::transform(keys, out.extend<T>(keys.size()), [coding](Key key) {
      if constexpr (std::is_integral_v<T>) {
        return static_cast<T>(coding.sort == Sort::kSigned ? key ^ Coding::kBias : key);
      } else {
        return coding.sort == Sort::kFloat ? static_cast<T>(coding.real_of_key<float>(key))
                                           : static_cast<T>(coding.real_of_key<double>(key));
      }
    });
  });
}

}  // namespace

void append_rows(const StoredColumn& column, std::uint32_t block, std::span<const std::uint32_t> rows,
                 ColumnData& out) {
  out.is_array = column.lengths() != nullptr;
  if (!out.is_array) return append_values(column, column.keys().gather(block, rows), out);
  expr::Positions lengths;
  column.lengths()->keys().unpack(block, lengths);
  if (std::reduce(lengths.begin(), lengths.end(), std::uint64_t{0}) != column.keys().info(block).count)
    fail(ErrorCode::kDamaged, "an array tag does not fit its lengths");
  const std::shared_ptr<const expr::Positions> starts = expr::offsets_from(lengths);
  expr::Positions elements;
  for (const std::uint32_t row : rows) {
    out.lengths.push_back(lengths[row]);
    std::uint32_t* added = elements.extend(lengths[row]);
    std::iota(added, added + lengths[row], (*starts)[row]);
  }
  append_values(column, column.keys().gather(block, elements), out);
}

void StoredTags::select_file(const FileRecord& file, const Schema& schema) {
  const bool is_same_schema = file_ != nullptr && open_schema_ == file.schema;
  file_ = &file;
  if (is_same_schema) return;
  open_schema_ = file.schema;
  tags_.clear();
  for (std::size_t i = 0; i < schema.columns.size(); ++i) {
    if (schema.tag_levels[i] >= TagLevel::kLength && schema.columns[i].is_array)
      tags_.insert(length_tag(schema.columns[i]));
    if (schema.tag_levels[i] == TagLevel::kValues) tags_.insert(schema.columns[i].name);
  }
  for (const std::string& derived : schema.derived) tags_.insert({derived, presence_tag(derived)});
}

void StoredTags::forget_joined(const Schema& schema) {
  // The next file must list its tags again.
  open_schema_.clear();
  std::erase_if(tags_, is_derived_tag);
  for (const ColumnInfo& column : schema.columns) {
    if (column.presence.empty()) continue;
    for (const std::string& tag : {column.name, column.presence, length_tag(column)}) tags_.erase(tag);
  }
}

const Segment& StoredTags::segment(const std::string& name) {
  if (!open_ || name != open_name_) open_.emplace(store_, open_name_ = name);
  return *open_;
}

ColumnData StoredTags::read(const std::string& tag, Type type, EntryRange entries) {
  ColumnData data{.type = type};
  std::uint64_t start = 0;
  for (const Span& span : file_->spans) {
    const std::uint64_t end = std::min(entries.end, start + span.rows);
    for (std::uint64_t entry = std::max(entries.begin, start); entry < end;) {
      const Segment& holder = segment(span.segment);
      holder.object().require(std::uint64_t{span.first_row} + span.rows <= holder.record().rows, "it has too few rows");
      const std::uint64_t row = span.first_row + entry - start;
      const std::uint64_t count = std::min(end - entry, kBlockRows - row % kBlockRows);
      append_rows(holder.column(tag), row / kBlockRows, counting(row % kBlockRows, count), data);
      entry += count;
    }
    start += span.rows;
  }
  if (data.rows() != entries.end - entries.begin) fail(ErrorCode::kDamaged, "the index has too few rows of {}", tag);
  return data;
}

double StoredTags::bytes_per_entry(const ColumnInfo& column) {
  const auto bytes = static_cast<double>(is_number(column.type) ? size_of(column.type) : sizeof(std::string));
  if (!column.is_array || file_->spans.empty()) return bytes;
  const Segment& holder = segment(file_->spans[0].segment);
  return bytes * static_cast<double>(holder.column(column.name).record().count) / std::max(1U, holder.record().rows);
}

}  // namespace skimdex::tag_index
