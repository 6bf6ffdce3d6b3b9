#pragma once

#include "base/iso_time.h"
#include "expr/expr.h"

namespace skimdex::expr {

/// Gives `node`, whose arguments are typed already, its kind, shape and bounds, and folds it if it is constant.
/// Throws ErrorCode::kBadRequest, with a caret into `source`, for operands of the wrong kind.
Expr typed(Expr node, std::string_view source);

/// Turns a kCall, whose arguments are typed already, into the typed operation that it names.
Expr typed_call(Expr call, std::string_view source);

struct Signature {
  /// A method's name starts with a dot, and its arity counts the receiver.
  std::string_view name;
  std::size_t arity = 0;
};
/// These two tell of the functions that typed_call() knows, by their canonical names.
std::vector<Signature> plain_functions();
bool is_plain_function(std::string_view name, std::size_t arity);

/// Returns the time that a text literal spells, such as "2026-03-04" or "2026-03-04T08:00+01:00".
std::optional<ClockTime> date_literal(const Expr& expr);

/// Returns whether `expr` is an array, or depends on an absent or empty field that could make it one.
bool may_be_array(const Expr& expr);

/// Throws unless `expr` is a flag or a number.
void require_number(const Expr& expr, std::string_view source);

/// Throws if `expr` is a collection of objects.
void require_readable(const Expr& expr, std::string_view source);

}  // namespace skimdex::expr
