#include "seismic/velocity.h"

#include <Eigen/Cholesky>
#include <Eigen/Geometry>
#include <Eigen/IterativeLinearSolvers>

#include "base/report.h"
#include "tasks/parallel.h"

namespace skimdex::seismic {
namespace {

constexpr int kMaxUniformRounds = 40;
constexpr int kGridRounds = 8;
/// The maximum change of the logarithm of a slowness in one iteration.
constexpr double kLongestStep = 0.2;

/// Returns a low quantile of the apparent speeds, which are never below the true speed and equal it along a ray.
double guessed_speed(const Survey& survey) {
  std::vector<double> speeds;
  for (const Observations& event : survey.events) {
    for (const TimeDifference& each : event.differences) {
      const double speed =
          distance(survey.sensors.positions[each.a], survey.sensors.positions[each.b]) / std::abs(each.lag_s);
      if (std::isnormal(speed)) speeds.push_back(speed);
    }
  }
  if (speeds.empty()) fail(ErrorCode::kBadRequest, "no pair of sensors has a lag");
  std::ranges::sort(speeds);
  return speeds[speeds.size() / 10];
}

/// Returns the assumed noise of each event's arrivals. An event that fits worse than most gets less weight.
std::vector<double> noise_of(const std::vector<Location>& locations, double least_s) {
  std::vector<double> noise;
  for (const Location& each : locations) {
    if (each.is_found) noise.push_back(each.scatter_s);
  }
  if (noise.empty()) fail(ErrorCode::kBadRequest, "no event can be used: {}", locations[0].reason);
  std::ranges::sort(noise);
  const double usual = std::max(noise[noise.size() / 2], least_s);
  noise.clear();
  for (const Location& each : locations) noise.push_back(std::max(usual, each.scatter_s / 2));
  return noise;
}

UniformSpeed converged_speed(const Survey& survey, double guess_m_s, const RunOptions& run) {
  UniformSpeed speed{guess_m_s};
  double step = 0;
  for (int round = 0; round < kMaxUniformRounds && (round == 0 || std::abs(step) > 1e-9); ++round) {
    speed.velocity_m_s *= std::exp(-step);
    speed.locations = survey.locate_all(TravelTimes(survey.sensors, speed.velocity_m_s), run);
    const std::vector<double> noise = noise_of(speed.locations, 1e-12);
    double information = 0;
    double most_information = 0;
    double pull = 0;
    double misfit = 0;
    double dof = -1;
    for (std::size_t event = 0; event < noise.size(); ++event) {
      const Location& own = speed.locations[event];
      if (!own.is_found) continue;
      const Eigen::VectorXd weights = own.weights / noise[event];
      const Eigen::VectorXd residuals = weights.cwiseProduct(own.residuals_s);
      Eigen::VectorXd travel(weights.size());
      for (Eigen::Index i = 0; i < travel.size(); ++i)
        travel[i] = weights[i] * (survey.events[event].arrivals[i].time_s - own.origin_s - own.residuals_s[i]);
      most_information += travel.squaredNorm();
      // Only the part that the event's own unknowns cannot absorb constrains the speed.
      const Eigen::MatrixXd jacobian = weights.asDiagonal() * own.jacobian;
      travel -= jacobian * Eigen::MatrixXd(jacobian.transpose() * jacobian).ldlt().solve(jacobian.transpose() * travel);
      information += travel.squaredNorm();
      pull += travel.dot(residuals);
      misfit += residuals.squaredNorm();
      dof += own.weights.sum() - static_cast<double>(jacobian.cols());
    }
    if (dof < 1 || !(information > 1e-12 * most_information))
      fail(ErrorCode::kBadRequest, "too few sensors or events to fix a speed; add shots at known places");
    step = std::clamp(pull / information, -kLongestStep, kLongestStep);
    speed.error_m_s = speed.velocity_m_s * std::sqrt(misfit / dof / information);
  }
  if (std::abs(step) > std::max(speed.error_m_s / speed.velocity_m_s, 1e-6))
    fail(ErrorCode::kFailed, "the speed does not settle");
  return speed;
}

Grid grid_around(const Survey& survey, const std::vector<Location>& locations, double spacing_m) {
  Eigen::AlignedBox3d box;
  for (const Position& sensor : survey.sensors.positions) box.extend(point_of(sensor));
  for (const Location& each : locations) {
    if (each.is_found) box.extend(each.place);
  }
  // Rays may bend out of the box.
  const Eigen::Array3d first = (box.min().array() / spacing_m - 0.5).floor();
  const Eigen::Array3d counts = (box.max().array() / spacing_m + 0.5).ceil() - first + 1;
  if (counts.prod() > SpeedModel::kMaxNodes) {
    fail(ErrorCode::kBadRequest, "a grid of {} m would have {:.0f} nodes, and may have {}", spacing_m, counts.prod(),
         SpeedModel::kMaxNodes);
  }
  return {first * spacing_m, spacing_m, counts.cast<int>()};
}

/// One linearised update of the logarithms of the slownesses, solved jointly with the events' own unknowns.
class GridStep {
 public:
  explicit GridStep(GridSpeed& speed) : speed_(speed), columns_(speed.model.grid.size()) {
    speed.ray_lengths_m.setZero(columns_);
  }

