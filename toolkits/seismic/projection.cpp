#include "seismic/projection.h"

#include <cstring>

#include "base/report.h"
#include "base/text.h"
#include "seismic/robust.h"

namespace skimdex::seismic {

Projection::Projection(pipeline::StepReader& settings, PythonHelper& python)
    : python_(python), crs_(settings.text("crs")) {
  const std::vector<std::string> origin = settings.list("origin");
  if (origin.empty()) return;
  if (is_set()) fail(ErrorCode::kBadRequest, "give either a crs or an origin");
  const double latitude = real_in(origin.front()).value_or(NAN);
  const double longitude = real_in(origin.back()).value_or(NAN);
  if (origin.size() != 2 || !(std::abs(latitude) <= 90 && std::abs(longitude) <= 360))
    fail(ErrorCode::kBadRequest, "origin takes a latitude and a longitude in degrees, such as 37.29,-121.67");
  set_origin(latitude, longitude);
}

void Projection::set_origin(double latitude, double longitude) {
  crs_ = fmt::format("+proj=aeqd +datum=WGS84 +units=m +lat_0={} +lon_0={}", latitude, longitude);
}

void Projection::centre_on(const std::vector<Position>& places, const RunOptions& run) {
  if (is_set()) return;
  const auto middle = [&](double Position::* coordinate) {
    std::vector<double> values;
    for (const Position& place : places) {
      if (!std::isnan(place.z)) values.push_back(place.*coordinate);
    }
    return std::round(median_of(values) * 100) / 100;
  };
  const double latitude = middle(&Position::y);
  const double longitude = middle(&Position::x);
  set_origin(latitude, longitude);
  notify(run, "x and y are metres east and north of the origin {},{}", latitude, longitude);
}

void Projection::to_metres(std::vector<Position>& places) const {
  if (!is_set())
    fail(ErrorCode::kBadRequest, "the sensors are in metres, and another table is in degrees; give a crs or an origin");
  convert("to_metres", places);
}

void Projection::to_degrees(std::vector<Position>& places) const { convert("to_degrees", places); }

void Projection::convert(const std::string& function, std::vector<Position>& places) const {
  if (places.empty()) return;
  const std::size_t size = places.size() * sizeof(Position);
  const std::string reply = python_.call({function, crs_, {reinterpret_cast<const char*>(places.data()), size}});
  std::memcpy(places.data(), reply.data(), std::min(size, reply.size()));
}

}  // namespace skimdex::seismic
