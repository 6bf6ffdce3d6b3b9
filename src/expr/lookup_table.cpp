#include "expr/lookup_table.h"

#include <cmath>

#include "base/text.h"
#include "expr/binder.h"

namespace skimdex::expr {
namespace {

/// Comparing with every edge runs on vectors, and up to here beats a search.
constexpr std::size_t kMaxEdgesToCompare = 32;

/// Multiplies each of `bins` by the bins of one more axis, and adds the bin of its coordinate.
void add_axis(std::span<const double> inner_edges, const Reals& coordinates, Positions& bins) {
  const std::size_t count = bins.size();
  std::uint32_t* __restrict out = bins.data();
  const double* __restrict in = coordinates.data();
  for (std::size_t i = 0; i < count; ++i) out[i] *= inner_edges.size() + 1;
  if (inner_edges.size() > kMaxEdgesToCompare) {
    for (std::size_t i = 0; i < count; ++i)
      out[i] += std::ranges::upper_bound(inner_edges, in[i]) - inner_edges.begin();
    return;
  }
  for (const double edge : inner_edges) {
    for (std::size_t i = 0; i < count; ++i) out[i] += in[i] >= edge ? 1 : 0;
  }
}

}  // namespace

void LookupTable::check() const {
  require_plain_name(name, "table");
  if (is_function(name)) fail(ErrorCode::kBadRequest, "{} is a function already; give the table another name", name);
  if (edges.empty() || edges.size() > kMaxAxes)
    fail(ErrorCode::kBadRequest, "the table {} must have one to three axes", name);
  std::size_t bins = 1;
  for (const std::vector<double>& axis : edges) {
    if (axis.size() < 2 || std::ranges::adjacent_find(axis, std::not_fn(std::less())) != axis.end())
      fail(ErrorCode::kBadRequest, "each axis of the table {} needs two edges or more, which ascend", name);
    bins *= axis.size() - 1;
    if (bins > kMaxBins) fail(ErrorCode::kBadRequest, "the table {} has over {} bins", name, kMaxBins);
  }
  if (values.size() != bins)
    fail(ErrorCode::kBadRequest, "the table {} has {} but {}", name, counted(bins, "bin"),
         counted(values.size(), "value"));
  if (!errors.empty() && errors.size() != bins)
    fail(ErrorCode::kBadRequest, "the table {} has {} but {}", name, counted(bins, "bin"),
         counted(errors.size(), "error"));
}

std::string LookupTable::packed(bool gives_errors) const {
  // Each axis has the number of its inner edges, and then those. The contents follow.
  Reals all;
  for (const std::vector<double>& axis : edges) {
    all.push_back(static_cast<double>(axis.size() - 2));
    all.append(std::span(axis).subspan(1, axis.size() - 2));
  }
  all.append(std::span(gives_errors ? errors : values));
  return std::string(bytes_of(all));
}

Value look_up(const Expr& node, std::vector<Value> coordinates) {
  // A table has at least 16 bytes, so its string lies on the heap, and is aligned.
  std::span rest(reinterpret_cast<const double*>(node.text.data()), node.text.size() / sizeof(double));
  Positions bins(coordinates[0].size(), 0);
  for (Value& coordinate : coordinates) {
    const auto inner_edges = static_cast<std::size_t>(rest[0]);
    add_axis(rest.subspan(1, inner_edges), to_reals(coordinate), bins);
    rest = rest.subspan(1 + inner_edges);
  }
  Value result = std::move(coordinates[0]);
  Reals& found = to_reals(result);
  for (std::size_t i = 0; i < bins.size(); ++i) found[i] = std::isnan(found[i]) ? found[i] : rest[bins[i]];
  for (Value& coordinate : std::span(coordinates).subspan(1)) {
    std::transform(found.begin(), found.end(), to_reals(coordinate).begin(), found.begin(),
                   [](double content, double x) { return std::isnan(x) ? x : content; });
    inherit_states(result, coordinate);
  }
  return result;
}

}  // namespace skimdex::expr
