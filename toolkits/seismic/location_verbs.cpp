// The verbs `locate` and `velocity`, which read arrival times or their differences.
#include "base/report.h"
#include "base/text.h"
#include "seismic/settings.h"
#include "seismic/station_terms.h"
#include "seismic/survey_rows.h"
#include "seismic/velocity.h"
#include "seismic/verbs.h"

namespace skimdex::seismic {
namespace {

/// The files that both verbs write. None may replace a file that is read.
struct SurveyOutputs {
  SurveyOutputs(VerbCall& call, const std::vector<std::string>& endings, const char* input_key,
                const std::string& table_key)
      : inputs(inputs_of(call, input_key)),
        main(call.settings, endings, inputs, call.rows),
        plot(call.settings, "plot", {".png", ".svg", ".pdf"}, inputs),
        table(call.settings, table_key, {".csv", ".jsonl"}, inputs) {}

  static std::vector<std::string> inputs_of(VerbCall& call, const char* input_key) {
    std::vector<std::string> files = call.inputs;
    for (const char* key : {"sensors", "layers", "terms", "ground", input_key})
      files.push_back(call.settings.text(key));
    return files;
  }

  void publish(const RunOptions& run) {
    for (Output* each : {&main, &plot, &table}) each->publish(run);
  }

  std::vector<std::string> inputs;
  Output main;
  Output plot;
  Output table;
};

/// Passes the solution, and any further words, to a function of the Python helper, and writes what that returns.
void write_by_python(const std::string& function, Survey& survey, const Solution& solution, Output& output,
                     const std::vector<std::string>& more = {}) {
  if (!output.has_file()) return;
  std::vector<std::string> words{function, output.ending().substr(1)};
  words.push_back(json_lines_of([&](RowSink& rows) { print_sensors(survey, rows); }));
  words.push_back(json_lines_of([&](RowSink& rows) { print_locations(solution, rows); }));
  words.push_back(json_lines_of([&](RowSink& rows) { print_arrivals(solution, rows); }));
  words.insert(words.end(), more.begin(), more.end());
  output.write(survey.python.call(words));
}

void tell_of_ground(const Survey& survey, const RunOptions& run) {
  if (survey.region.ground && survey.region.is_ground_assumed)
    notify(run, "the sensors lie on a surface, which is taken as the ground; in a mine, give none as the ground");
}

/// Reads the setting `layers`. Where no ground is known, the model ends at its top or at the highest sensor.
std::vector<Layer> layers_of(pipeline::StepReader& settings, Survey& survey) {
  const Table table = table_setting(settings, "layers");
  if (table.source.empty()) return {};
  std::vector<Layer> layers = read_layers(table, survey.vp_vs);
  double& top = survey.region.bounds.max().z();
  if (!survey.region.ground) top = std::min(top, std::max(layers[0].top_z_m, box_around(survey.points).max().z()));
  return layers;
}

std::unique_ptr<TravelTimes> grid_times_of(pipeline::StepReader& settings, Survey& survey, const RunOptions& run) {
  if (survey.projection.is_set() && settings.text("crs").empty() && settings.all("origin").empty())
    fail(ErrorCode::kBadRequest, "the model is in metres, and the sensors in degrees; give the model's origin or crs");
  SpeedModel model = SpeedModel::read(table_setting(settings, "model"));
  Region& region = survey.region;
  if (model.tops_m.size() > 0) {
    if (!settings.text("ground").empty())
      fail(ErrorCode::kBadRequest, "the top of this model is its ground, so it takes no other");
    region.ground = std::make_shared<Ground>(model.ground().raised_to(survey.points));
    region.is_ground_assumed = false;
  }
  // A box that rises well above the sensors shows that they are not on the ground.
  const double highest_m = box_around(survey.points).max().z();
  if (region.is_ground_assumed && model.box().max().z() > highest_m + 2 * model.grid.spacing_m) region.ground.reset();
  tell_of_ground(survey, run);
  region = model.part_of(region);
  return std::make_unique<GridTimes>(std::move(model), survey.sensors, region.ground.get(), survey.vp_vs,
                                     std::vector<Point>(), run);
}

std::unique_ptr<TravelTimes> times_of(pipeline::StepReader& settings, Survey& survey, const RunOptions& run) {
  if (!settings.text("model").empty()) return grid_times_of(settings, survey, run);
  std::vector<Layer> layers = layers_of(settings, survey);
  if (const std::optional<double> speed = positive_setting(settings, "velocity"))
    layers.push_back({HUGE_VAL, {*speed, *speed / survey.vp_vs}});
  tell_of_ground(survey, run);
  return std::make_unique<LayeredTimes>(layers, survey.points, survey.region);
}

void require_degrees_and_dates(const Survey& survey) {
  if (!survey.projection.is_set())
    fail(ErrorCode::kBadRequest, "QuakeML needs latitudes and longitudes; give the sensors' crs or origin");
  for (const Observations& event : survey.events) {
    if (!event.first_arrival && !event.arrivals.empty())
      fail(ErrorCode::kBadRequest, "QuakeML needs dates, and the event {} has only seconds or lags", event.event);
  }
}

/// Warns of the events whose verdict is below `least`, and returns their number.
std::size_t warn_of_events(const Survey& survey, const std::vector<Location>& locations, Location::Verdict least,
                           std::string_view what, const RunOptions& run) {
  std::vector<std::string> ids;
  const Location* first = nullptr;
  for (std::size_t i = 0; i < locations.size(); ++i) {
    if (locations[i].verdict >= least) continue;
    ids.push_back(survey.events[i].event);
    first = first != nullptr ? first : &locations[i];
  }
  if (first != nullptr) {
    notify(run, "warning: {} of {} events {}: {}; for {}, {}", ids.size(), locations.size(), what, join_some(ids),
           ids[0], first->reason);
  }
  return ids.size();
}

bool fit_one_speed(VerbCall& call, Survey& survey, SurveyOutputs& outputs) {
  constexpr double kMaxError = 0.1;
  UniformSpeed speed = fit_uniform_speed(survey, positive_setting(call.settings, "velocity"), call.run);
  if (speed.reason.empty()) speed.reason = fault_of_speeds(speed.locations);
  if (speed.reason.empty() && 2 * speed.error_m_s > kMaxError * speed.velocity_m_s)
    speed.reason = "the times do not fix it to within a tenth; add sensors, or shots at known places";
  const bool is_supported = speed.reason.empty();
  RowSink& rows = outputs.main.rows();
  const std::vector<std::string> names{"velocity_m_s", "error_m_s", "rms_s", "events", "reason"};
  if (!is_supported) {
    notify(call.run, "warning: there is no one speed: {}", speed.reason);
    if (call.settings.flag("residuals")) return false;
    rows.start(names);
    rows.add(std::array<Cell, 5>{Cell(), Cell(), Cell(), Cell(), speed.reason});
    outputs.main.publish(call.run);
    return false;
  }
  warn_of_events(survey, speed.locations, Location::Verdict::kAmbiguous, "are not explained", call.run);
  LayeredTimes times({Layer()}, survey.points, survey.region);
  times.set_uniform(speed.velocity_m_s, survey.vp_vs);
  const Solution solution{survey, times, speed.locations};
  if (call.settings.flag("residuals")) {
    print_residuals(solution, rows);
  } else {
    rows.start(names);
    rows.add(std::array<Cell, 5>{rounded(speed.velocity_m_s), rounded(speed.error_m_s),
                                 seconds_of(nanoseconds_of(rms_of(speed.locations))),
                                 std::int64_t{std::ranges::count_if(speed.locations, &Location::is_usable)}, Cell()});
  }
  write_by_python("plot_places", survey, solution, outputs.plot);
  outputs.publish(call.run);
  return true;
}

bool fit_speeds_on_grid(VerbCall& call, Survey& survey, const std::vector<Layer>& layers, SurveyOutputs& outputs) {
  pipeline::StepReader& settings = call.settings;
  const StartingModel start = starting_model(survey, *positive_setting(settings, "grid"), layers,
                                             positive_setting(settings, "velocity"), call.run);
  GridSpeed speed;
  if (start.reason.empty()) speed = fit_grid_speed(survey, start, positive_setting(settings, "roughness"), call.run);
  if (const std::string reason = speed.times ? fault_of_speeds(speed.locations) : start.reason; !reason.empty()) {
    notify(call.run, "warning: there is no model: {}", reason);
    return false;
  }
  warn_of_events(survey, speed.locations, Location::Verdict::kAmbiguous, "are not explained", call.run);
  Eigen::Index outliers = 0;
  for (const Location& each : speed.locations) outliers += each.is_usable() ? (each.weights.array() == 0).count() : 0;
  notify(call.run, "at a roughness of {:.3g}, the residuals have an rms of {:.3g} s, without {}", speed.roughness,
         rms_of(speed.locations), counted(outliers, "outlier"));
  const Solution solution{survey, *speed.times, speed.locations};
  settings.flag("residuals") ? print_residuals(solution, outputs.main.rows())
                             : print_model(survey, speed, outputs.main.rows());
  if (outputs.table.has_file()) print_rays(survey, speed, outputs.table.rows());
  if (outputs.plot.has_file()) {
    const Eigen::Array3i& counts = start.model.grid.counts;
    write_by_python("plot_speeds", survey, solution, outputs.plot,
                    {json_lines_of([&](RowSink& rows) { print_model(survey, speed, rows); }),
                     fmt::format("{} {} {}", counts[2], counts[1], counts[0])});
  }
  outputs.publish(call.run);
  return true;
}

}  // namespace

bool locate_sources(VerbCall& call) {
  pipeline::StepReader& settings = call.settings;
  const auto is_given = [&](const char* key) { return !settings.text(key).empty(); };
  if (std::ranges::count_if(std::array{"velocity", "layers", "model"}, is_given) != 1)
    fail(ErrorCode::kBadRequest, "give one of a velocity, layers or a model");
  const bool lists_residuals = settings.flag("residuals");
  SurveyOutputs outputs(call, {".xml", ".quakeml", ".qml"}, "model", "save_terms");
  const bool fits_terms = settings.flag("station_terms") || outputs.table.has_file();
  Survey survey(call.inputs, settings, false, call.run);
  settings.require_all_used();
  const bool writes_quakeml = outputs.main.has_file() && !outputs.main.is(".csv") && !outputs.main.is(".jsonl");
  if (writes_quakeml) require_degrees_and_dates(survey);
  const std::unique_ptr<TravelTimes> times = times_of(settings, survey, call.run);
  const Region& region = survey.region;
  if (region.z_m && (*region.z_m < region.bounds.min().z() || *region.z_m > region.bounds.max().z()))
    fail(ErrorCode::kBadRequest, "z lies outside the model or the bounds");
  const std::vector<Location> locations = fits_terms ? fit_station_terms(survey, *times, call.run)
                                                     : locate_all(survey.events, survey.medium(*times), call.run);
  const std::size_t lost = warn_of_events(survey, locations, Location::Verdict::kFound, "have no place", call.run);
  const Solution solution{survey, *times, locations};
  lists_residuals ? print_residuals(solution, outputs.main.rows()) : print_locations(solution, outputs.main.rows());
  if (writes_quakeml) write_by_python("quakeml", survey, solution, outputs.main);
  if (outputs.table.has_file()) print_terms(survey, outputs.table.rows());
  write_by_python("plot_places", survey, solution, outputs.plot);
  outputs.publish(call.run);
  return lost == 0;
}

bool fit_velocity(VerbCall& call) {
  pipeline::StepReader& settings = call.settings;
  const bool has_grid = positive_setting(settings, "grid").has_value();
  for (const char* key : {"roughness", "layers", "rays"}) {
    if (!settings.text(key).empty() && !has_grid) fail(ErrorCode::kBadRequest, "{} needs a grid", key);
  }
  // These are read again where they are used, and are checked here before the work begins.
  std::ignore = std::tuple(positive_setting(settings, "velocity"), positive_setting(settings, "roughness"),
                           settings.flag("residuals"));
  SurveyOutputs outputs(call, {}, "shots", "rays");
  Survey survey(call.inputs, settings, true, call.run);
  const std::vector<Layer> layers = layers_of(settings, survey);
  settings.require_all_used();
  if (survey.events.empty()) fail(ErrorCode::kBadRequest, "there are no events");
  tell_of_ground(survey, call.run);
  return has_grid ? fit_speeds_on_grid(call, survey, layers, outputs) : fit_one_speed(call, survey, outputs);
}

}  // namespace skimdex::seismic
