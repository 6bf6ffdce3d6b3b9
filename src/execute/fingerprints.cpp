#include "execute/fingerprints.h"

#include <cmath>

#include "base/checksum.h"
#include "expr/binder.h"
#include "tag_index/conventions.h"
#include "tag_index/id_table.h"

namespace skimdex::execute {
namespace {

/// Equal values give the same word, whatever type a batch holds them in.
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

void mix_in(const expr::Value& value, std::span<std::uint64_t> fingerprints) {
  std::visit(
      [&](const auto& elements) {
        for (std::size_t row = 0; row < fingerprints.size(); ++row) {
          const std::size_t begin = value.offsets ? (*value.offsets)[row] : row;
          const std::size_t end = value.offsets ? (*value.offsets)[row + 1] : row + 1;
          std::uint64_t& hash = fingerprints[row];
          hash = tag_index::id_hash(hash, end - begin);
          for (std::size_t i = begin; i < end; ++i)
            hash = tag_index::id_hash(hash, value.state(i) == expr::kPresent ? word_of(elements[i]) : 0);
        }
      },
      value.data);
}

std::string quoted_name(const std::string& name) { return '`' + name + '`'; }

/// A column cannot be read if it is opaque, or the files disagree on its type.
bool is_readable(const tag_index::Snapshot& snapshot, const std::string& name) {
  try {
    expr::compile(quoted_name(name), snapshot.catalog());
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

void require_no_shard(const Cut& cut) {
  if (cut.shard.count != 1) fail(ErrorCode::kBadRequest, "ids cannot be compared in shards, since copies lie anywhere");
}

std::vector<std::string> further_id_fields(const tag_index::Snapshot& snapshot) {
  const tag_index::Manifest& manifest = snapshot.manifest();
  std::set<std::string> names;
  for (const ColumnInfo& column : manifest.columns) {
    if (!manifest.settings.are_ids_named && tag_index::is_further_id_field(column) &&
        is_readable(snapshot, column.name))
      names.insert(column.name);
  }
  return {names.begin(), names.end()};
}

std::vector<std::string> shared_columns(const query::EventSet& events) {
  const tag_index::Snapshot& snapshot = events.snapshot();
  const tag_index::Manifest& manifest = snapshot.manifest();
  std::set<std::uint32_t> schemas;
  events.for_each([&](const query::Matches& matches) { schemas.insert(matches.extent->schema); });
  std::map<std::string, std::size_t> holders;
  for (const std::uint32_t schema : schemas) {
    for (std::size_t i = 0; i < manifest.columns.size(); ++i) {
      if (manifest.schemas[schema].tag_levels[i] != tag_index::TagLevel::kAbsent) ++holders[manifest.columns[i].name];
    }
  }
  std::vector<std::string> names;
  for (const auto& [name, count] : holders) {
    if (count == schemas.size() && is_readable(snapshot, name)) names.push_back(name);
  }
  return names;
}

void add_events(Executor& executor, const EventChoice& events, const std::vector<std::string>& columns,
                query::IdGroups& groups, std::size_t side) {
  if (columns.empty()) {
    const query::MatchVisitor add = [&](const query::Matches& matches) { groups.add(side, matches); };
    const auto* cut = std::get_if<Cut>(&events);
    return cut != nullptr ? executor.for_each_match(*cut, add)
                          : std::get<const query::EventSet*>(events)->for_each(add);
  }
  std::vector<std::string> texts(columns.size());
  std::ranges::transform(columns, texts.begin(), quoted_name);
  executor.for_each_row(events, texts, [&](const Rows::Data& rows) {
    Buffer<std::uint64_t> fingerprints(rows.size, 0);
    for (const expr::Value& value : rows.values) mix_in(value, fingerprints);
    if (rows.size > 0) groups.add(side, rows.matches, fingerprints);
  });
}

}  // namespace skimdex::execute
