// Generates events like those of an electron-positron collider: a few tracks and showers, and summary tags.
#include <algorithm>
#include <array>

#include "rootio/sample/sample_file.h"

namespace skimdex::rootio {
namespace {

constexpr std::int32_t kMinHits = 162;
constexpr std::int32_t kMaxHits = 362;

/// Generates the tracks, the showers and the 16 tags.
class Reconstruction {
 public:
  Reconstruction(Table& table, std::int32_t run)
      : run_(table.scalar<std::int32_t>("run", "run number")),
        event_(table.scalar<std::int32_t>("event", "event number within the run")),
        charged_(table.scalar<std::int32_t>("nCharged", "charged tracks")),
        neutral_(table.scalar<std::int32_t>("nNeutral", "neutral showers")),
        tracks_(table.scalar<std::int32_t>("nTracks", "charged tracks and neutral showers")),
        good_photons_(table.scalar<std::int32_t>("nGoodPhoton", "showers above 0.1 GeV")),
        good_charged_(table.scalar<std::int32_t>("nGoodCharged", "tracks within 10 cm of the vertex")),
        total_charge_(table.scalar<std::int32_t>("totalCharge", "sum of the tracks' charges")),
        species_{&table.scalar<std::int32_t>("nPion", "tracks identified as pions"),
                 &table.scalar<std::int32_t>("nKaon", "tracks identified as kaons"),
                 &table.scalar<std::int32_t>("nProton", "tracks identified as protons"),
                 &table.scalar<std::int32_t>("nElectron", "tracks identified as electrons"),
                 &table.scalar<std::int32_t>("nMuon", "tracks identified as muons")},
        hits_(table.scalar<std::int32_t>("nHits", "hits in each detector")),
        visible_energy_(table.scalar<float>("visibleEnergy", "sum of momenta and shower energies, GeV")),
        vertex_z_(table.scalar<float>("vertexZ", "position of the vertex along the beam, cm")),
        p_(track<float>(table, "p", "momentum, GeV")),
        cos_theta_(track<float>(table, "cosTheta", "cosine of the polar angle")),
        phi_(track<float>(table, "phi", "azimuth")),
        z_(track<float>(table, "z", "closest approach along the beam, cm")),
        chi2_(track<float>(table, "chi2", "quality of the fit")),
        charge_(track<std::int32_t>(table, "charge", "charge")),
        pid_(track<std::int32_t>(table, "pid", "0 pion, 1 kaon, 2 proton, 3 electron, 4 muon")),
        shower_energy_(shower(table, "energy", "energy, GeV")),
        shower_cos_theta_(shower(table, "cosTheta", "cosine of the polar angle")),
        shower_phi_(shower(table, "phi", "azimuth")),
        shower_time_(shower(table, "time", "time after the collision, ns")) {
    run_ = run;
  }

  void generate(std::uint64_t entry, Random& random) {
    event_ = static_cast<std::int32_t>(entry + 1);
    charged_ = charged_count_(random);
    neutral_ = neutral_count_(random);
    tracks_ = charged_ + neutral_;
    hits_ = kMinHits + static_cast<std::int32_t>(random.bits() % (kMaxHits - kMinHits + 1));
    vertex_z_ = static_cast<float>(random.gaussian(0.8));
    visible_energy_ = 0;
    generate_tracks(random);
    generate_showers(random);
  }

  [[nodiscard]] const std::int32_t& hit_count() const { return hits_; }

 private:
  template <typename T>
  T* track(Table& table, const std::string& name, const char* title) {
    return table.array<T>("Track_" + name, title, charged_, charged_count_.max_value());
  }
  float* shower(Table& table, const std::string& name, const char* title) {
    return table.array<float>("Shower_" + name, title, neutral_, neutral_count_.max_value());
  }

