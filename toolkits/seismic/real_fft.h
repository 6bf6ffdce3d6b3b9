#pragma once

#include <sys/mman.h>

#include <cstdlib>
#include <memory>

#include "seismic/kernels.h"

struct fftwf_plan_s;

namespace skimdex::seismic {

inline std::size_t padded(std::size_t count) { return (count + kPadding - 1) / kPadding * kPadding; }

/// Aligned as a plan needs it.
class Floats {
 public:
  explicit Floats(std::size_t count = 0) {
    constexpr std::size_t kHugePageBytes = 2 << 20;
    const std::size_t bytes = count * sizeof(float);
    const std::size_t unit = bytes < kHugePageBytes ? kPadding * sizeof(float) : kHugePageBytes;
    data_.reset(static_cast<float*>(std::aligned_alloc(unit, (bytes / unit + 1) * unit)));
    if (!data_) throw std::bad_alloc();
    // The faults of small pages would take as long as the transforms.
    if (unit == kHugePageBytes) ::madvise(data_.get(), bytes, MADV_HUGEPAGE);
  }
  [[nodiscard]] float* at(std::size_t offset = 0) const { return data_.get() + offset; }

 private:
  std::unique_ptr<float, decltype(&std::free)> data_{nullptr, std::free};
};

/// Transforms of reals, by FFTW's complex ones of half the size. Those are twice as fast as its real ones, unless it
/// measures its plans, which would make each run round differently. Thread-safe.
class RealFft {
 public:
  /// `size` is a multiple of kPadding. The result lasts as long as the process.
  static const RealFft& of(std::size_t size);

  explicit RealFft(std::size_t size);

  /// Gives twice the spectrum, in `size` + 2 floats. `scratch` has as many.
  void forward(float* reals, float* scratch, float* spectrum) const;
  /// Does not divide by the size.
  void inverse(const float* spectrum, float* scratch, float* reals) const;

 private:
  using Plan = std::unique_ptr<fftwf_plan_s, void (*)(fftwf_plan_s*)>;

  [[nodiscard]] Plan plan_for(int sign) const;

  std::size_t size_;
  Floats forward_turns_;
  Floats inverse_turns_;
  Plan forward_;
  Plan inverse_;
};

}  // namespace skimdex::seismic
