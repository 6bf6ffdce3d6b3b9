// Python's functions of collections, such as `min` and `combinations`, and the two that make objects.
#pragma once

#include "expr/bind/collections.h"

namespace skimdex::expr {

struct PythonCall {
  Graph& graph;
  std::string name;
  std::vector<Bound> args;
  /// The keyword arguments but `key`. A function removes those that it takes, and any that are left are an error.
  std::map<std::string, Bound> keywords;
  /// Binds the body of `key=` for an element. It is empty if there is no key, or once the function has taken it.
  std::function<Bound(const Bound& element)> key;
  /// Whether the call stands inside a loop.
  bool is_in_loop = false;
};

struct PythonFunction {
  std::string_view name;
  std::size_t least_args = 1;
  std::size_t most_args = 1;
  Bound (*call)(PythonCall& call) = nullptr;
  /// How to call it, for errors.
  std::string_view example;
};

std::span<const PythonFunction> python_functions();

}  // namespace skimdex::expr
