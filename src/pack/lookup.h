// A look-up table says where each member of a pack is stored. It holds places sorted by key, in checksummed pages.
#pragma once

#include <atomic>

#include "pack/member.h"
#include "pack/objects.h"

namespace skimdex::pack {

struct TableRecord {
  std::string object;
  std::uint64_t places = 0;
  /// The checksum of everything after the places: the page index and the trailer.
  std::uint64_t checksum = 0;

  SKIMDEX_FIELDS(object, places, checksum)
};

/// Writes a look-up table. `places` must be sorted by key, and no key may repeat.
TableRecord write_table(std::span<const MemberPlace> places, NewObjects& objects);

/// kUnverified skips the page's checksum, so the place found may be damaged. A key's absence is always verified.
enum class PlaceCheck : std::uint8_t { kVerified, kUnverified };

/// Reads one look-up table. It is thread-safe, and throws ErrorCode::kDamaged if the table is damaged.
class LookupTable {
 public:
  LookupTable(TableRecord record, const PackObjects& objects);

  [[nodiscard]] std::optional<MemberPlace> find(MemberKey key, PlaceCheck check) const;
  void append_all(std::vector<MemberPlace>& places) const;

  struct Page {
    MemberKey first;
    std::uint64_t checksum = 0;
  };

 private:
  [[nodiscard]] const std::vector<Page>& pages() const;
  [[nodiscard]] PackObjects::Bytes read(std::uint64_t offset, std::uint64_t size) const;
  void verify(std::string_view bytes, std::uint64_t sum) const;
  /// Call pages() before either of these two functions.
  [[nodiscard]] PackObjects::Bytes unverified_page(std::size_t number) const;
  void verify_page(std::size_t number, std::string_view bytes) const;

  TableRecord record_;
  std::uint32_t salt_;
  const PackObjects& objects_;
  mutable std::mutex mutex_;
  mutable std::atomic<bool> has_pages_ = false;
  mutable std::vector<Page> pages_;
  /// The places of a local table stay mapped, so each page is verified once.
  mutable PackObjects::Bytes mapped_;
  mutable std::vector<std::atomic<bool>> is_verified_;
};

}  // namespace skimdex::pack
