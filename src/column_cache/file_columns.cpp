#include "column_cache/file_columns.h"

#include "base/checksum.h"

namespace skimdex::column_cache {

FileColumns::Known& FileColumns::known(const Tag& tag) {
  const auto [place, is_new] = by_tag_.try_emplace(tag.name);
  Known& own = place->second;
  if (!is_new) return own;
  own.key = key_ + digest(tag.name);
  for (cache::Cache::Column& column : cache_->find_column(own.key, entries_))
    own.stripes.emplace(column.entries.begin, std::move(column));
  return own;
}

const cache::Cache::Column* FileColumns::find(const Tag& tag, std::uint64_t first_entry) {
  const auto& stripes = known(tag).stripes;
  const auto found = stripes.find(first_entry);
  return found == stripes.end() ? nullptr : &found->second;
}

std::vector<Tag> FileColumns::missing(std::span<const Tag> tags, std::uint64_t first_entry) {
  std::vector<Tag> lacking;
  std::ranges::copy_if(tags, std::back_inserter(lacking),
                       [&](const Tag& tag) { return find(tag, first_entry) == nullptr; });
  return lacking;
}

std::vector<SharedBytes> FileColumns::columns(std::span<const Tag> tags, std::uint64_t first_entry) {
  std::vector<SharedBytes> all;
  for (const Tag& tag : tags) all.push_back(known(tag).stripes.at(first_entry).content);
  return all;
}

void FileColumns::reject(const OpenStripe& opened, std::span<const Tag> tags, std::uint64_t first_entry) {
  for (const std::size_t i : opened.damaged) {
    if (const auto node = known(tags[i]).stripes.extract(first_entry)) cache_->reject(node.mapped());
  }
}

bool FileColumns::pays_to_fill(std::span<const Tag> missing, const StripeUse& use, ReadCost cost) {
  const auto uses_of_coldest = [&] {
    double least = HUGE_VAL;
    for (const Tag& tag : missing) {
      Known& own = known(tag);
      if (!own.heat) own.heat = cache_->heat(own.key);
      least = std::min(least, own.heat->mean({use.stripe}));
    }
    return least;
  };
  return cache_->room_for_columns() > 0 && use.pays_to_fill(uses_of_coldest, cost);
}

void FileColumns::note_use(std::span<const Tag> tags, const StripeUse& use) {
  for (const Tag& tag : tags) cache_->note_use(known(tag).key, use.touched, find(tag, use.stripe.begin));
}

void FileColumns::add(std::span<const Tag> tags, const EntryRanges& entries, std::span<const Slice> slices) {
  std::vector<cache::Cache::ColumnDraft> drafts;
  drafts.reserve(slices.size());
  for (std::size_t i = 0; i < slices.size(); ++i)
    drafts.push_back({known(tags[i % tags.size()]).key, entries.at(i / tags.size()), slices[i]});
  for (std::size_t i = 0; cache::Cache::Column& column : cache_->take_columns(drafts))
    known(tags[i++ % tags.size()]).stripes.insert_or_assign(column.entries.begin, std::move(column));
}

}  // namespace skimdex::column_cache
