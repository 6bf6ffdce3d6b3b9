// Decides whether the arrivals support a fit, and how far they let it move.
#include <Eigen/Cholesky>

#include "base/fail.h"
#include "seismic/locate.h"

namespace skimdex::seismic {
namespace {

class Judgement {
 public:
  Judgement(Location& location, const Observations& event, const Medium& medium, double usual_scatter_s)
      : best_(location), event_(event), medium_(medium), fitter_(event, medium), size_m_(fitter_.size_m()) {
    // With few arrivals to spare, the scatter may be small by luck. The other events then count for some more.
    const double borrowed = usual_scatter_s > 0 ? 4 : 0;
    const double dof = std::max(best_.dof, 1.0) + borrowed;
    const double pooled =
        (borrowed * std::pow(usual_scatter_s, 2) + (dof - borrowed) * std::pow(best_.scatter_s, 2)) / dof;
    // The second factor is the 68% point of Student's t.
    noise_s_ = std::max({best_.scatter_s, std::sqrt(pooled), 1e-10}) * (1 + 0.5 / dof + 0.33 / (dof * dof));
    noise_s_ *= correlation_factor();
  }

  void pass() {
    using Verdict = Location::Verdict;
    best_.errors.setZero();
    best_.verdict = Verdict::kUnfixed;
    best_.reason = fault_of_place();
    const bool is_fixed = best_.reason.empty();
    if (!is_at_edge_ && lies_above_assumed_ground()) {
      best_.reason = "it fits far better above the sensors; if they are in a mine, give none as the ground";
    } else if (!is_explained()) {
      best_.verdict = is_fixed ? Verdict::kUnexplained : Verdict::kUnfixed;
      if (!is_at_edge_)
        best_.reason = event_.place ? "its times do not fit its given place"
                                    : "no place explains the times; are they noise, or is the speed not in m/s?";
    } else if (is_fixed) {
      best_.reason = rival_of_place();
      best_.verdict = best_.reason.empty() ? Verdict::kFound : Verdict::kAmbiguous;
      if (best_.is_found() && is_on_ground_) best_.reason = "it is held at the ground";
    }
  }

 private:
  /// Returns by how much the errors grow because neighbouring sensors have like residuals, as wrong speeds cause.
  [[nodiscard]] double correlation_factor() const {
    const std::vector<Arrival>& arrivals = event_.arrivals;
    const Eigen::VectorXd residuals = best_.weights.cwiseSqrt().cwiseProduct(best_.residuals_s);
    double products = 0;
    for (Eigen::Index i = 0; i < residuals.size(); ++i) {
      std::pair<double, double> nearest{HUGE_VAL, 0};
      for (Eigen::Index j = 0; j < residuals.size(); ++j) {
        const double away = (medium_.sensors[arrivals[i].sensor] - medium_.sensors[arrivals[j].sensor]).squaredNorm();
        if (j != i && best_.weights[j] > 0) nearest = std::min(nearest, {away, residuals[j]});
      }
      products += residuals[i] * nearest.second;
    }
    // What chance could give is taken off.
    const double excess = products / (residuals.squaredNorm() + 1e-300) - 1 / std::sqrt(best_.dof + 1);
    const double correlation = std::clamp(excess, 0.0, 0.9);
    return std::sqrt((1 + correlation) / (1 - correlation));
  }

  /// Returns by how many variances `other` fits worse.
  [[nodiscard]] double excess_of(const Location& other) const {
    return (other.cost(best_.weights) - best_.cost(best_.weights)) / (noise_s_ * noise_s_);
  }

  [[nodiscard]] bool has_free_z() const { return !event_.place && !medium_.region.z_m; }

