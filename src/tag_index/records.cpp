#include "tag_index/records.h"

namespace skimdex::tag_index {

std::string Join::content_digest() const {
  std::string all = encode(rule.name) + encode(rule.tree);
  for (const JoinedFile& file : files)
    all += file.source.identity + (file.source.content.empty() ? encode(file.source.stamp) : file.source.content);
  return digest(all);
}

std::vector<SourceRef> Join::sources_in(const std::string& dataset) const {
  std::vector<SourceRef> sources;
  for (const JoinedFile& file : files) {
    SourceRef& source = sources.emplace_back(file.source);
    if (!source.checksums.object.empty()) source.checksums.dataset = dataset;
  }
  return sources;
}

std::vector<ColumnInfo> Join::event_columns() const {
  std::vector<ColumnInfo> all = columns;
  all.push_back({.name = kFoundColumn, .type = Type::kBool});
  all.push_back({.name = kEntryColumn, .type = Type::kUInt64});
  for (ColumnInfo& column : all) {
    if (column.name != kFoundColumn) column.presence = name_of(kFoundColumn);
    for (std::string* name : {&column.name, &column.alias, &column.length_group}) {
      if (!name->empty()) *name = name_of(*name);
    }
  }
  return all;
}

std::uint64_t Settings::indexing_checksum() const {
  // A profile that uses no added field keeps the checksum that it has in format 1, so that no file is read again.
  std::string described;
  const auto describe = [&](const auto&... field) { serial::put_each(described, field...); };
  profile.visit_fields(describe);
  profile.visit_added_fields([&](const auto&... field) {
    if ((!field.empty() || ...)) describe(field...);
  });
  return checksum(encode(tree) + encode(tags) + encode(definitions) + encode(ids) + described + joins_digest());
}

std::string Settings::joins_digest() const {
  std::string all;
  for (const Join& join : joins) all += join.content_digest();
  return joins.empty() ? "" : digest(all + encode(ids) + encode(definitions));
}

}  // namespace skimdex::tag_index
