#include "execute/row_records.h"

#include "base/ranges.h"
#include "execute/remote.h"

namespace skimdex::execute {
namespace {

using OwnTexts = std::vector<std::string>;

template <typename T>
Buffer<T> part_of(const Buffer<T>& all, EntryRange range) {
  Buffer<T> part;
  part.append(std::span(all).subspan(range.begin, range.end - range.begin));
  return part;
}

OwnTexts texts_of(const expr::Value& value, const expr::Texts& all, EntryRange range) {
  OwnTexts texts;
  for (std::size_t i = range.begin; i < range.end; ++i) {
    texts.emplace_back(value.state(i) == expr::kPresent ? all[i] : "");
    if (value.is_uniform && value.states.empty()) break;
  }
  return texts;
}

EncodedBatch::Column sent_column(const expr::Value& value, EntryRange rows, std::size_t& bytes) {
  EncodedBatch::Column column{.is_absent = value.is_absent};
  EntryRange elements = rows;
  if (value.offsets) {
    elements = {(*value.offsets)[rows.begin], (*value.offsets)[rows.end]};
    for (std::uint32_t& offset : column.offsets.emplace(part_of(*value.offsets, {rows.begin, rows.end + 1})))
      offset -= elements.begin;
  }
  if (!value.states.empty()) column.states = part_of(value.states, elements);
  std::visit(
      [&]<typename Elements>(const Elements& all) {
        if constexpr (std::is_same_v<Elements, expr::Texts>) {
          for (const std::string& text : column.data.emplace<OwnTexts>(texts_of(value, all, elements)))
            bytes += text.size() + 1;
        } else {
          Elements& part = column.data.emplace<Elements>(part_of(all, elements));
          // What a missing element holds is left over from other work.
          for (std::size_t i = 0; i < column.states.size(); ++i) {
            if (column.states[i] != expr::kPresent) part[i] = 0;
          }
          bytes += bytes_of(part).size();
        }
      },
      value.data);
  bytes += rows.end - rows.begin + sizeof column;
  return column;
}

/// The texts of the result point into `column`.
expr::Value value_of(EncodedBatch::Column& column, std::size_t rows) {
  expr::Value value{.is_absent = column.is_absent};
  value.states = std::move(column.states);
  const bool has_shape =
      !column.offsets || (column.offsets->size() == rows + 1 && std::ranges::is_sorted(*column.offsets));
  const std::size_t size = column.offsets && has_shape ? (*column.offsets)[rows] : rows;
  if (column.offsets) value.offsets = std::make_shared<const expr::Positions>(std::move(*column.offsets));
  std::visit(
      [&]<typename Elements>(Elements& all) {
        if constexpr (std::is_same_v<Elements, OwnTexts>) {
          expr::Texts& texts = value.data.emplace<expr::Texts>(all.size() == 1 ? size : all.size());
          for (std::size_t i = 0; i < texts.size(); ++i) texts[i] = all[all.size() == 1 ? 0 : i];
        } else {
          value.data = std::move(all);
        }
      },
      column.data);
  if (!has_shape || value.size() != size || (!value.states.empty() && value.states.size() != size))
    fail(ErrorCode::kDamaged, "a column of the server's answer does not fit its rows");
  return value;
}

}  // namespace

EncodedMatches encode_matches(const query::Matches& matches) {
  query::Matches in_block = matches;
  in_block.entry_offset = 0;
  EntryRanges rows;
  in_block.add_entries(rows);
  return {matches.extent->position, matches.block, encode_ranges(rows)};
}

expr::Positions decode_rows(const tag_index::Snapshot& snapshot, const EncodedMatches& matches, ErrorCode code) {
  const tag_index::Extent* extent = matches.extent < snapshot.events() ? &snapshot.extent_at(matches.extent) : nullptr;
  const EntryRanges ranges = decode_ranges(matches.rows);
  require_ordered(ranges, tag_index::kBlockRows);
  const std::uint64_t first = std::uint64_t{matches.block} * tag_index::kBlockRows;
  if (ranges.empty() || extent == nullptr || first + ranges[0].begin < extent->first_row ||
      first + ranges.back().end > extent->first_row + extent->rows)
    fail(code, "a message names events that the dataset does not have");
  expr::Positions rows;
  for (const EntryRange& range : ranges) {
    for (std::uint64_t row = range.begin; row < range.end; ++row) rows.push_back(row);
  }
  return rows;
}

EncodedBatch encode_batch(const Rows::Data& rows, std::size_t first, std::size_t& bytes) {
  EncodedBatch batch{static_cast<std::uint32_t>(rows.size - first)};
  for (const expr::Value& value : rows.values) batch.columns.push_back(sent_column(value, {first, rows.size}, bytes));
  batch.are_floats.append(rows.are_floats);
  return batch;
}

void BatchDecoder::decode(const std::vector<std::string>& names, EncodedBatch& batch,
                          const query::BatchVisitor& visitor) {
  if (batch.columns.size() != names.size() || batch.places.has_value() != has_places_)
    fail(ErrorCode::kDamaged, "the server's answer lacks a column");
  Rows::Data data{.names = names, .size = batch.size, .are_floats = batch.are_floats};
  for (EncodedBatch::Column& column : batch.columns) data.values.push_back(value_of(column, batch.size));
  if (!has_places_) return visitor(data);
  const expr::Positions rows = decode_rows(snapshot_, *batch.places, ErrorCode::kDamaged);
  files_.split(snapshot_.extent_at(batch.places->extent), batch.places->block, rows,
               [&](const query::Matches& matches) {
                 if (matches.rows.size() != data.size)
                   fail(ErrorCode::kDamaged, "the places in the server's answer do not fit its rows");
                 data.matches = matches;
                 visitor(data);
               });
}

}  // namespace skimdex::execute
