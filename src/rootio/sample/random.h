// A seed must give the same events everywhere, but the distributions of <random> differ between implementations.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <vector>

namespace skimdex::rootio {

/// The output function of SplitMix64: a bijection in which each output bit depends on all input bits.
constexpr std::uint64_t scramble(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

class Random {
 public:
  Random(std::uint64_t seed, std::uint64_t stream) : state_(scramble(scramble(seed) + stream)) {}

  std::uint64_t bits() { return scramble(state_ += 0x9e3779b97f4a7c15); }
  /// Returns a number in the open interval (0, 1).
  double uniform() { return (static_cast<double>(bits() >> 12) + 0.5) * 0x1p-52; }
  double uniform(double low, double high) { return low + (high - low) * uniform(); }
  double azimuth() { return uniform(-std::numbers::pi, std::numbers::pi); }
  bool chance(double probability) { return uniform() < probability; }
  double exponential(double mean) { return -mean * std::log(uniform()); }
  /// Returns a nearly normal number with mean 0 and standard deviation `width`, by summing four uniform numbers.
  double gaussian(double width) {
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

  /// Returns the largest value that can be drawn.
  [[nodiscard]] std::size_t max_value() const { return cumulative_.size(); }

  std::int32_t operator()(Random& random) const {
    const double drawn = random.uniform();
    std::size_t count = 0;
    while (count < max_value() && cumulative_[count] < drawn) ++count;
    return static_cast<std::int32_t>(count);
  }

 private:
  std::vector<double> cumulative_;
};

/// Permutes the numbers below `size` without a table, by repeating a Feistel network until the result is in range.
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

}  // namespace skimdex::rootio