  /// Compares the residuals with the time that a wave takes between sensors, since any place fits as well as that.
  [[nodiscard]] bool is_explained() const {
    constexpr double kMaxScatter = 0.15;
    constexpr double kMaxLagMisfit = 0.1;
    Point mean = Point::Zero();
    double travel_s = 0;
    double distance_m = 0;
    for (Eigen::Index i = 0; const Arrival& each : event_.arrivals) {
      mean += medium_.sensors[each.sensor] / std::ssize(event_.arrivals);
      travel_s += each.time_s - best_.origin_s - best_.residuals_s[i++] - medium_.terms.of(each);
      distance_m += (medium_.sensors[each.sensor] - best_.place).norm();
    }
    double radius_m = 0;
    for (const Arrival& each : event_.arrivals)
      radius_m += (medium_.sensors[each.sensor] - (event_.counts_from_origin ? best_.place : mean)).norm();
    const double pace = travel_s / distance_m;
    const double misfit_s = std::sqrt(best_.cost(best_.weights) / best_.weights.sum() *
                                      (1 + static_cast<double>(fitter_.unknowns()) / std::max(best_.dof, 1.0)));
    if (!(misfit_s <= kMaxScatter * pace * radius_m / static_cast<double>(event_.arrivals.size()))) return false;
    // Random lags average to arrivals that are nearly equal, which some place may fit. So the lags are tested too.
    double greatest_lag_s = 0;
    for (const TimeDifference& each : event_.differences)
      greatest_lag_s = std::max(greatest_lag_s, std::abs(each.lag_s));
    const auto misses = std::ranges::count_if(event_.differences, [&](const TimeDifference& each) {
      const double crossing_s = pace * (medium_.sensors[each.a] - medium_.sensors[each.b]).norm();
      return std::abs(residual_of(each, best_.place, medium_)) >
             std::min(kMaxLagMisfit * crossing_s, greatest_lag_s) + 1e-9;
    });
    return 2 * misses <= std::ssize(event_.differences);
  }

  [[nodiscard]] bool lies_above_assumed_ground() const {
    const Region& region = medium_.region;
    if (!region.ground || !region.is_ground_assumed || !has_free_z() || region.ground->is_flat() || best_.dof < 2)
      return false;
    Region open = region;
    open.ground.reset();
    const Medium unbounded{medium_.sensors, medium_.times, open, medium_.terms};
    const SourceFit fitter(event_, unbounded);
    const double height = region.ground->height_at(best_.place);
    Location other = fitter.at({best_.place.x(), best_.place.y(), 2 * height - best_.place.z() + 0.02 * size_m_});
    fitter.fit_l2(other, best_.weights);
    const double gain = best_.cost(best_.weights) / other.cost(best_.weights);
    return other.place.z() > region.ground->height_at(other.place) && gain > 4 + 200 / std::pow(best_.dof, 2);
  }

  /// A search only creeps towards the ground. This puts a place that is near it onto it, if that fits no worse.
  void try_on_ground() {
    const double height = medium_.region.ground->height_at(best_.place);
    if (height - best_.place.z() > 0.01 * size_m_) return;
    Location other = fitter_.at({best_.place.x(), best_.place.y(), height});
    fitter_.fit_l2(other, best_.weights, true);
    other = fitter_.at({other.place.x(), other.place.y(), medium_.region.ground->height_at(other.place)});
    const double delay_s = event_.counts_from_origin ? 0 : best_.weights.dot(other.residuals_s) / best_.weights.sum();
    other.residuals_s.array() -= delay_s;
    if (other.cost(best_.weights) > best_.cost(best_.weights) + 1e-3 * noise_s_ * noise_s_) return;
    best_.place = other.place;
    best_.origin_s = other.origin_s + delay_s;
    best_.residuals_s = other.residuals_s;
    best_.jacobian = other.jacobian;
  }

