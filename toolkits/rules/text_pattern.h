#pragma once

#include <functional>
#include <optional>

#include "skimdex/event.h"

namespace skimdex::rules {

/// Holds a template with placeholders for fields: "card {card} is down to {balance:.2f}". "{{" and "}}" are braces.
class TextPattern {
 public:
  struct Placeholder {
    std::string name;
    std::optional<int> decimals;
    std::string text_after;
  };
  /// Returns nullopt for a field that the event lacks.
  using Lookup = std::function<std::optional<FieldValue>(const std::string& name)>;
  using Escape = std::string (*)(std::string_view);

  /// Throws ErrorCode::kBadRequest for unmatched braces or an unknown format.
  explicit TextPattern(std::string_view text);

  /// Returns the text before the first placeholder.
  [[nodiscard]] const std::string& start() const { return start_; }
  [[nodiscard]] const std::vector<Placeholder>& placeholders() const { return placeholders_; }
  /// Fills in the placeholders. A placeholder without a field stays as `{name}`.
  [[nodiscard]] std::string filled(const Lookup& lookup, Escape escape = nullptr) const;

 private:
  std::string start_;
  std::vector<Placeholder> placeholders_;
};

}  // namespace skimdex::rules
