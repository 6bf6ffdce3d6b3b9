#pragma once

#include "seismic/region.h"
#include "seismic/table.h"
#include "seismic/travel_times.h"

namespace skimdex::seismic {

struct Layer {
  double top_z_m = HUGE_VAL;
  /// The speeds of P and S.
  std::array<double, 2> speeds_m_s{};
};

/// Reads level layers, from the highest down. S is slower than P by `vp_vs` unless the table gives its speed.
std::vector<Layer> read_layers(const Table& table, double vp_vs);

/// Gives exact times in level layers: the earliest of the direct wave and the head waves. The first layer reaches up
/// without end, and the last down. Where the straight line would cross a valley, the ray goes round below it.
class LayeredTimes final : public TravelTimes {
 public:
  LayeredTimes(const std::vector<Layer>& layers, std::vector<Point> sensors, const Region& region);

  /// Changes to one layer with these speeds.
  void set_uniform(double velocity_m_s, double vp_vs) {
    set_layers({{HUGE_VAL, {velocity_m_s, velocity_m_s / vp_vs}}});
  }
  double time_s(std::size_t sensor, Phase phase, const Point& source, Point& gradient) const override;

 private:
  /// A travel time, and its derivatives with respect to the source's distance and height.
  struct Ray {
    double time_s = 0;
    double by_distance = 0;
    double by_height = 0;
  };

  /// What a ray at the critical angle of one refractor gathers in a layer: for each metre of height, and in all the
  /// layers between it and the refractor. It is infinite where no such ray can pass.
  struct Leg {
    double delay_s_m = HUGE_VAL;
    double tangent = HUGE_VAL;
    double delay_s = HUGE_VAL;
    double offset_m = HUGE_VAL;
  };

  /// The way from a source to a sensor below the ground.
  struct Detour {
    /// The length of the shortest way over that of the straight line, and the direction in which it leaves the source.
    double stretch = 1;
    Point direction = Point::Zero();
    double lowest_ground_m = HUGE_VAL;
  };

  void set_layers(const std::vector<Layer>& layers);
  [[nodiscard]] int layer_at(double z) const;
  [[nodiscard]] Ray direct_ray(Phase phase, double distance_m, double source_z, double sensor_z) const;
  void try_head_waves(Phase phase, double distance_m, double source_z, double sensor_z, double highest_z,
                      Ray& ray) const;
  [[nodiscard]] Detour detour_of(const Point& source, const Point& sensor) const;

  std::vector<Point> sensors_;
  /// Layer i lies between `edges_[i]` above and `edges_[i + 1]` below.
  std::vector<double> edges_;
  /// Both are indexed by the phase. The legs are then indexed by refractor and layer.
  std::array<std::vector<double>, 2> speeds_;
  std::array<std::vector<Leg>, 2> legs_;
  /// The ground on a grid, which is quick to look up. There are no heights if it is flat or absent.
  Grid map_;
  Eigen::VectorXd heights_;
  double lowest_ground_m_ = HUGE_VAL;
};

}  // namespace skimdex::seismic
