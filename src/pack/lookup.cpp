#include "pack/lookup.h"

#include <sys/mman.h>

#include <algorithm>

#include "base/checksum.h"

namespace skimdex::pack {
namespace {

constexpr std::uint64_t kPlacesPerPage = 128;
/// Ends every table, and identifies the layout of its places.
constexpr std::string_view kTableMagic = "SKXLOOK1";
constexpr std::size_t kPrefetchRadius = 8;
constexpr std::string_view kRebuildAdvice = "`skimdex pack rebuild` makes the look-up anew";

/// Returns the number of items whose keys are at most `key`. Keys are hashes, spread evenly from `low` to `high`, so a
/// linear search from the interpolated position has fewer cache misses than a binary search.
template <typename Item>
std::size_t count_up_to(std::span<const Item> items, MemberKey Item::* key_of, MemberKey key, std::uint64_t low,
                        std::uint64_t high) {
  const double share = static_cast<double>(key.high - low) / (static_cast<double>(high - low) + 1);
  auto count = static_cast<std::size_t>(std::min(share, 1.0) * static_cast<double>(items.size()));
  // The search covers only a few items, so prefetch all their cache lines at once.
  for (std::size_t near = count - std::min(count, kPrefetchRadius);
       near < std::min(count + kPrefetchRadius, items.size()); near += 2)
    __builtin_prefetch(&items[near]);
  while (count > 0 && key < items[count - 1].*key_of) --count;
  while (count < items.size() && items[count].*key_of <= key) ++count;
  return count;
}

/// Stored CRCs are XORed with this salt, so an older table's block, left by a lost write, matches no content.
std::uint32_t salt_of(const std::string& table) { return static_cast<std::uint32_t>(checksum(table)); }

/// XORs the salt into the CRC. A second call removes it again.
MemberPlace salted(MemberPlace place, std::uint32_t salt) {
  place.crc ^= salt;
  return place;
}

}  // namespace

TableRecord write_table(std::span<const MemberPlace> places, NewObjects& objects) {
  const auto [object, upload] = objects.start("lookup", "");
  const std::uint32_t salt = salt_of(object);
  std::vector<LookupTable::Page> pages;
  for (std::size_t first = 0; first < places.size(); first += kPlacesPerPage) {
    std::vector<MemberPlace> page;
    for (const MemberPlace& place : places.subspan(first, std::min(kPlacesPerPage, places.size() - first)))
      page.push_back(salted(place, salt));
    pages.push_back({page[0].key, checksum(bytes_of(page))});
    upload->append(bytes_of(page));
  }
  const std::string trailer = std::string(bytes_of(pages)).append(kTableMagic);
  upload->append(trailer);
  objects.publish(object, *upload);
  return {object, places.size(), checksum(trailer)};
}

LookupTable::LookupTable(TableRecord record, const PackObjects& objects)
    : record_(std::move(record)), salt_(salt_of(record_.object)), objects_(objects) {}

PackObjects::Bytes LookupTable::read(std::uint64_t offset, std::uint64_t size) const {
  try {
    return objects_.read(record_.object, offset, size);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kDamaged && error.code() != ErrorCode::kFailed) throw;
    fail(error.code(), "{}; {}", error.what(), kRebuildAdvice);
  }
}

void LookupTable::verify(std::string_view bytes, std::uint64_t sum) const {
  if (checksum(bytes) != sum) fail(ErrorCode::kDamaged, "{} is damaged; {}", record_.object, kRebuildAdvice);
}

const std::vector<LookupTable::Page>& LookupTable::pages() const {
  if (has_pages_) return pages_;
  const std::scoped_lock lock(mutex_);
  if (has_pages_) return pages_;
  const std::uint64_t count = (record_.places + kPlacesPerPage - 1) / kPlacesPerPage;
  const auto bytes = read(record_.places * sizeof(MemberPlace), count * sizeof(Page) + kTableMagic.size());
  verify(bytes.view, record_.checksum);
  if (objects_.store().is_local()) {
    mapped_ = read(0, record_.places * sizeof(MemberPlace));
    // Without huge pages, TLB misses take most of the time of a search.
    ::madvise(const_cast<char*>(mapped_.view.data()), mapped_.view.size(), MADV_HUGEPAGE);
  }
  is_verified_ = std::vector<std::atomic<bool>>(count);
  const auto stored = values_in<Page>(bytes.view.substr(0, count * sizeof(Page)));
  pages_.assign(stored.begin(), stored.end());
  has_pages_ = true;
  return pages_;
}

PackObjects::Bytes LookupTable::unverified_page(std::size_t number) const {
  const std::uint64_t offset = number * kPlacesPerPage * sizeof(MemberPlace);
  const std::uint64_t size = std::min(kPlacesPerPage, record_.places - number * kPlacesPerPage) * sizeof(MemberPlace);
  return mapped_.owner ? PackObjects::Bytes{nullptr, mapped_.view.substr(offset, size)} : read(offset, size);
}

void LookupTable::verify_page(std::size_t number, std::string_view bytes) const {
  if (is_verified_[number]) return;
  verify(bytes, pages_[number].checksum);
  is_verified_[number] = mapped_.owner != nullptr;
}

std::optional<MemberPlace> LookupTable::find(MemberKey key, PlaceCheck check) const {
  const std::vector<Page>& all = pages();
  const std::size_t next = count_up_to<Page>(all, &Page::first, key, 0, UINT64_MAX);
  if (next == 0) return std::nullopt;
  const PackObjects::Bytes bytes = unverified_page(next - 1);
  const auto places = values_in<MemberPlace>(bytes.view);
  const std::size_t count = count_up_to<MemberPlace>(places, &MemberPlace::key, key, all[next - 1].first.high,
                                                     next < all.size() ? all[next].first.high : UINT64_MAX);
  const bool is_found = count > 0 && places[count - 1].key == key;
  if (!is_found || check == PlaceCheck::kVerified) verify_page(next - 1, bytes.view);
  return is_found ? std::optional(salted(places[count - 1], salt_)) : std::nullopt;
}

void LookupTable::append_all(std::vector<MemberPlace>& places) const {
  for (std::size_t number = 0; number < pages().size(); ++number) {
    const PackObjects::Bytes bytes = unverified_page(number);
    verify_page(number, bytes.view);
    for (const MemberPlace& place : values_in<MemberPlace>(bytes.view)) places.push_back(salted(place, salt_));
  }
}

}  // namespace skimdex::pack
