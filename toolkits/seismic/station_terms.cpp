// Each round eliminates the events' own unknowns from the normal equations (Pavlis and Booker 1983), solves for the
// terms, and locates the events again. A shift of all events can be traded for terms, so the terms have a prior around
// 0, whose width is estimated from the terms themselves.
#include "seismic/station_terms.h"

#include <Eigen/Cholesky>

#include "base/report.h"
#include "seismic/robust.h"

namespace skimdex::seismic {
namespace {

constexpr int kMinArrivalsOfTerm = 4;
constexpr int kMaxTerms = 4000;
constexpr int kTermRounds = 10;

/// Gives a row to each term with enough arrivals, and returns the index of each row's term.
std::vector<std::size_t> choose_terms(Survey& survey) {
  StationTerms& terms = survey.terms;
  const std::size_t count = 2 * survey.points.size();
  terms.terms_s.resize(count);
  terms.counts.assign(count, 0);
  for (const Observations& event : survey.events) {
    for (const Arrival& arrival : event.arrivals) ++terms.counts[StationTerms::index_of(arrival)];
  }
  std::vector<std::size_t> chosen;
  terms.rows.assign(count, -1);
  for (std::size_t i = 0; i < count; ++i) {
    if (terms.counts[i] < kMinArrivalsOfTerm) continue;
    terms.rows[i] = static_cast<int>(chosen.size());
    chosen.push_back(i);
  }
  if (chosen.empty())
    fail(ErrorCode::kBadRequest, "a station term needs {} arrivals, and no sensor has so many", kMinArrivalsOfTerm);
  if (chosen.size() > kMaxTerms)
    fail(ErrorCode::kBadRequest, "there would be {} station terms, and may be {}", chosen.size(), kMaxTerms);
  terms.covariance.setZero(std::ssize(chosen), std::ssize(chosen));
  return chosen;
}

/// Moves each term whose arrivals are mostly outliers, as with a wrong clock, by their median. Least squares would
/// never see them. Returns whether any has moved.
bool catch_up_strays(Survey& survey, const std::vector<Location>& locations) {
  StationTerms& terms = survey.terms;
  std::vector<std::vector<double>> residuals(terms.rows.size());
  std::vector<std::size_t> outliers(terms.rows.size());
  for (std::size_t event = 0; event < locations.size(); ++event) {
    if (!locations[event].is_usable()) continue;
    for (Eigen::Index i = 0; const Arrival& arrival : survey.events[event].arrivals) {
      outliers[StationTerms::index_of(arrival)] += locations[event].weights[i] == 0 ? 1 : 0;
      residuals[StationTerms::index_of(arrival)].push_back(locations[event].residuals_s[i++]);
    }
  }
  bool has_moved = false;
  for (std::size_t i = 0; i < residuals.size(); ++i) {
    if (terms.rows[i] < 0 || 2 * outliers[i] <= residuals[i].size()) continue;
    terms.terms_s[i] += median_of(residuals[i]);
    has_moved = true;
  }
  return has_moved;
}

/// Weakens what the equations say of a common shift of the events by the factor `events`. The errors of the speeds are
/// alike for all events of a cluster, so their number does not fix its place any better, and would let it drift far.
/// The columns of `shifts` are the terms that mimic a move in each direction.
void discount_common_shift(const Eigen::MatrixXd& shifts, double events, Eigen::MatrixXd& normal,
                           Eigen::VectorXd& pull) {
  const Eigen::MatrixXd coupling = normal * shifts;
  Eigen::MatrixXd information = shifts.transpose() * coupling;
  information.diagonal().array() += 1e-12 * information.trace();
  const Eigen::MatrixXd gains = (1 - 1 / events) * information.ldlt().solve(Eigen::MatrixXd(coupling.transpose()));
  pull -= gains.transpose() * (shifts.transpose() * pull);
  normal -= coupling * gains;
}

/// Takes one Gauss-Newton step, and returns by how many variances it should lower the misfit. `variances` has those of
/// the terms, from the last step.
double improve_terms(Survey& survey, const std::vector<std::size_t>& chosen, const std::vector<Location>& locations,
                     Eigen::VectorXd& variances) {
  StationTerms& terms = survey.terms;
  const Eigen::Index count = std::ssize(chosen);
  const std::vector<double> noise = noise_of(locations, 1e-9);
  Eigen::MatrixXd normal = Eigen::MatrixXd::Zero(count, count);
  Eigen::VectorXd pull = Eigen::VectorXd::Zero(count);
  Eigen::MatrixXd shifts = Eigen::MatrixXd::Zero(count, std::ssize(survey.region.directions()));
  Eigen::VectorXd totals = Eigen::VectorXd::Constant(count, 1e-30);
  for (std::size_t event = 0; event < locations.size(); ++event) {
    const Location& own = locations[event];
    if (!own.is_usable()) continue;
    const Eigen::VectorXd weights = own.weights / std::pow(noise[event], 2);
    const Eigen::MatrixXd weighted = weights.asDiagonal() * own.jacobian;
    const Eigen::MatrixXd gains =
        Eigen::MatrixXd(own.jacobian.transpose() * weighted).ldlt().solve(Eigen::MatrixXd(weighted.transpose()));
    Eigen::MatrixXd left = -weighted * gains;
    left.diagonal() += weights;
    const std::vector<Arrival>& arrivals = survey.events[event].arrivals;
    const auto row_of = [&](Eigen::Index i) { return terms.rows[StationTerms::index_of(arrivals[i])]; };
    for (Eigen::Index i = 0; i < weights.size(); ++i) {
      if (row_of(i) < 0) continue;
      shifts.row(row_of(i)) += weighted.row(i).tail(shifts.cols());
      totals[row_of(i)] += weights[i];
      pull[row_of(i)] += left.col(i).dot(own.residuals_s);
      for (Eigen::Index j = 0; j < weights.size(); ++j) {
        if (row_of(j) >= 0) normal(row_of(j), row_of(i)) += left(j, i);
      }
    }
  }
  const auto used = std::max<std::ptrdiff_t>(std::ranges::count_if(locations, &Location::is_usable), 1);
  shifts = totals.cwiseInverse().asDiagonal() * shifts;
  discount_common_shift(shifts, static_cast<double>(used), normal, pull);
  std::vector<double> squares;
  squares.reserve(chosen.size());
  for (Eigen::Index row = 0; row < count; ++row)
    squares.push_back(std::pow(terms.terms_s[chosen[row]], 2) + variances[row]);
  // Before the first step, the terms are still in the residuals. Later, twice the median square is near the variance.
  const double usual = variances[0] == 0 ? std::pow(median_of(noise), 2) : 2 * median_of(squares);
  Eigen::MatrixXd prior = Eigen::MatrixXd::Zero(count, count);
  for (Eigen::Index row = 0; row < count; ++row) {
    // A term far beyond the others must not drag the events along.
    const double variance = std::max(usual, squares[row] / 4);
    prior(row, row) = 1 / variance;
    pull[row] -= terms.terms_s[chosen[row]] / variance;
  }
  const auto covariance = [&]() -> Eigen::MatrixXd {
    return Eigen::MatrixXd(normal + prior).ldlt().solve(Eigen::MatrixXd::Identity(count, count));
  };
  terms.covariance = covariance();
  variances = terms.covariance.diagonal();
  const Eigen::VectorXd step = terms.covariance * pull;
  const double gain = step.dot(pull);
  // Neighbouring sensors share their rock, so for the errors of a common shift, only a few count as independent.
  constexpr double kIndependentTerms = 10;
  shifts.rowwise() -= Eigen::RowVectorXd(shifts.colwise().mean());
  discount_common_shift(shifts, std::max(static_cast<double>(count) / kIndependentTerms, 1.0), prior, pull);
  terms.covariance = covariance();
  for (Eigen::Index row = 0; row < count; ++row) terms.terms_s[chosen[row]] += step[row];
  return gain;
}

/// Widens the errors so that two of them cover the common shift from `before`. Whether the terms or the place were
/// wrong there is decided by details of the speeds, which are rarely that well known.
void cover_common_shift(const std::vector<Location>& before, std::vector<Location>& after) {
  for (int axis = 0; axis < 3; ++axis) {
    std::vector<double> shifts;
    for (std::size_t i = 0; i < after.size(); ++i) {
      if (before[i].is_found() && after[i].is_found()) shifts.push_back(after[i].place[axis] - before[i].place[axis]);
    }
    const double least = std::abs(median_of(shifts)) / 2;
    for (Location& each : after) each.errors[axis + 1] = std::max(each.errors[axis + 1], least);
  }
}

}  // namespace

std::vector<Location> fit_station_terms(Survey& survey, const TravelTimes& times, const RunOptions& run) {
  const std::vector<std::size_t> chosen = choose_terms(survey);
  const Medium medium = survey.medium(times);
  const std::vector<Location> without_terms = locate_all(survey.events, medium, run);
  std::vector<Location> locations = without_terms;
  if (std::ranges::none_of(locations, &Location::is_usable)) return locations;
  Eigen::VectorXd variances = Eigen::VectorXd::Zero(std::ssize(chosen));
  for (int round = 0; round < kTermRounds; ++round) {
    report_progress(run, "fitting station terms", round, kTermRounds);
    if (round < 3 && catch_up_strays(survey, locations))
      locations = locate_all(survey.events, medium, run, locations, true);
    if (improve_terms(survey, chosen, locations, variances) < 0.05 * static_cast<double>(chosen.size()) && round > 2)
      break;
    locations = locate_all(survey.events, medium, run, locations, true);
  }
  // With the terms known, an event may prefer another minimum.
  locations = locate_all(survey.events, medium, run, locations);
  cover_common_shift(without_terms, locations);
  return locations;
}

}  // namespace skimdex::seismic
