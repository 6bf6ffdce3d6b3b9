#pragma once

#include "seismic/tdoa.h"

namespace skimdex::seismic {

/// Plots the first pairs, one in each row: the two traces, with b shifted back by the lag, and their correlation.
class PairPicture {
 public:
  static constexpr std::size_t kMaxPairs = 20;

  /// Adds rows. The measurements must have been made with TdoaOptions::keeps_sequences.
  void add(const EventWindow& window, const Measurements& measurements);
  [[nodiscard]] std::uint64_t left_out() const { return left_out_; }
  [[nodiscard]] std::string svg() const;

 private:
  struct Row {
    std::string title;
    /// These four strings are SVG paths.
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