  /// Sets the errors, and returns why the place cannot be given, or an empty text.
  std::string fault_of_place() {
    const Region& region = medium_.region;
    if (region.ground && has_free_z()) try_on_ground();
    const double near_m = 1e-4 * size_m_;
    const double below_ground = region.ground ? region.ground->height_at(best_.place) - best_.place.z() : HUGE_VAL;
    is_on_ground_ = has_free_z() && below_ground < near_m;
    if (!event_.place && region.z_m && below_ground < -near_m && !region.is_ground_assumed)
      return "the given z is above the ground there";
    for (const Point& direction : fitter_.directions()) {
      for (const double side : {-near_m, near_m}) {
        const Point probe = best_.place + side * direction;
        const bool is_ground = is_on_ground_ && side * direction.z() > 0;
        is_at_edge_ |= !is_ground && std::abs((region.clamped(probe) - probe).dot(direction)) > 1e-3 * near_m;
      }
    }
    if (is_at_edge_) return "the best fit lies beyond the edge of the model or of the bounds";
    if (!set_errors() || !(best_.errors.tail<3>().norm() <= size_m_))
      return "these sensors and times do not fix a place";
    return "";
  }

  /// Returns the inverse of the normal matrix of the first `columns` unknowns, or nullopt if it is singular.
  [[nodiscard]] std::optional<Eigen::MatrixXd> covariance_of(Eigen::Index columns) const {
    const Eigen::MatrixXd rows = best_.weights.cwiseSqrt().asDiagonal() * best_.jacobian.leftCols(columns);
    // The moves are scaled alike, so that the smallest pivot tells whether the geometry fixes every unknown.
    const Eigen::Index first_move = event_.counts_from_origin ? 0 : 1;
    Eigen::VectorXd scales = Eigen::VectorXd::Constant(columns, 1 / rows.rightCols(columns - first_move).norm());
    scales.head(first_move).setConstant(1 / std::sqrt(best_.weights.sum()));
    const Eigen::MatrixXd scaled = rows * scales.asDiagonal();
    const Eigen::LDLT<Eigen::MatrixXd> normal(scaled.transpose() * scaled);
    if (!(normal.vectorD().minCoeff() > 1e-12)) return std::nullopt;
    const Eigen::MatrixXd inverse = normal.solve(Eigen::MatrixXd::Identity(columns, columns));
    return scales.asDiagonal() * inverse * scales.asDiagonal();
  }

  /// Converts variances of the first unknowns to those of the origin time, x, y and z.
  [[nodiscard]] Eigen::Vector4d by_axis(const Eigen::VectorXd& variances) const {
    Eigen::Vector4d all = Eigen::Vector4d::Zero();
    Eigen::Index column = 0;
    if (!event_.counts_from_origin) all[0] = variances[column++];
    for (const Point& direction : fitter_.directions()) {
      if (column < variances.size()) all.tail<3>() += variances[column++] * direction.cwiseAbs2();
    }
    return all;
  }

  /// Returns the variances that the errors of fitted station terms add.
  [[nodiscard]] Eigen::Vector4d variances_from_terms(const Eigen::MatrixXd& covariance) const {
    const StationTerms& terms = medium_.terms;
    std::vector<int> arrivals;
    std::vector<int> rows;
    for (int i = 0; !terms.rows.empty() && i < std::ssize(event_.arrivals); ++i) {
      if (const int row = terms.rows[StationTerms::index_of(event_.arrivals[i])]; row >= 0) {
        arrivals.push_back(i);
        rows.push_back(row);
      }
    }
    const Eigen::MatrixXd weighted = best_.weights.asDiagonal() * best_.jacobian.leftCols(covariance.cols());
    const Eigen::MatrixXd gains = Eigen::MatrixXd(weighted(arrivals, Eigen::all)) * covariance;
    const Eigen::MatrixXd spread = Eigen::MatrixXd(terms.covariance(rows, rows)) * gains;
    return by_axis(gains.cwiseProduct(spread).colwise().sum().transpose());
  }

