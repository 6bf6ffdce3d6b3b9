#include "base/checksum.h"

#include <fmt/compile.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <zlib-ng.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>

#include "base/fail.h"

namespace skimdex::inline base {

XXH64_hash_t checksum_avx2(const void* bytes, size_t size);

std::uint32_t crc_of(std::string_view bytes, std::uint32_t before) {
  // libdeflate avoids 512-bit vectors on some CPUs that have them, and then takes twice as long.
  return bytes.empty() ? before
                       : zng_crc32_z(before, reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
}

std::uint64_t checksum(std::string_view bytes) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return checksum_avx2(bytes.data(), bytes.size());
#endif
  return XXH3_64bits(bytes.data(), bytes.size());
}

std::pair<std::uint64_t, std::uint64_t> digest_halves(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.high64, hash.low64};
}

std::string digest(std::string_view bytes) {
  const auto [high, low] = digest_halves(bytes);
  return fmt::format(FMT_COMPILE("{:016x}{:016x}"), high, low);
}

std::string unique_name() {
  // A std::random_device takes many times as long to start, and each task needs a name.
  std::array<std::uint64_t, 2> bits{};
  if (TEMP_FAILURE_RETRY(::syscall(SYS_getrandom, bits.data(), sizeof bits, 0)) < 0)
    fail_errno("draw", "a random name");
  return fmt::format(FMT_COMPILE("{:016x}{:016x}"), bits[0], bits[1]);
}

}  // namespace skimdex::inline base
