// Fits one source's place and origin time to its arrivals.
#pragma once

#include "seismic/region.h"
#include "seismic/travel_times.h"

namespace skimdex::seismic {

/// The delay that each sensor adds to each phase, as the rock beneath it or its clock may.
struct StationTerms {
  static std::size_t index_of(const Arrival& arrival) { return 2 * arrival.sensor + static_cast<int>(arrival.phase); }

  [[nodiscard]] double of(const Arrival& arrival) const { return terms_s.empty() ? 0 : terms_s[index_of(arrival)]; }

  /// It is empty if there are no terms.
  std::vector<double> terms_s;
  /// If the terms were fitted, these are the row of each in `covariance`, or -1, and the arrivals that it rests on.
  std::vector<int> rows;
  std::vector<int> counts;
  Eigen::MatrixXd covariance;
};

/// All that a fit takes as known.
struct Medium {
  const std::vector<Point>& sensors;
  const TravelTimes& times;
  const Region& region;
  const StationTerms& terms;
};

struct Location {
  enum class Verdict : std::uint8_t { kUnfixed, kUnexplained, kAmbiguous, kFound };

  [[nodiscard]] bool has_fit() const { return residuals_s.size() > 0; }
  [[nodiscard]] bool is_found() const { return verdict == Verdict::kFound; }
  /// Returns whether the fit can inform speeds and station terms, which may be what keeps it from being found.
  [[nodiscard]] bool is_usable() const { return verdict != Verdict::kUnfixed; }
  [[nodiscard]] double cost(const Eigen::VectorXd& with) const { return with.dot(residuals_s.cwiseAbs2()); }

  Verdict verdict = Verdict::kUnfixed;
  /// The reason why no location was found, or a remark on the one that was.
  std::string reason;
  Point place = Point::Zero();
  /// The origin time, on the same clock as Arrival::time_s.
  double origin_s = 0;
  /// The standard errors of the origin time, x, y and z.
  Eigen::Vector4d errors = Eigen::Vector4d::Zero();
  /// The standard deviation of an arrival of weight 1, and the degrees of freedom that it rests on.
  double scatter_s = 0;
  double dof = 0;
  /// Both vectors are parallel to the arrivals. These are the weights of the squared residuals, and 0 for an outlier.
  Eigen::VectorXd residuals_s;
  Eigen::VectorXd weights;
  /// The derivatives of each arrival time (row) with respect to the unknowns (columns). Those are the origin time,
  /// unless it is known, and then the moves along Region::directions(), unless the place is known.
  Eigen::MatrixXd jacobian;
  /// Other places at which the search has ended.
  std::vector<Point> rivals;
};

class SourceFit {
 public:
  /// Both arguments must outlive this object.
  SourceFit(const Observations& event, const Medium& medium);

  [[nodiscard]] const std::vector<Point>& directions() const { return directions_; }
  [[nodiscard]] Eigen::Index unknowns() const { return (has_origin_ ? 1 : 0) + std::ssize(directions_); }
  /// Returns the number of arrivals that have a weight.
  [[nodiscard]] Eigen::Index count() const { return (picks_.array() > 0).count(); }
  /// Returns the diagonal of the box around the event's sensors.
  [[nodiscard]] double size_m() const { return size_m_; }

  /// Returns the fit at the point of the region nearest to `place`, with the origin time that suits it.
  [[nodiscard]] Location at(const Point& place) const;
  /// Minimises the sum of the residuals' magnitudes, which outliers hardly move, and returns that sum.
  double fit_l1(Location& fit) const;
  /// Minimises the weighted squares, at a fixed height if `holds_z`.
  void fit_l2(Location& fit, const Eigen::VectorXd& weights, bool holds_z = false) const;
  /// Drops the outliers of an L1 fit, fits the rest, and sets the weights and the scatter.
  void refine(Location& fit) const;
  /// With few arrivals, one outlier can bias even an L1 fit. Leaving out each arrival in turn reveals it.
  void try_without_each(Location& best, const std::vector<Point>& starts) const;

 private:
  [[nodiscard]] Location evaluated(const Point& place, double origin_s) const;
  [[nodiscard]] Point move_of(const Eigen::VectorXd& step) const;
  [[nodiscard]] Eigen::VectorXd step_from(const Location& fit, const Eigen::VectorXd& weights, bool holds_z) const;
  bool improve(Location& fit, const Eigen::VectorXd& weights, bool holds_z) const;
  void conclude(Location& fit, const Eigen::VectorXd& weights) const;

  const Observations& event_;
  const Medium& medium_;
  bool has_origin_;
  std::vector<Point> directions_;
  /// The arrivals' own weights.
  Eigen::VectorXd picks_;
  double size_m_ = 0;
};

}  // namespace skimdex::seismic