  void generate_tracks(Random& random) {
    constexpr std::array kSpeciesBounds{0.72, 0.86, 0.91, 0.96};
    good_charged_ = total_charge_ = 0;
    for (std::int32_t* count : species_) *count = 0;
    for (std::int32_t index = 0; index < charged_; ++index) {
      p_[index] = static_cast<float>(0.05 + random.exponential(0.4));
      cos_theta_[index] = static_cast<float>(random.uniform(-0.93, 0.93));
      phi_[index] = static_cast<float>(random.azimuth());
      z_[index] = static_cast<float>(vertex_z_ + random.gaussian(6));
      chi2_[index] = static_cast<float>(random.exponential(30));
      charge_[index] = random.chance(0.5) ? 1 : -1;
      pid_[index] = std::ranges::lower_bound(kSpeciesBounds, random.uniform()) - kSpeciesBounds.begin();
      ++*species_[pid_[index]];
      good_charged_ += std::abs(z_[index] - vertex_z_) < 10 ? 1 : 0;
      total_charge_ += charge_[index];
      visible_energy_ += p_[index];
    }
  }

  void generate_showers(Random& random) {
    good_photons_ = 0;
    for (std::int32_t index = 0; index < neutral_; ++index) {
      shower_energy_[index] = static_cast<float>(random.exponential(0.15));
      shower_cos_theta_[index] = static_cast<float>(random.uniform(-0.93, 0.93));
      shower_phi_[index] = static_cast<float>(random.azimuth());
      shower_time_[index] = static_cast<float>(50 * (random.bits() % 15));
      good_photons_ += shower_energy_[index] > 0.1F ? 1 : 0;
      visible_energy_ += shower_energy_[index];
    }
  }

  Poisson charged_count_{4};
  Poisson neutral_count_{6};
  std::int32_t &run_, &event_, &charged_, &neutral_, &tracks_, &good_photons_, &good_charged_, &total_charge_;
  std::array<std::int32_t*, 5> species_;
  std::int32_t& hits_;
  float &visible_energy_, &vertex_z_;
  float *p_, *cos_theta_, *phi_, *z_, *chi2_;
  std::int32_t *charge_, *pid_;
  float *shower_energy_, *shower_cos_theta_, *shower_phi_, *shower_time_;
};

/// Generates the detector's hits, which bring an event to 17 kB.
class Hits {
 public:
  Hits(Table& table, const std::int32_t& count) : count_(count) {
    for (const std::string detector : {"Drift", "Flight", "Crystal", "MuonStrip"}) {
      channels_.push_back(table.array<std::uint32_t>(detector + "_channel", "channel, ascending", count, kMaxHits));
      counts_.push_back(table.array<std::uint32_t>(detector + "_adc", "charge, ADC counts", count, kMaxHits));
      for (const char* quantity : {"_time", "_residual"}) {
        reals_.push_back(table.array<float>(detector + quantity, "calibrated measurement", count, kMaxHits));
      }
    }
  }

  void generate(Random& random) {
    for (std::uint32_t* channels : channels_) {
      std::generate_n(channels, count_, [&, channel = 0U]() mutable { return channel += 1 + random.bits() % 50; });
    }
    for (std::uint32_t* counts : counts_) std::generate_n(counts, count_, [&] { return 200 + random.bits() % 1024; });
    for (float* reals : reals_) std::generate_n(reals, count_, [&] { return static_cast<float>(random.gaussian(40)); });
  }

 private:
  const std::int32_t& count_;
  std::vector<std::uint32_t*> channels_;
  std::vector<std::uint32_t*> counts_;
  std::vector<float*> reals_;
};

}  // namespace

void write_dst(SampleFile& file) {
  Table events("Events");
  Reconstruction reconstruction(events, static_cast<std::int32_t>(file.task.file_number + 1));
  std::optional<Hits> hits;
  if (file.task.kind == tasks::SampleKind::kHeavy) hits.emplace(events, reconstruction.hit_count());
  file.write(events, file.task.events, [&](std::uint64_t entry) {
    reconstruction.generate(entry, file.random);
    if (hits) hits->generate(file.random);
  });
}

}  // namespace skimdex::rootio
