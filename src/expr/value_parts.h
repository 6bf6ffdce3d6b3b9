// An output holds only numbers, texts and lists of them. So it takes objects and tuples apart, into a *part* for each
// member or item.
#pragma once

#include "expr/catalog.h"
#include "expr/expr.h"

namespace skimdex::expr {

/// Names one part of what an expression stands for.
struct PartRequest {
  std::string source;
  /// The members, or the positions in tuples, that lead to the part. Collections on the way need no name.
  std::vector<std::string> members;
  /// Asks for the number of elements, in place of the elements.
  bool counts = false;
  /// If not empty, the values are positions in the stored collection of this name. The part has the positions of the
  /// same objects in the definition of this name, or -1 where that has dropped them.
  std::string links_to;

  SKIMDEX_FIELDS(source, members, counts, links_to)
};

struct ValueParts {
  /// The PartRequest::members of each part. A number, a text or an array has one part, with none.
  std::vector<std::vector<std::string>> paths;
  /// Whether the value is a collection or an array.
  bool has_length = false;
};

/// A four-vector has the parts pt, eta, phi and mass. Throws if `source` is wrong, but not for unreadable members.
ValueParts parts_of_value(std::string_view source, const Catalog& catalog);

struct CompiledPart {
  /// The values. In lists of any depth, they are one flat array.
  Expr values;
  /// The lengths of the lists at each depth: one number an event, and then flat arrays. There are none if the part is
  /// a scalar, or a plain array.
  std::vector<Expr> lengths;
};

CompiledPart compile_part(const PartRequest& request, const Catalog& catalog);

}  // namespace skimdex::expr
