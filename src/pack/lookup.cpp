#include "pack/lookup.h"

#include <algorithm>

#include "base/checksum.h"

namespace skimdex {
namespace {

constexpr std::uint64_t kPlacesInPage = 128;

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
  std::ranges::copy(values_in<Page>(bytes.view), std::back_inserter(pages_));
  return pages_;
}

PackObjects::Bytes LookupTable::page(std::size_t number) const {
  const std::uint64_t first = number * kPlacesInPage;
  return verified(first * sizeof(MemberPlace), std::min(kPlacesInPage, record_.places - first) * sizeof(MemberPlace),
                  pages()[number].checksum);
}

std::optional<MemberPlace> LookupTable::find(MemberKey key) const {
  const std::vector<Page>& all = pages();
  const auto after = std::ranges::upper_bound(all, key, {}, &Page::first);
  if (after == all.begin()) return std::nullopt;
  const PackObjects::Bytes bytes = page(after - all.begin() - 1);
  const auto places = values_in<MemberPlace>(bytes.view);
  const auto found = std::ranges::lower_bound(places, key, {}, &MemberPlace::key);
  return found != places.end() && found->key == key ? std::optional(*found) : std::nullopt;
}

void LookupTable::append_all(std::vector<MemberPlace>& places) const {
  for (std::size_t number = 0; number < pages().size(); ++number) {
    const PackObjects::Bytes bytes = page(number);
    std::ranges::copy(values_in<MemberPlace>(bytes.view), std::back_inserter(places));
  }
}

}  // namespace skimdex
