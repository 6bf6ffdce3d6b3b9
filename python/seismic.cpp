// skimdex._seismic: a module of its own, since it links FFTW.
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>

#include "calling.h"
#include "seismic/verbs.h"
#include "tasks/parallel.h"

namespace skimdex::python {
namespace {

using Samples = nb::ndarray<nb::ro, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using GivenTrace = std::tuple<std::string, records::Nanoseconds, double, Samples>;

/// Appends the samples to `out` as doubles. The Python package has converted any other type to one of `Types`.
template <typename... Types>
void widen(const Samples& samples, Buffer<double>& out) {
  const auto copy = [&](const auto* first) { std::copy_n(first, samples.size(), out.extend(samples.size())); };
  ((samples.dtype() == nb::dtype<Types>() ? copy(static_cast<const Types*>(samples.data())) : void()), ...);
}

class GatheredRows final : public seismic::RowSink {
 public:
  void start(const Names& names) override {
    names_ = names;
    columns_.resize(names.size());
  }

  void add(std::span<const Cell> row) override {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const auto* word = std::get_if<std::string_view>(&row[i]);
      if (word == nullptr) {
        columns_[i].push_back(row[i]);
        continue;
      }
      auto found = texts_.find(*word);
      if (found == texts_.end()) found = texts_.emplace(*word).first;
      columns_[i].emplace_back(std::string_view(*found));
    }
  }

  [[nodiscard]] nb::dict columns() const {
    const auto object_of = []<typename Held>(const Held& held) -> nb::object {
      if constexpr (std::is_same_v<Held, std::string_view>) return text(held);
      if constexpr (std::is_arithmetic_v<Held>) return nb::cast(held);
      return nb::none();
    };
    nb::dict all;
    for (std::size_t i = 0; i < names_.size(); ++i)
      all[text(names_[i])] = list_of(columns_[i], [&](const Cell& cell) { return std::visit(object_of, cell); });
    return all;
  }

 private:
  Names names_;
  std::vector<std::vector<Cell>> columns_;
  std::set<std::string, std::less<>> texts_;
};

nb::dict run_seismic_verb(const std::string& verb, const Names& inputs, const std::vector<GivenTrace>& given,
                          const StepSettings& settings, nb::handle how) {
  GatheredRows rows;
  run_in_thread(how, [&](const RunOptions& run) {
    std::vector<seismic::Trace> traces(given.size());
    tasks::parallel_for_each(given.size(), run, [&](std::size_t i) {
      const auto& [sensor, start, rate_hz, samples] = given[i];
      traces[i] = {sensor, start, rate_hz};
      widen<double, float, std::int32_t, std::int16_t>(samples, traces[i].samples);
    });
    return seismic::run_verb(verb, {inputs, std::move(traces), pipeline::StepReader(settings, ""), rows, run});
  });
  return rows.columns();
}

}  // namespace
}  // namespace skimdex::python

NB_MODULE(_seismic, module) {
  nanobind::register_exception_translator(skimdex::python::raise_in_python);
  module.def("run", skimdex::python::run_seismic_verb);
}
