// The standard library's distributions differ between its makers, and a seed must give the same events everywhere.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <vector>

namespace skimdex {

/// The output function of SplitMix64: a bijection in which each bit depends on all.
constexpr std::uint64_t scramble(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

class Random {
 public:
  Random(std::uint64_t seed, std::uint64_t stream) : state_(scramble(scramble(seed) + stream)) {}

  std::uint64_t bits() { return scramble(state_ += 0x9e3779b97f4a7c15); }
  /// Between 0 and 1, and neither of them.
  double uniform() { return (static_cast<double>(bits() >> 12) + 0.5) * 0x1p-52; }
  double uniform(double low, double high) { return low + (high - low) * uniform(); }
  double azimuth() { return uniform(-std::numbers::pi, std::numbers::pi); }
  bool chance(double probability) { return uniform() < probability; }
  double exponential(double mean) { return -mean * std::log(uniform()); }
  /// Nearly normal around 0: the sum of four uniform numbers.
  double bell(double width) {
    const std::uint64_t four = bits();
    const std::uint64_t sum = (four & 0xffff) + (four >> 16 & 0xffff) + (four >> 32 & 0xffff) + (four >> 48);
    return (static_cast<double>(sum) / 0xffff - 2) * std::numbers::sqrt3 * width;
  }

 private:
  std::uint64_t state_;
};

class Poisson {
 public:
  explicit Poisson(double mean) {
    double term = std::exp(-mean);
    double sum = term;
    while (sum < 1 - 1e-12) {
      cumulative_.push_back(sum);
      term *= mean / static_cast<double>(cumulative_.size());
      sum += term;
    }
  }

  /// No draw is larger.
  [[nodiscard]] std::size_t most() const { return cumulative_.size(); }

  std::int32_t operator()(Random& random) const {
    const double drawn = random.uniform();
    std::size_t count = 0;
    while (count < most() && cumulative_[count] < drawn) ++count;
    return static_cast<std::int32_t>(count);
  }

 private:
  std::vector<double> cumulative_;
};

/// A permutation of the numbers below `size` that needs no table: a Feistel network, repeated until it lands in range.
class Shuffle {
 public:
  Shuffle(std::uint64_t size, std::uint64_t seed)
      : size_(size), key_(scramble(~seed)), half_bits_((std::bit_width(size) + 1) / 2) {}

  std::uint64_t operator()(std::uint64_t number) const {
    const std::uint64_t mask = (std::uint64_t{1} << half_bits_) - 1;
    do {
      for (std::uint64_t round = 0; round < 4; ++round) {
        const std::uint64_t low = number & mask;
        number = low << half_bits_ | ((number >> half_bits_) ^ (scramble(key_ + 4 * low + round) & mask));
      }
    } while (number >= size_);
    return number;
  }

 private:
  std::uint64_t size_;
  std::uint64_t key_;
  unsigned half_bits_;
};

}  // namespace skimdex
