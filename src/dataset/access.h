// Gives the other parts of skimdex access to the OpenDataset inside a public Dataset.
#pragma once

#include "execute/open_dataset.h"
#include "skimdex/dataset.h"

namespace skimdex {

struct Dataset::State : execute::OpenDataset {
  static const execute::OpenDataset& of(const Dataset& dataset) { return *dataset.state_; }
  static Dataset wrap(execute::OpenDataset dataset) {
    return Dataset(std::make_shared<const State>(std::move(dataset)));
  }
};

}  // namespace skimdex

namespace skimdex::dataset {

/// The result lasts as long as any copy of `dataset`, and cannot be changed.
inline const execute::OpenDataset& opened(const Dataset& dataset) { return Dataset::State::of(dataset); }
inline Dataset as_dataset(execute::OpenDataset dataset) { return Dataset::State::wrap(std::move(dataset)); }

}  // namespace skimdex::dataset
