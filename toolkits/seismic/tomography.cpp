// Damped Gauss-Newton on the logarithms of the slownesses. The roughness is raised step by step, since a smooth model
// is safe to linearise, and leads the rays to where the next one needs them.
#include "seismic/tomography.h"

#include <Eigen/IterativeLinearSolvers>
#include <random>

#include "base/report.h"

namespace skimdex::seismic {
namespace {

constexpr double kLeastRoughness = 0.004;
/// Each level has twice the roughness of the last.
constexpr int kRoughnessLevels = 9;
constexpr double kMaxUsualChange = 1;

/// Returns the length of a ray near each node that it passes, weighted as in the interpolation.
std::vector<std::pair<int, double>> lengths_of(const std::vector<Point>& ray, const SpeedModel& model) {
  std::vector<std::pair<int, double>> lengths;
  for (std::size_t i = 1; i < ray.size(); ++i) {
    const double length = (ray[i] - ray[i - 1]).norm();
    model.grid.for_each_corner(model.on_grid((ray[i] + ray[i - 1]) / 2), [&](int node, double weight, const Point&) {
      // A ray leaves a node for good, so only the latest can match.
      const std::span latest = std::span(lengths).last(std::min<std::size_t>(lengths.size(), 24));
      const auto known = std::ranges::find(latest, node, &std::pair<int, double>::first);
      (known != latest.end() ? *known : lengths.emplace_back(node, 0)).second += weight * length;
    });
  }
  return lengths;
}

/// A sparse system of equations, which is built row by row.
struct Equations {
  void put(int column, double value) { entries.emplace_back(static_cast<int>(misfits.size()), column, value); }

  [[nodiscard]] Eigen::VectorXd solve() const {
    Eigen::SparseMatrix<double> jacobian(std::ssize(misfits), columns);
    jacobian.setFromTriplets(entries.begin(), entries.end());
    Eigen::LeastSquaresConjugateGradient<Eigen::SparseMatrix<double>> solver(jacobian);
    solver.setTolerance(1e-6).setMaxIterations(1000);
    return solver.solve(Eigen::VectorXd::Map(misfits.data(), std::ssize(misfits)));
  }

  /// Returns by how much `step` lowers the sum of the squared misfits.
  [[nodiscard]] double gain_of(const Eigen::VectorXd& step) const {
    std::vector<double> left = misfits;
    for (const Eigen::Triplet<double>& each : entries) left[each.row()] -= each.value() * step[each.col()];
    double gain = 0;
    for (std::size_t i = 0; i < left.size(); ++i) gain += misfits[i] * misfits[i] - left[i] * left[i];
    return gain;
  }

  int columns = 0;
  std::vector<Eigen::Triplet<double>> entries;
  std::vector<double> misfits;
};

class Tomography {
 public:
  Tomography(const Survey& survey, const StartingModel& start, const RunOptions& run)
      : survey_(survey),
        start_(start.model),
        run_(run),
        region_(start.model.part_of(survey.region)),
        events_(survey.events),
        shots_(survey.shots()),
        // This is the error of the eikonal solver, which the model must not be distorted to fit.
        least_noise_s_(2e-3 * start_.grid.spacing_m * start_.slowness_s_m.mean()) {
    if (shots_.size() < events_.size() || shots_.size() > survey.points.size()) shots_.clear();
    fit_.locations = start.locations;
    fit_ = evaluated(start_.slowness_s_m);
  }

  /// Raises the roughness to that which is given.
  void approach(double roughness) {
    for (int halvings = std::clamp(std::ilogb(roughness / kLeastRoughness), 0, kRoughnessLevels); halvings > 0;
         --halvings)
      improve(std::ldexp(roughness, -halvings), 1);
  }

  /// Fits four fifths of the arrivals at each level, and stays at the first that predicts the rest as well as any.
  double choose_roughness() {
    hold_out();
    std::vector<Level> levels;
    std::size_t best = 0;
    for (int level = 0; level < kRoughnessLevels; ++level) {
      report_progress(run_, "choosing the roughness", level, kRoughnessLevels);
      improve(std::ldexp(kLeastRoughness, level), 2);
      Eigen::VectorXd errors = held_out_errors();
      levels.push_back({slowness(), fit_.locations, std::move(errors)});
      if (levels.back().errors.sum() < levels[best].errors.sum()) best = level;
      if (levels.back().errors.size() == 0 || levels.back().errors.mean() < least_noise_s_) break;
      if (std::cmp_greater_equal(level, best + 2) && is_worse(levels.back().errors, levels[best].errors)) break;
    }
    int chosen = 0;
    while (is_worse(levels[chosen].errors, levels[best].errors)) ++chosen;
    events_ = survey_.events;
    fit_.locations = levels[chosen].locations;
    fit_ = evaluated(levels[chosen].slowness_s_m);
    return std::ldexp(kLeastRoughness, chosen);
  }

