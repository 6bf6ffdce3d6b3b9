// The parts of skimdex._core.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "calling.h"
#include "skimdex/dataset.h"

namespace skimdex::python {

/// Returns the cut that a Python `Cut` describes.
Cut cut_in(nb::handle record);

/// Adds the class `Batches`, and the method of a dataset that makes one.
void add_batches(nb::module_& core, nb::class_<Dataset>& type);
/// Adds the verbs that read a dataset's events.
void add_verbs(nb::class_<Dataset>& type);
void add_packs(nb::module_& core);

}  // namespace skimdex::python
