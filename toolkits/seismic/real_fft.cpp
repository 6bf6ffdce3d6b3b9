// No other file includes FFTW.
#include "seismic/real_fft.h"

#include <fftw3.h>

#include <map>
#include <mutex>
#include <numbers>

namespace skimdex::seismic {
namespace {

fftwf_complex* as_complex(float* values) { return reinterpret_cast<fftwf_complex*>(values); }

}  // namespace

const RealFft& RealFft::of(std::size_t size) {
  // FFTW's planner is not thread-safe.
  static std::mutex mutex;
  static std::map<std::size_t, RealFft> known;
  const std::scoped_lock lock(mutex);
  return known.try_emplace(size, size).first->second;
}

RealFft::Plan RealFft::plan_for(int sign) const {
  // FFTW_ESTIMATE does not touch the arrays, so any two of this size will do.
  return {fftwf_plan_dft_1d(static_cast<int>(size_ / 2), as_complex(forward_twiddles_.at()),
                            as_complex(inverse_twiddles_.at()), sign, FFTW_ESTIMATE),
          fftwf_destroy_plan};
}

RealFft::RealFft(std::size_t size)
    : size_(size),
      forward_twiddles_(size),
      inverse_twiddles_(size),
      forward_(plan_for(FFTW_FORWARD)),
      inverse_(plan_for(FFTW_BACKWARD)) {
  for (std::size_t i = 0; i < size; i += 2) {
    const double angle = std::numbers::pi * static_cast<double>(i) / static_cast<double>(size);
    *forward_twiddles_.at(i) = *inverse_twiddles_.at(i) = static_cast<float>(-std::sin(angle));
    *inverse_twiddles_.at(i + 1) = static_cast<float>(std::cos(angle));
    *forward_twiddles_.at(i + 1) = -*inverse_twiddles_.at(i + 1);
  }
}

void RealFft::forward(float* reals, float* scratch, float* spectrum) const {
  fftwf_execute_dft(forward_.get(), as_complex(reals), as_complex(scratch));
  std::copy_n(scratch, 2, scratch + size_);
  fold_spectrum(scratch, forward_twiddles_.at(), size_ / 2, spectrum);
  spectrum[size_] = 2 * (scratch[0] - scratch[1]);
  spectrum[size_ + 1] = 0;
}

void RealFft::inverse(const float* spectrum, float* scratch, float* reals) const {
  fold_spectrum(spectrum, inverse_twiddles_.at(), size_ / 2, scratch);
  fftwf_execute_dft(inverse_.get(), as_complex(scratch), as_complex(reals));
}

}  // namespace skimdex::seismic
