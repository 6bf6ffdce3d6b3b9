// What a part of an expression stands for while it is bound: a number or an array, an object, a tuple or a collection.
#pragma once

#include <memory>

#include "expr/bind/graph.h"

namespace skimdex::expr {

class Object;
struct Tuple;
struct Collection;

/// At most one of the three pointers is set. Inside of them, every Expr is shared in the Graph.
struct Bound {
  /// The number, text or array. Beside a pointer, it is what an operation on numbers takes the name for: the constant
  /// `pi` although there are branches `pi_*`, or a branch of which only the length can be read.
  std::optional<Expr> plain;
  /// If `plain` is an array of arrays that is held flat, the lengths of the rows at each level, outermost first. Each
  /// is an array, or a literal where all rows are as long.
  std::vector<Expr> rows;
  std::shared_ptr<Object> object;
  std::shared_ptr<const Tuple> tuple;
  std::shared_ptr<const Collection> collection;

  [[nodiscard]] bool is_plain() const { return !object && !tuple && !collection; }
  [[nodiscard]] bool is_scalar() const { return is_plain() && !plain->is_array; }
  [[nodiscard]] bool is_none() const { return is_scalar() && plain->op == Op::kEmpty && plain->text.empty(); }
};

/// These members of an object cannot be typed. The first is a number that only the same stored object has. The second
/// is true, or missing for an object that was not found.
inline constexpr const char* kIdentityMember = "@identity";
inline constexpr const char* kPresenceMember = "@presence";

/// Members are worked out when they are first asked for, since a stored object may have hundreds.
class Object {
 public:
  using Find = std::function<std::optional<Bound>(const std::string& name)>;
  using List = std::function<std::vector<std::string>()>;

  /// `list` gives the names for a hint. If `unreadable` is not empty, it is the error for using the object as a number.
  Object(Find find, List list, std::string unreadable = {})
      : find_(std::move(find)), list_(std::move(list)), unreadable_(std::move(unreadable)) {}

  std::optional<Bound> member(const std::string& name);
  [[nodiscard]] std::vector<std::string> names() const { return list_(); }
  [[nodiscard]] const std::string& unreadable() const { return unreadable_; }

 private:
  Find find_;
  List list_;
  std::string unreadable_;
  std::map<std::string, std::optional<Bound>> known_;
};

struct Tuple {
  std::vector<Bound> items;
  /// As kPresenceMember.
  Expr presence = make_flag(true);
  /// Whether it was written in square brackets.
  bool is_list = false;
};

/// One `for` of a comprehension, with the `if`s after it.
struct Clause {
  /// The last of the loop's variables. There are several in a loop over combinations.
  Variable last;
  Expr count;
  std::optional<Expr> filter;
};

/// A collection is the recipe for its elements, so a loop over it needs no list of them. The variables of its clauses
/// appear nowhere else: whatever loops over it takes a copy with new ones.
struct Collection {
  std::vector<Clause> clauses;
  Bound element;
  /// Whether it was written as a comprehension.
  bool is_list = false;
};

inline Bound bound_of(Tuple tuple) { return {.tuple = std::make_shared<const Tuple>(std::move(tuple))}; }
inline Bound bound_of(Collection collection) {
  return {.collection = std::make_shared<const Collection>(std::move(collection))};
}
inline Bound bound_of(Object object) { return {.object = std::make_shared<Object>(std::move(object))}; }

/// Returns `value` with its number or array shared, as it must be before it is copied or put inside another.
Bound shared(Graph& graph, Bound value);

/// Returns `value` with `change` applied to each of its numbers and arrays, at any depth.
Bound mapped(Graph& graph, const Bound& value, const std::function<Expr(const Expr&)>& change);

/// Returns what has the shape of all `values`, and in which each number is `merge` of their numbers at that place. An
/// object has the members that all have. Throws if their shapes differ.
Bound merged(Graph& graph, const std::vector<Bound>& values, const std::function<Expr(std::vector<Expr>)>& merge);

/// Returns `condition ? a : b`, for a scalar condition.
Bound chosen(Graph& graph, const Expr& condition, const Bound& a, const Bound& b);

/// Returns a flag that says whether `value` is not missing.
Expr is_present(Graph& graph, const Bound& value);

/// Returns "a number", "an object", and so on.
std::string_view describe(const Bound& value);

}  // namespace skimdex::expr