  GridSpeed finish(double roughness) {
    constexpr int kMaxRounds = 12;
    improve(roughness, kMaxRounds);
    fit_.locations = locate_all(events_, medium_of(*fit_.times), run_, fit_.locations);
    Equations unused;
    fit_.ray_lengths_m = add_arrivals(unused, noise_of(fit_.locations, least_noise_s_));
    fit_.roughness = roughness;
    return fit_;
  }

 private:
  /// The fit at one roughness, and its errors on the held-out arrivals.
  struct Level {
    Eigen::VectorXd slowness_s_m;
    std::vector<Location> locations;
    Eigen::VectorXd errors;
  };

  [[nodiscard]] const Eigen::VectorXd& slowness() const { return fit_.times->model().slowness_s_m; }
  [[nodiscard]] Medium medium_of(const GridTimes& times) const {
    return {survey_.points, times, region_, survey_.terms};
  }

  [[nodiscard]] GridSpeed evaluated(const Eigen::VectorXd& slowness_s_m) const {
    SpeedModel model = start_;
    model.slowness_s_m = slowness_s_m;
    GridSpeed fit;
    fit.times = std::make_shared<GridTimes>(std::move(model), survey_.sensors, region_.ground.get(), survey_.vp_vs,
                                            shots_, run_);
    fit.locations = locate_all(events_, medium_of(*fit.times), run_, fit_.locations, true);
    return fit;
  }

  /// Takes the weight from every fifth arrival, in a fixed random order, of each event that can spare some.
  void hold_out() {
    std::mt19937 chance(1);
    for (Observations& event : events_) {
      std::int64_t spare = std::ssize(event.arrivals) - (event.place ? 2 : 6);
      for (Arrival& arrival : event.arrivals) {
        if (chance() % 5 == 0 && spare-- > 0) arrival.weight = 0;
      }
    }
    fit_.locations = locate_all(events_, medium_of(*fit_.times), run_, fit_.locations, true);
  }

  /// Returns the magnitudes of the held-out residuals. An outlier adds the same to their sum in every model.
  [[nodiscard]] Eigen::VectorXd held_out_errors() const {
    std::vector<double> errors;
    for (std::size_t event = 0; event < events_.size(); ++event) {
      const Location& own = fit_.locations[event];
      for (Eigen::Index i = 0; i < own.residuals_s.size(); ++i) {
        if (events_[event].arrivals[i].weight == 0)
          errors.push_back(survey_.events[event].arrivals[i].weight * std::abs(own.residuals_s[i]));
      }
    }
    return Eigen::VectorXd::Map(errors.data(), std::ssize(errors));
  }

  /// Returns whether `errors` exceed `least` by more than one standard error of their differences, and by more than
  /// a rough model can gain by fitting the eikonal solver's own error.
  [[nodiscard]] bool is_worse(const Eigen::VectorXd& errors, const Eigen::VectorXd& least) const {
    if (errors.size() < 2) return false;
    const Eigen::ArrayXd excess = errors - least;
    return excess.mean() > least_noise_s_ / 2 && excess.sum() > std::sqrt((excess - excess.mean()).square().sum());
  }

  /// Calls `visitor(node, neighbour, step)` with the step in the logarithm of the slowness, beyond that at the start.
  template <typename Visitor>
  void for_each_step(const Eigen::VectorXd& slowness_s_m, const Visitor& visitor) const {
    const Eigen::VectorXd change = (slowness_s_m.array() / start_.slowness_s_m.array()).log();
    for (int node = 0; node < start_.grid.size(); ++node) {
      for (int axis = 0; axis < 3; ++axis) {
        const int other = node - start_.grid.stride(axis);
        if (start_.grid.steps_of(node)[axis] > 0) visitor(node, other, change[node] - change[other]);
      }
    }
  }

