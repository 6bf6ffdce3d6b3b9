#include "pack/member.h"

#include <algorithm>
#include <array>

#include "base/checksum.h"
#include "pack/zip.h"

namespace skimdex::pack {
namespace {

constexpr std::array<std::string_view, 3> kPrefixOfKind{"", ".skimdex/large/", ".skimdex/removed/"};

std::string_view prefix_of(MemberKind kind) { return kPrefixOfKind.at(static_cast<std::size_t>(kind)); }

}  // namespace

MemberName MemberName::of(std::string_view entry_name) {
  for (const MemberKind kind : {MemberKind::kLarge, MemberKind::kRemoved}) {
    if (entry_name.starts_with(prefix_of(kind))) return {kind, entry_name.substr(prefix_of(kind).size())};
  }
  return {MemberKind::kSmall, entry_name};
}

std::string MemberName::entry_name() const { return std::string(prefix_of(kind)).append(name); }

std::uint32_t MemberName::header_bytes() const { return zip_header_bytes(prefix_of(kind).size() + name.size()); }

MemberKey MemberKey::of(std::string_view name) {
  const auto [high, low] = digest_halves(name);
  return {high, low};
}

MemberPlace place_of(const ZipEntry& entry, std::uint32_t container) {
  const MemberName member = MemberName::of(entry.name);
  const std::uint32_t span_and_kind = entry.span() << MemberPlace::kKindBits | static_cast<std::uint32_t>(member.kind);
  return {MemberKey::of(member.name), container, entry.offset, span_and_kind, entry.crc};
}

void keep_latest(std::vector<MemberPlace>& places) {
  std::ranges::reverse(places);
  std::ranges::stable_sort(places, {}, &MemberPlace::key);
  places.erase(std::ranges::unique(places, {}, &MemberPlace::key).begin(), places.end());
}

}  // namespace skimdex::pack
