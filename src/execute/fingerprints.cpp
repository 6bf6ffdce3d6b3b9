#include "execute/fingerprints.h"

#include <cmath>

#include "base/checksum.h"
#include "expr/binder.h"
#include "tag_index/conventions.h"
#include "tag_index/id_table.h"

namespace skimdex {
namespace {

/// The same for equal values, whatever type a batch holds them in.
template <typename Element>
std::uint64_t word_of(const Element& element) {
  if constexpr (std::is_same_v<Element, std::string_view>) {
    return checksum(element);
  } else if constexpr (std::is_floating_point_v<Element>) {
    return std::isnan(element) ? UINT64_MAX : std::bit_cast<std::uint64_t>(element);
  } else {
    return static_cast<std::uint64_t>(element);
  }
}

void mix_in(const Value& value, std::span<std::uint64_t> fingerprints) {
  std::visit(
      [&](const auto& elements) {
        for (std::size_t row = 0; row < fingerprints.size(); ++row) {
          const std::size_t begin = value.offsets ? (*value.offsets)[row] : row;
          const std::size_t end = value.offsets ? (*value.offsets)[row + 1] : row + 1;
          std::uint64_t& hash = fingerprints[row];
          hash = id_hash(hash, end - begin);
          for (std::size_t i = begin; i < end; ++i)
            hash = id_hash(hash, value.state(i) == kPresent ? word_of(elements[i]) : 0);
        }
      },
      value.data);
}

/// Nothing if it cannot be read: it is opaque, the files disagree on its type, or only a server has its values.
std::optional<RowColumn> readable_column(const Query& query, const std::string& name) {
  std::vector<RowColumn> column{{name, name}};
  try {
    column[0].expr = compile_name(name, query.snapshot().catalog());
  } catch (const Error&) {
    return std::nullopt;
  }
  if (query.remote() != nullptr && reads_files(query.snapshot(), column)) return std::nullopt;
  return std::move(column[0]);
}

}  // namespace

std::vector<std::string> further_id_fields(const Query& query) {
  const Manifest& manifest = query.snapshot().manifest();
  std::set<std::string> names;
  for (const ColumnInfo& column : manifest.columns) {
    if (!manifest.settings.are_ids_named && is_further_id_field(column) && readable_column(query, column.name))
      names.insert(column.name);
  }
  return {names.begin(), names.end()};
}

std::vector<std::string> shared_columns(const Query& query, const EventSet& events) {
  const Manifest& manifest = query.snapshot().manifest();
  std::set<std::uint32_t> schemas;
  events.for_each([&](const Matches& matches) { schemas.insert(matches.extent->schema); });
  std::map<std::string, std::size_t> holders;
  for (const std::uint32_t schema : schemas) {
    for (std::size_t i = 0; i < manifest.columns.size(); ++i) {
      if (manifest.schemas[schema].tag_levels[i] != TagLevel::kAbsent) ++holders[manifest.columns[i].name];
    }
  }
  std::vector<std::string> names;
  for (const auto& [name, count] : holders) {
    if (count == schemas.size() && readable_column(query, name)) names.push_back(name);
  }
  return names;
}

void add_events(Query& query, const EventFeed& feed, const std::vector<std::string>& columns, IdGroups& groups,
                std::size_t side) {
  if (columns.empty()) return feed([&](const Matches& matches) { groups.add(side, matches); });
  std::vector<RowColumn> row;
  row.reserve(columns.size());
  for (const std::string& name : columns) row.push_back(readable_column(query, name).value());
  const auto take = [&](const Rows::Data& rows) {
    Buffer<std::uint64_t> fingerprints(rows.size, 0);
    for (const Value& value : rows.values) mix_in(value, fingerprints);
    if (rows.size > 0) groups.add(side, rows.matches, fingerprints);
  };
  RowMaker maker(query.snapshot(), row, query.workers(), take, &query.cache());
  feed([&](const Matches& matches) { maker.add(matches); });
  maker.finish();
}

}  // namespace skimdex
