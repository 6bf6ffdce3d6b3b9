#pragma once

#include <sys/mman.h>

#include <cstdlib>
#include <memory>

#include "seismic/kernels.h"

struct fftwf_plan_s;

namespace skimdex::seismic {

inline std::size_t padded(std::size_t count) { return (count + kPadding - 1) / kPadding * kPadding; }

/// An uninitialised array of floats, aligned as FFTW's plans require.
class AlignedFloats {
 public:
  explicit AlignedFloats(std::size_t count = 0) {
    constexpr std::size_t kHugePageBytes = 2 << 20;
    const std::size_t bytes = count * sizeof(float);
    const std::size_t unit = bytes < kHugePageBytes ? kPadding * sizeof(float) : kHugePageBytes;
    data_.reset(static_cast<float*>(std::aligned_alloc(unit, (bytes / unit + 1) * unit)));
    if (!data_) throw std::bad_alloc();
    // With small pages, page faults would take as long as the transforms.
    if (unit == kHugePageBytes) ::madvise(data_.get(), bytes, MADV_HUGEPAGE);
  }
  [[nodiscard]] float* at(std::size_t offset = 0) const { return data_.get() + offset; }

 private:
  std::unique_ptr<float, decltype(&std::free)> data_{nullptr, std::free};
};

/// Computes real FFTs through FFTW's complex FFTs of half the size. Those are twice as fast as its real FFTs, unless it
/// measures its plans, which would make each run round differently. Thread-safe.
class RealFft {
 public:
  /// Returns a shared transform that lives as long as the process. `size` must be a multiple of kPadding.
  static const RealFft& of(std::size_t size);

  explicit RealFft(std::size_t size);

  /// Writes the spectrum, scaled by 2, as `size` + 2 floats. `scratch` must be as large.
  void forward(float* reals, float* scratch, float* spectrum) const;
  /// Computes the inverse transform, without dividing by the size.
  void inverse(const float* spectrum, float* scratch, float* reals) const;

 private:
  using Plan = std::unique_ptr<fftwf_plan_s, void (*)(fftwf_plan_s*)>;

  [[nodiscard]] Plan plan_for(int sign) const;

  std::size_t size_;
  AlignedFloats forward_twiddles_;
  AlignedFloats inverse_twiddles_;
  Plan forward_;
  Plan inverse_;
};

}  // namespace skimdex::seismic
