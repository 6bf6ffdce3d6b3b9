#include "pack/lookup.h"

#include <algorithm>

#include "base/checksum.h"

namespace skimdex {
namespace {

constexpr std::uint64_t kPlacesInPage = 128;

/// The number of items whose keys are up to `key`. Keys are digests, spread evenly from `low` to `high`, so a walk from
/// where it should lie waits for memory less often than a binary search.
template <typename Item>
std::size_t count_up_to(std::span<const Item> items, MemberKey Item::* key_of, MemberKey key, std::uint64_t low,
                        std::uint64_t high) {
  const double share = static_cast<double>(key.high - low) / (static_cast<double>(high - low) + 1);
  auto count = static_cast<std::size_t>(std::min(share, 1.0) * static_cast<double>(items.size()));
  while (count > 0 && key < items[count - 1].*key_of) --count;
  while (count < items.size() && items[count].*key_of <= key) ++count;
  return count;
}

}  // namespace

TableRecord write_table(std::span<const MemberPlace> places, NewObjects& objects) {
  std::vector<LookupTable::Page> pages;
  for (std::size_t first = 0; first < places.size(); first += kPlacesInPage) {
    const auto page = places.subspan(first, std::min(kPlacesInPage, places.size() - first));
    pages.push_back({page[0].key, checksum(bytes_of(page))});
  }
  return {objects.write("lookup", "", {bytes_of(places), bytes_of(pages)}), places.size(), checksum(bytes_of(pages))};
}

PackObjects::Bytes LookupTable::verified(std::uint64_t offset, std::uint64_t size, std::uint64_t sum) const {
  try {
    PackObjects::Bytes bytes = objects_.read(record_.object, offset, size);
    if (checksum(bytes.view) != sum) fail(ErrorCode::kDamaged, "{} is damaged", record_.object);
    return bytes;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kDamaged && error.code() != ErrorCode::kFailed) throw;
    fail(error.code(), "{}; `skimdex pack rebuild` makes the look-up anew", error.what());
  }
}

const std::vector<LookupTable::Page>& LookupTable::pages() const {
  const std::scoped_lock lock(mutex_);
  if (!pages_.empty()) return pages_;
  const std::uint64_t count = (record_.places + kPlacesInPage - 1) / kPlacesInPage;
  const auto bytes = verified(record_.places * sizeof(MemberPlace), count * sizeof(Page), record_.checksum);
  if (objects_.store().is_local()) mapped_ = objects_.read(record_.object, 0, record_.places * sizeof(MemberPlace));
  is_verified_ = std::vector<std::atomic<bool>>(count);
  std::ranges::copy(values_in<Page>(bytes.view), std::back_inserter(pages_));
  return pages_;
}

PackObjects::Bytes LookupTable::page(std::size_t number) const {
  const std::uint64_t offset = number * kPlacesInPage * sizeof(MemberPlace);
  const std::uint64_t size = std::min(kPlacesInPage, record_.places - number * kPlacesInPage) * sizeof(MemberPlace);
  if (is_verified_[number]) return {nullptr, mapped_.view.substr(offset, size)};
  PackObjects::Bytes bytes = verified(offset, size, pages_[number].checksum);
  is_verified_[number] = mapped_.owner != nullptr;
  return bytes;
}

std::optional<MemberPlace> LookupTable::find(MemberKey key) const {
  const std::vector<Page>& all = pages();
  const std::size_t next = count_up_to<Page>(all, &Page::first, key, 0, UINT64_MAX);
  if (next == 0) return std::nullopt;
  const PackObjects::Bytes bytes = page(next - 1);
  const auto places = values_in<MemberPlace>(bytes.view);
  const std::size_t count = count_up_to<MemberPlace>(places, &MemberPlace::key, key, all[next - 1].first.high,
                                                     next < all.size() ? all[next].first.high : UINT64_MAX);
  return count > 0 && places[count - 1].key == key ? std::optional(places[count - 1]) : std::nullopt;
}

void LookupTable::append_all(std::vector<MemberPlace>& places) const {
  for (std::size_t number = 0; number < pages().size(); ++number) {
    const PackObjects::Bytes bytes = page(number);
    std::ranges::copy(values_in<MemberPlace>(bytes.view), std::back_inserter(places));
  }
}

}  // namespace skimdex
