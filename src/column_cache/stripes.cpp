#include "column_cache/stripes.h"

#include "storage/memory_store.h"

namespace skimdex::column_cache {
namespace {

/// A read of this many of a stripe's granules, and of its entries, costs nearly as much as one of all.
constexpr double kDenseShareOfGranules = 0.5;
constexpr double kDenseShareOfEntries = 0.01;
constexpr double kDenseShareOfSingleEntries = 0.5;
/// Sparse reads fill a stripe once they have cost more than that would.
constexpr double kReadsThatRepayFilling = 1.5;

}  // namespace

std::optional<std::vector<Tag>> tags_for(std::span<const tag_index::Input> inputs,
                                         const std::function<const ColumnInfo*(const std::string&)>& find) {
  std::vector<Tag> tags;
  for (const tag_index::Input& input : inputs) {
    const ColumnInfo* column = find(input.name);
    if (column == nullptr || !column->presence.empty()) return std::nullopt;
    Tag tag = Tag::of(*column, input.lengths_only);
    if (!input.lengths_only || std::ranges::count(tags, tag.name, &Tag::name) == 0) tags.push_back(std::move(tag));
  }
  return tags.empty() ? std::nullopt : std::optional(std::move(tags));
}

std::vector<tag_index::Input> inputs_of(std::span<const Tag> tags) {
  std::vector<tag_index::Input> inputs;
  std::ranges::transform(tags, std::back_inserter(inputs), &Tag::input);
  return inputs;
}

void StripeUse::add(std::uint64_t entry, std::uint64_t count) {
  entries += count;
  const std::uint64_t first = entry - entry % kGranuleRows;
  if (touched.empty() || touched.back().end <= first)
    add_range(touched, {first, std::min(first + kGranuleRows, stripe.end)});
}

bool StripeUse::pays_to_fill(const std::function<double()>& earlier_uses, ReadCost cost) const {
  const auto rows = static_cast<double>(stripe.end - stripe.begin);
  const double spread = static_cast<double>(count_entries(touched)) / rows;
  const double density = static_cast<double>(entries) / rows;
  if (cost == ReadCost::kEntries) return density >= kDenseShareOfSingleEntries;
  return (spread >= kDenseShareOfGranules && density >= kDenseShareOfEntries) ||
         earlier_uses() + spread >= kReadsThatRepayFilling;
}

OpenStripe open_stripe(std::span<const SharedBytes> columns, std::span<const Tag> tags) {
  OpenStripe opened;
  const auto for_each_column = [&](const auto& work) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      try {
        work(i);
      } catch (const Error& error) {
        if (error.code() == ErrorCode::kCancelled) throw;
        opened.damaged.push_back(i);
      }
    }
  };
  std::vector<tag_index::ObjectReader> objects;
  for_each_column([&](std::size_t i) {
    tag_index::ObjectReader object("the cache", std::make_unique<storage::MemoryBlob>(columns[i]),
                                   tag_index::kSegmentMagic);
    std::ignore = object.read(decode<tag_index::SegmentRecord>(object.root()).directory);
    objects.push_back(std::move(object));
  });
  if (!opened.damaged.empty()) return opened;
  auto segment = std::make_shared<const tag_index::Segment>(std::move(objects));
  for_each_column([&](std::size_t i) { segment->column(tags[i].name).verify(); });
  if (opened.damaged.empty()) opened.segment = std::move(segment);
  return opened;
}

}  // namespace skimdex::column_cache