  bool set_errors() {
    const Eigen::Index unknowns = fitter_.unknowns();
    if (unknowns == 0) return true;
    // On level ground, the times do not change with depth at first.
    const std::optional<Eigen::MatrixXd> covariance = covariance_of(unknowns - (is_on_ground_ ? 1 : 0));
    if (!covariance) return false;
    const Eigen::Vector4d linear = by_axis(noise_s_ * noise_s_ * covariance->diagonal());
    Eigen::Vector4d variances = linear;
    if (has_free_z()) {
      // The misfit is far from a parabola in depth, so it is traced up and down. The other unknowns move along.
      const double first_m = is_on_ground_ ? 2 * std::sqrt(linear.tail<3>().sum()) : 2 * std::sqrt(linear[3]);
      const Eigen::Vector4d reach = reach_in_z(first_m).cwiseMax(reach_in_z(-first_m));
      variances = by_axis(noise_s_ * noise_s_ * covariance_of(unknowns - 1).value_or(*covariance).diagonal());
      variances += (reach / 2).cwiseAbs2();
    }
    best_.errors = (variances + variances_from_terms(*covariance)).cwiseSqrt();
    return true;
  }

  [[nodiscard]] Eigen::Vector4d distances_to(const Location& other) const {
    Eigen::Vector4d away;
    away << other.origin_s - best_.origin_s, other.place - best_.place;
    return away.cwiseAbs();
  }

  /// Returns how far the fit moves until it is worse by two standard deviations, when its height is changed.
  [[nodiscard]] Eigen::Vector4d reach_in_z(double offset_m) const {
    offset_m = std::clamp(offset_m, -size_m_, size_m_);
    Eigen::Vector4d reach = Eigen::Vector4d::Zero();
    bool has_grown = false;
    for (int round = 0; round < 30; ++round) {
      const Point wanted = best_.place + Point(0, 0, offset_m);
      Location other = fitter_.at(wanted);
      const bool is_blocked = other.place.z() != wanted.z() || std::abs(offset_m) > 2 * size_m_;
      fitter_.fit_l2(other, best_.weights, true);
      const double excess = excess_of(other);
      reach = reach.cwiseMax(distances_to(other) * std::sqrt(4 / std::max(excess, is_blocked ? 4 : 3.0)));
      if (excess < 3 && !is_blocked) {
        has_grown = true;
        offset_m *= 1.6;
      } else if (excess > 16 && !has_grown) {
        offset_m = (other.place.z() - best_.place.z()) / 2;
      } else {
        break;
      }
    }
    return reach;
  }

  /// Names a distant place that fits as well, or returns an empty text. The errors are widened to cover near ones.
  std::string rival_of_place() {
    const double error_m = best_.errors.tail<3>().norm();
    for (const Point& start : best_.rivals) {
      if ((start - best_.place).norm() <= error_m) continue;
      Location other = fitter_.at(start);
      fitter_.fit_l2(other, best_.weights);
      const Eigen::Vector4d away = distances_to(other);
      if (excess_of(other) < 9 && away.tail<3>().norm() > std::max(5 * error_m, 0.1 * size_m_)) {
        const auto text = [](const Point& at) {
          return fmt::format("({:.6g}, {:.6g}, {:.6g})", at.x(), at.y(), at.z());
        };
        return fmt::format("{} and {} fit alike; give a ground or bounds", text(best_.place), text(other.place));
      }
      if (excess_of(other) < 4) best_.errors = best_.errors.cwiseMax(away / 2);
    }
    return "";
  }

  Location& best_;
  const Observations& event_;
  const Medium& medium_;
  SourceFit fitter_;
  double size_m_;
  /// The standard deviation to assume for an arrival of weight 1.
  double noise_s_ = 0;
  bool is_on_ground_ = false;
  bool is_at_edge_ = false;
};

}  // namespace

void judge(Location& location, const Observations& event, const Medium& medium, double usual_scatter_s) {
  if (location.has_fit()) Judgement(location, event, medium, usual_scatter_s).pass();
}

}  // namespace skimdex::seismic
