// Ways to build collections, to take elements out of them, and to reduce them.
#pragma once

#include "expr/bind/bound.h"

namespace skimdex::expr {

/// Returns an array, a tuple or a collection as a collection. Throws for anything else.
Collection as_collection(Graph& graph, const Bound& value);
/// Returns a number, a text or a flat array. Throws if `value` is an object, or holds objects.
Expr as_plain(Graph& graph, Bound value);
/// Returns how many levels of arrays or collections `value` has.
std::size_t depth_of(const Bound& value);

/// Returns the collection of `element(position)` for each position up to `count`.
Collection counting(Graph& graph, const Expr& count, const std::function<Bound(const Expr& position)>& element);
/// Returns the row at `position` of an array of arrays whose lengths are `rows`, as in Bound::rows. `element` gets
/// positions in the flat array.
Bound nested_row(Graph& graph, std::span<const Expr> rows, const Expr& position,
                 const std::function<Bound(const Expr&)>& element);

/// Returns a copy with new variables, for a loop whose body will use them. A loop inside another should list a filtered
/// collection first, so that it does not pass over the dropped elements each time.
Collection for_looping(Graph& graph, const Collection& collection, bool is_inner_loop);
/// Throws if the clauses become too many.
void append_clauses(Graph& graph, std::vector<Clause>& clauses, const std::vector<Clause>& more);
/// Adds an `if` to the last clause. It must be shared.
void add_filter(Graph& graph, Clause& clause, const Expr& test);
/// Returns the same elements, with one clause that has one variable and no filter.
Collection indexed(Graph& graph, const Collection& collection);

/// Returns the element at `position`, which is missing if that is out of range.
Bound picked(Graph& graph, const Collection& collection, const Expr& position, bool is_in_range = false);
/// Returns the elements at the array of `positions`.
Collection taken(Graph& graph, const Collection& collection, const Expr& positions, bool are_in_range);
Collection sliced(Graph& graph, const Collection& collection, const std::optional<Expr>& start,
                  const std::optional<Expr>& stop, Wide step);

/// A part of `[a, *B]`: one element, or with a star all elements of a collection.
struct ListPart {
  Bound value;
  bool has_star = false;
};
Collection concatenated(Graph& graph, const std::vector<ListPart>& parts);
/// These give tuples, as Python's functions do.
Collection zipped(Graph& graph, const std::vector<Collection>& collections);
Collection combinations(Graph& graph, const Collection& collection, int size);
Collection product(Graph& graph, const std::vector<Collection>& collections);
Collection permutations(Graph& graph, const Collection& collection, int size);
/// `keys` belong to the element of `collection`, and the first decides first.
Collection sorted(Graph& graph, const Collection& collection, const std::vector<Expr>& keys, bool descends);

/// Reduces the values that `value` has in the loops of `clauses`. With Op::kCollect it lists them.
Expr reduced(Graph& graph, Op reduction, std::span<const Clause> clauses, Expr value);
/// Returns the element with the least or the greatest `key`, which belongs to the element of `collection`.
Bound best(Graph& graph, const Collection& collection, const Expr& key, bool wants_greatest);
/// Returns the number of elements that are not missing.
Expr length(Graph& graph, const Collection& collection);

}  // namespace skimdex::expr
