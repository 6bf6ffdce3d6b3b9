#pragma once

#include "seismic/tdoa.h"

namespace skimdex::seismic {

/// A row for each of the first pairs: the two traces, with b moved back by the lag, and their correlation.
class PairPicture {
 public:
  static constexpr std::size_t kMostPairs = 20;

  /// The measurements must have their sequences.
  void add(const Scene& scene, const Measurements& measurements);
  [[nodiscard]] std::uint64_t left_out() const { return left_out_; }
  [[nodiscard]] std::string svg() const;

 private:
  struct Row {
    std::string title;
    /// SVG paths.
    std::string a;
    std::string b;
    std::string correlation;
    std::string peak;
    double length_s = 0;
    double first_lag_s = 0;
    double last_lag_s = 0;
  };

  std::vector<Row> rows_;
  std::uint64_t left_out_ = 0;
};

}  // namespace skimdex::seismic