  /// Returns what the current step minimises, with the weights of the current fit.
  [[nodiscard]] double objective(const GridSpeed& fit, const std::vector<double>& noise, double roughness) const {
    double sum = 0;
    for (std::size_t i = 0; i < noise.size(); ++i) {
      if (fit_.locations[i].is_usable())
        sum += fit.locations[i].cost(fit_.locations[i].weights) / std::pow(noise[i], 2);
    }
    for_each_step(fit.times->model().slowness_s_m,
                  [&](int, int, double step) { sum += std::pow(step / roughness, 2); });
    return sum;
  }

  /// Adds a row for each arrival, and columns for each event's own unknowns. Returns the rays' length near each node.
  Eigen::VectorXd add_arrivals(Equations& equations, const std::vector<double>& noise) const {
    equations.columns = start_.grid.size();
    Eigen::VectorXd totals = Eigen::VectorXd::Zero(equations.columns);
    for (std::size_t event = 0; event < events_.size(); ++event) {
      const Location& own = fit_.locations[event];
      if (!own.is_usable()) continue;
      throw_if_cancelled(run_);
      const std::vector<Arrival>& arrivals = events_[event].arrivals;
      for (Eigen::Index i = 0; i < std::ssize(arrivals); ++i) {
        if (own.weights[i] == 0) continue;
        const double weight = std::sqrt(own.weights[i]) / noise[event];
        const double ratio = arrivals[i].phase == Phase::kP ? 1 : survey_.vp_vs;
        for (const auto& [node, length] : lengths_of(fit_.times->ray(arrivals[i].sensor, own.place), start_)) {
          totals[node] += length;
          equations.put(node, weight * ratio * length * slowness()[node]);
        }
        for (int column = 0; column < own.jacobian.cols(); ++column)
          equations.put(equations.columns + column, weight * own.jacobian(i, column));
        equations.misfits.push_back(weight * own.residuals_s[i]);
      }
      equations.columns += static_cast<int>(own.jacobian.cols());
    }
    return totals;
  }

  /// Takes one step of Levenberg and Marquardt's method, and returns the share of the objective that is left. Rays jump
  /// to whatever a step makes faster, so a step that fails is tried again with more damping.
  double take_step(double roughness) {
    constexpr int kTries = 4;
    const std::vector<double> noise = noise_of(fit_.locations, least_noise_s_);
    Equations equations;
    add_arrivals(equations, noise);
    if (equations.misfits.empty()) return 1;
    for_each_step(slowness(), [&](int node, int other, double step) {
      equations.put(node, 1 / roughness);
      equations.put(other, -1 / roughness);
      equations.misfits.push_back(-step / roughness);
    });
    const double before = objective(fit_, noise, roughness);
    for (int tried = 0; tried < kTries; ++tried) {
      Equations damped = equations;
      for (int node = 0; node < start_.grid.size(); ++node) {
        damped.put(node, 1 / usual_change_);
        damped.misfits.push_back(0);
      }
      const Eigen::VectorXd step = damped.solve();
      const double promised = equations.gain_of(step) / before;
      if (!(promised > 1e-3)) break;
      GridSpeed next = evaluated(slowness().array() * step.head(start_.grid.size()).array().min(1).max(-1).exp());
      const double share = objective(next, noise, roughness) / before;
      const double kept = (1 - share) / promised;
      usual_change_ = std::clamp(usual_change_ * (kept > 0.6 ? 2 : kept > 0.25 ? 1 : 0.5), 0.02, kMaxUsualChange);
      if (!(share < 1)) continue;
      fit_ = std::move(next);
      return share;
    }
    return 1;
  }

  void improve(double roughness, int rounds) {
    for (int round = 0, idle = 0; round < rounds && idle < 2; ++round)
      idle = take_step(roughness) < 0.99 ? 0 : idle + 1;
  }

  const Survey& survey_;
  const SpeedModel& start_;
  const RunOptions& run_;
  Region region_;
  /// These are the survey's, but with no weight for held-out arrivals.
  std::vector<Observations> events_;
  /// The places from which times are computed, or none if that is quicker from the sensors.
  std::vector<Point> shots_;
  double least_noise_s_;
  /// The damping, as the relative change of one node that costs as much as one usual residual.
  double usual_change_ = 0.25;
  GridSpeed fit_;
};

}  // namespace

GridSpeed fit_grid_speed(const Survey& survey, const StartingModel& start, std::optional<double> roughness,
                         const RunOptions& run) {
  Tomography tomography(survey, start, run);
  if (roughness) tomography.approach(*roughness);
  return tomography.finish(roughness ? *roughness : tomography.choose_roughness());
}

}  // namespace skimdex::seismic
