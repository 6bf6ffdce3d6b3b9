#include "base/literal_deflate.h"

#include <gtest/gtest.h>
#include <libdeflate.h>

#include <memory>
#include <random>

namespace skimdex::test {
namespace {

/// Returns the compressed size.
std::size_t expect_round_trip(const std::string& plain) {
  const Buffer<char> packed = deflate_as_literals(plain);
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> judge(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  std::string back(plain.size(), '?');
  std::size_t used = 0;
  EXPECT_EQ(libdeflate_deflate_decompress_ex(judge.get(), packed.data(), packed.size(), back.data(), back.size(), &used,
                                             nullptr),
            LIBDEFLATE_SUCCESS);
  EXPECT_EQ(used, packed.size());
  EXPECT_TRUE(back == plain);
  return packed.size();
}

TEST(LiteralDeflate, AnotherDecoderGivesBackBytesOfAnySizeAndSpread) {
  std::mt19937 random(7);
  for (const std::size_t size : {0, 1, 2, 3, 4, 5, 1000, 131'071, 131'072, 131'073, 400'000}) {
    // Halving chances would need codes of 17 bits.
    for (const double chance : {0.999, 0.5, 0.38, 0.05, 0.0001}) {
      std::geometric_distribution<int> byte(chance);
      std::string plain(size, '\0');
      std::ranges::generate(plain, [&] { return static_cast<char>(255 - byte(random) % 256); });
      const std::size_t packed = expect_round_trip(plain);
      if (size == 400'000 && chance == 0.5) {
        EXPECT_LT(packed, 102'000U);
      }
    }
  }
}

}  // namespace
}  // namespace skimdex::test