  void add_event(const std::vector<Arrival>& arrivals, const Location& location, double noise_s,
                 const TravelTimes& times) {
    for (Eigen::Index i = 0; i < std::ssize(arrivals); ++i) {
      if (location.weights[i] == 0) continue;
      std::map<int, double> lengths;
      times.trace_ray(arrivals[i].sensor, location.place, [&](const Point& middle, double length) {
        speed_.model.grid.for_each_corner(
            middle, [&](int node, double weight, const Point&) { lengths[node] += weight * length; });
      });
      for (const auto& [node, length] : lengths) {
        speed_.ray_lengths_m[node] += length;
        put(node, length * speed_.model.slowness_s_m[node] / noise_s);
      }
      for (int own = 0; own < location.jacobian.cols(); ++own) put(columns_ + own, location.jacobian(i, own) / noise_s);
      misfits_.push_back(location.residuals_s[i] / noise_s);
    }
    columns_ += static_cast<int>(location.jacobian.cols());
  }

  void take(double roughness) {
    const Grid& grid = speed_.model.grid;
    Eigen::VectorXd& slowness = speed_.model.slowness_s_m;
    for (int node = 0; node < grid.size(); ++node) {
      for (int axis = 0; axis < 3; ++axis) {
        if (grid.steps_of(node)[axis] == 0) continue;
        const int other = node - grid.stride(axis);
        put(node, 1 / roughness);
        put(other, -1 / roughness);
        misfits_.push_back(std::log(slowness[other] / slowness[node]) / roughness);
      }
    }
    Eigen::SparseMatrix<double> jacobian(std::ssize(misfits_), columns_);
    jacobian.setFromTriplets(entries_.begin(), entries_.end());
    Eigen::LeastSquaresConjugateGradient<Eigen::SparseMatrix<double>> solver(jacobian);
    solver.setTolerance(1e-7).setMaxIterations(2000);
    const Eigen::VectorXd step = solver.solve(Eigen::VectorXd::Map(misfits_.data(), std::ssize(misfits_)));
    slowness.array() *= step.head(grid.size()).array().min(kLongestStep).max(-kLongestStep).exp();
  }

 private:
  void put(int column, double value) { entries_.emplace_back(misfits_.size(), column, value); }

  GridSpeed& speed_;
  int columns_;
  std::vector<Eigen::Triplet<double>> entries_;
  std::vector<double> misfits_;
};

}  // namespace

std::vector<Location> Survey::locate_all(const TravelTimes& times, const RunOptions& run) const {
  std::vector<Location> locations(events.size());
  tasks::parallel_for_each(events.size(), run,
                           [&](std::size_t i) { locations[i] = locate(events[i].arrivals, times, known[i]); });
  return locations;
}

double rms_of(const std::vector<Location>& locations) {
  double squares = 0;
  double count = 0;
  for (const Location& each : locations) {
    squares += each.weights.dot(each.residuals_s.cwiseAbs2());
    count += each.weights.sum();
  }
  return std::sqrt(squares / count);
}

UniformSpeed fit_uniform_speed(const Survey& survey, std::optional<double> guess_m_s, const RunOptions& run) {
  if (survey.events.empty()) fail(ErrorCode::kBadRequest, "there are no events");
  if (guess_m_s) return converged_speed(survey, *guess_m_s, run);
  // Waves from outside the sensors cross few pairs in line, and the guess is then too high.
  constexpr int kTries = 10;
  const double guess = guessed_speed(survey);
  for (int tried = 0;; ++tried) {
    try {
      return converged_speed(survey, guess * std::pow(0.95, tried), run);
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kCancelled) throw;
      if (tried + 1 == kTries) fail(error.code(), "{}; a first guess, as velocity, may help", error.what());
    }
  }
}

GridSpeed fit_grid_speed(const Survey& survey, const UniformSpeed& start, double spacing_m, double roughness,
                         const RunOptions& run) {
  const Grid grid = grid_around(survey, start.locations, spacing_m);
  GridSpeed speed{{grid, Eigen::VectorXd::Constant(grid.size(), 1 / start.velocity_m_s)}};
  // This is the error of the eikonal solver, which the model must not be distorted to fit.
  const double least_noise_s = 2e-3 * spacing_m / start.velocity_m_s;
  for (int round = 0; round <= kGridRounds; ++round) {
    report_progress(run, "fitting", round, kGridRounds);
    const TravelTimes times(survey.sensors, speed.model, run);
    speed.locations = survey.locate_all(times, run);
    const std::vector<double> noise = noise_of(speed.locations, least_noise_s);
    GridStep step(speed);
    for (std::size_t i = 0; i < noise.size(); ++i) {
      throw_if_cancelled(run);
      if (speed.locations[i].is_found) step.add_event(survey.events[i].arrivals, speed.locations[i], noise[i], times);
    }
    if (round < kGridRounds) step.take(roughness);
  }
  return speed;
}

}  // namespace skimdex::seismic
