// Labels in expressions. A label has one value for a whole file, so it is resolved before any event is read.
#pragma once

#include <span>

#include "expr/expr.h"
#include "skimdex/cut.h"

namespace skimdex::expr {

inline constexpr const char* kKindLabel = "kind";
inline constexpr const char* kVersionLabel = "version";
inline constexpr const char* kSampleLabel = "sample";
inline constexpr const char* kSimulatedLabel = "simulated";
inline constexpr const char* kRecoveredLabel = "recovered";

struct LabelInfo {
  std::string name;
  Kind kind = Kind::kText;
  /// A bound on an integer label's absolute value.
  double magnitude = 1;
};

/// Infers the type of each label from all its values.
class LabelTypes {
 public:
  /// Records the labels of one file. An empty value declares the name, but says nothing of its type.
  void add(const Labels& labels);
  [[nodiscard]] std::vector<LabelInfo> all() const;

 private:
  std::map<std::string, std::optional<LabelInfo>> found_;
};

/// Returns the value of the label `name`, or an empty string if there is none.
std::string label_value(const Labels& labels, const std::string& name);

/// Returns `labels` with `changes` applied. An empty value removes a label.
Labels with_changes(Labels labels, const Labels& changes);

/// Returns exactly the labels `names`, with empty values for those that `labels` lacks.
Labels select_labels(const Labels& labels, std::span<const std::string> names);

/// Returns whether the label `simulated` is true.
bool is_simulated(const Labels& labels);

/// Returns the labels sample, kind and version. Event ids should be unique among the files that share all three.
Labels sample_of(const Labels& labels);

/// Replaces each Op::kLabel by its value, and folds the subexpressions that become constant.
void apply_labels(Expr& expr, const Labels& labels);

/// Returns false if a file's labels alone show that none of its events passes `cut`.
bool may_pass(const Expr& cut, const Labels& labels);

}  // namespace skimdex::expr
