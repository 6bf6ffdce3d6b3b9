// A table of the look-up: places sorted by key, in pages with checksums.
#pragma once

#include <atomic>

#include "pack/member.h"
#include "pack/objects.h"

namespace skimdex {

struct TableRecord {
  std::string object;
  std::uint64_t places = 0;
  /// Of all that follows the places.
  std::uint64_t checksum = 0;

  SKIMDEX_FIELDS(object, places, checksum)
};

/// `places` are sorted, and their keys differ.
TableRecord write_table(std::span<const MemberPlace> places, NewObjects& objects);

/// A kUnverified place may be damaged, which spares the checksum of its page. That a key is absent is always verified.
enum class PlaceCheck : std::uint8_t { kVerified, kUnverified };

/// Thread-safe. Throws ErrorCode::kDamaged.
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
  /// These two come after pages().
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

}  // namespace skimdex
