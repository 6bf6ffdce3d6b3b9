// Computed columns as fields of an RNTuple. Lists that share a counter are members of one anonymous collection, and are
// projected to their names, as ROOT's importer of TTrees does it. Any other list is a std::vector.
#pragma once

#include <ROOT/RNTupleModel.hxx>

#include "rootio/skim/column_feed.h"
#include "rootio/skim/page_writer.h"

namespace skimdex::rootio {

void add_computed_fields(const std::vector<ColumnForm>& forms, ROOT::RNTupleModel& model);

/// Appends slices of computed columns to the streams of their fields.
class ComputedFields {
 public:
  /// Both arguments must outlive this object. The writer's model must have been given the fields.
  ComputedFields(const std::vector<ColumnForm>& forms, PageWriter& writer);

  void append(std::size_t column, const ColumnSlice& slice);

 private:
  const std::vector<ColumnForm>& forms_;
  PageWriter& writer_;
  /// For each column, the streams of its own levels and then that of its values. A shared level is left out.
  std::vector<std::vector<std::uint32_t>> streams_;
};

}  // namespace skimdex::rootio
