// Labels in expressions. A label has one value in a file, so it is settled before any event is looked at.
#pragma once

#include <span>

#include "expr/expr.h"
#include "skimdex/cut.h"

namespace skimdex {

inline constexpr const char* kKindLabel = "kind";
inline constexpr const char* kVersionLabel = "version";
inline constexpr const char* kSampleLabel = "sample";
inline constexpr const char* kSimulatedLabel = "simulated";

struct LabelInfo {
  std::string name;
  Kind kind = Kind::kText;
  /// As in Expr.
  double magnitude = 1;
};

/// Finds the type of each label from all its values.
class LabelTypes {
 public:
  /// An empty value only makes the name known.
  void add(const Labels& labels);
  [[nodiscard]] std::vector<LabelInfo> all() const;

 private:
  std::map<std::string, std::optional<LabelInfo>> found_;
};

/// Empty if there is none.
std::string label_value(const Labels& labels, const std::string& name);

/// `labels` with `changes` applied.
Labels changed(Labels labels, const Labels& changes);

/// Exactly the labels `names`, with empty values for those that `labels` lacks.
Labels only(const Labels& labels, std::span<const std::string> names);

/// The sample, kind and version. An id is expected once among the files that share them.
Labels sample_of(const Labels& labels);

/// Puts the values in place of Op::kLabel, and works out what depends on nothing else.
void apply_labels(Expr& expr, const Labels& labels);

/// False if the labels alone show that no event of a file passes `cut`.
bool may_pass(const Expr& cut, const Labels& labels);

}  // namespace skimdex
