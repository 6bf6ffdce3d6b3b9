#include "seismic/velocity.h"

#include <Eigen/Cholesky>

#include "base/report.h"
#include "seismic/layers.h"

namespace skimdex::seismic {
namespace {

/// Returns a low quantile of the apparent speeds, which are never below the true speed and equal it along a ray.
std::optional<double> guessed_speed(const Survey& survey) {
  constexpr std::size_t kMaxPartners = 30;
  std::vector<double> speeds;
  for (const Observations& event : survey.events) {
    for (std::size_t i = 0; i < event.arrivals.size(); ++i) {
      const Arrival& a = event.arrivals[i];
      for (const Arrival& b : std::span(event.arrivals).first(std::min(i, kMaxPartners))) {
        const double speed = (survey.points[a.sensor] - survey.points[b.sensor]).norm() / std::abs(a.time_s - b.time_s);
        if (a.phase == b.phase && std::isnormal(speed))
          speeds.push_back(speed * (a.phase == Phase::kP ? 1 : survey.vp_vs));
      }
    }
  }
  if (speeds.empty()) return std::nullopt;
  std::ranges::sort(speeds);
  return speeds[speeds.size() / 10];
}

/// The normal equation of the logarithm of the slowness, with the events' own unknowns eliminated.
class SlownessEquation {
 public:
  SlownessEquation(const Survey& survey, const std::vector<Location>& locations)
      : by_sensor_(Eigen::VectorXd::Zero(std::ssize(survey.points))), by_delay_(by_sensor_) {
    const std::vector<double> noise = noise_of(locations, 1e-12);
    for (std::size_t i = 0; i < noise.size(); ++i) {
      if (locations[i].is_usable()) add(survey, survey.events[i], locations[i], noise[i]);
    }
  }

  [[nodiscard]] bool is_solvable() const { return dof_ >= 1 && information_ > 1e-12 * most_information_; }
  [[nodiscard]] double step() const { return by_sensor_.sum() / information_; }
  /// The errors at one sensor, or of one event, may all have one cause, so this is the greatest of several estimates.
  /// The last is what a hidden delay at each sensor, of the size of the residuals, would do.
  [[nodiscard]] double error() const {
    return std::sqrt(std::max(
               {misfit_ / dof_ * information_, by_sensor_.squaredNorm(), by_event_, by_delay_.squaredNorm()})) /
           information_;
  }

 private:
  void add(const Survey& survey, const Observations& event, const Location& own, double noise_s) {
    const Eigen::VectorXd weights = own.weights.cwiseSqrt() / noise_s;
    const Eigen::VectorXd residuals = weights.cwiseProduct(own.residuals_s);
    Eigen::VectorXd travel(weights.size());
    for (Eigen::Index i = 0; const Arrival& arrival : event.arrivals) {
      travel[i] = weights[i] * (arrival.time_s - own.origin_s - own.residuals_s[i] - survey.terms.of(arrival));
      ++i;
    }
    most_information_ += travel.squaredNorm();
    // Only the part that the event's own unknowns cannot absorb constrains the speed.
    const Eigen::MatrixXd jacobian = weights.asDiagonal() * own.jacobian;
    if (jacobian.cols() > 0) {
      const Eigen::VectorXd absorbed = jacobian.transpose() * travel;
      travel -= jacobian * Eigen::VectorXd(Eigen::MatrixXd(jacobian.transpose() * jacobian).ldlt().solve(absorbed));
    }
    information_ += travel.squaredNorm();
    for (Eigen::Index i = 0; i < travel.size(); ++i) {
      by_sensor_[event.arrivals[i].sensor] += travel[i] * residuals[i];
      by_delay_[event.arrivals[i].sensor] += travel[i] * weights[i] * noise_s;
    }
    by_event_ += std::pow(travel.dot(residuals), 2);
    misfit_ += residuals.squaredNorm();
    dof_ += own.dof;
  }

  Eigen::VectorXd by_sensor_;
  Eigen::VectorXd by_delay_;
  double by_event_ = 0;
  double information_ = 0;
  double most_information_ = 0;
  double misfit_ = 0;
  double dof_ = -1;
};

UniformSpeed converged_speed(const Survey& survey, LayeredTimes& times, double guess_m_s, const RunOptions& run) {
  constexpr int kMaxRounds = 25;
  constexpr double kLongestStep = 0.2;
  UniformSpeed speed{.velocity_m_s = guess_m_s};
  double step = 0;
  bool is_settled = false;
  // The last round is a full search, at the speed that is returned.
  for (int round = 0; round <= kMaxRounds; ++round) {
    speed.velocity_m_s *= std::exp(-step);
    times.set_uniform(speed.velocity_m_s, survey.vp_vs);
    const bool follows = !is_settled && round < kMaxRounds && std::abs(step) < 0.02;
    speed.locations = locate_all(survey.events, survey.medium(times), run, speed.locations, follows);
    const SlownessEquation equation(survey, speed.locations);
    if (!equation.is_solvable()) {
      speed.reason = std::ranges::any_of(speed.locations, &Location::is_usable)
                         ? "too few sensors or events to fix a speed; add shots at known places"
                         : "no event can be used: " + speed.locations[0].reason;
      return speed;
    }
    step = std::clamp(equation.step(), -kLongestStep, kLongestStep);
    speed.error_m_s = speed.velocity_m_s * equation.error();
    if ((is_settled || round == kMaxRounds) && std::abs(step) <= std::max(equation.error(), 1e-6)) return speed;
    is_settled = std::abs(step) < std::clamp(equation.error() / 10, 1e-9, 1e-2);
  }
  speed.reason = "the speed does not settle";
  return speed;
}

}  // namespace

UniformSpeed fit_uniform_speed(const Survey& survey, std::optional<double> guess_m_s, const RunOptions& run) {
  const std::optional<double> first = guess_m_s ? guess_m_s : guessed_speed(survey);
  if (!first) return {.reason = "no event has times at two sensors"};
  LayeredTimes times({Layer()}, survey.points, survey.region);
  UniformSpeed best = converged_speed(survey, times, *first, run);
  const auto is_good = [](const UniformSpeed& each) {
    return each.reason.empty() && fault_of_speeds(each.locations).empty();
  };
  // Waves from outside the sensors cross few pairs in line, and the guess is then too high.
  for (const double share : {0.9, 0.8, 0.7, 0.6}) {
    if (guess_m_s || is_good(best) || std::ssize(survey.shots()) == std::ssize(survey.events)) break;
    UniformSpeed next = converged_speed(survey, times, *first * share, run);
    if (is_good(next) || (next.reason.empty() && !best.reason.empty())) best = std::move(next);
  }
  return best;
}

std::string fault_of_speeds(const std::vector<Location>& locations) {
  const auto tried = std::ranges::count_if(locations, &Location::has_fit);
  const auto is_lost = [](const Location& each) {
    return each.has_fit() && each.verdict < Location::Verdict::kAmbiguous;
  };
  const auto lost = std::ranges::count_if(locations, is_lost);
  if (tried == 0) return "no event can be used: " + locations[0].reason;
  if (2 * lost <= tried) return "";
  return fmt::format("the best fit leaves {} of {} events unexplained, such as this one: {}", lost, tried,
                     std::ranges::find_if(locations, is_lost)->reason);
}

}  // namespace skimdex::seismic
