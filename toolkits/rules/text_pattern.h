#pragma once

#include <functional>
#include <optional>

#include "skimdex/event.h"

namespace skimdex {

/// Text with places for fields: "card {card} is down to {balance:.2f}". "{{" and "}}" are plain braces.
class TextPattern {
 public:
  struct Gap {
    std::string name;
    std::optional<int> decimals;
    std::string text_after;
  };
  /// Gives nothing for a field that the event lacks.
  using Lookup = std::function<std::optional<FieldValue>(const std::string& name)>;
  using Escape = std::string (*)(std::string_view);

  /// Throws ErrorCode::kBadRequest.
  explicit TextPattern(std::string_view text);

  /// All before the first gap.
  [[nodiscard]] const std::string& start() const { return start_; }
  [[nodiscard]] const std::vector<Gap>& gaps() const { return gaps_; }
  /// A gap for which there is no field stays as it was typed.
  [[nodiscard]] std::string filled(const Lookup& lookup, Escape escape = nullptr) const;

 private:
  std::string start_;
  std::vector<Gap> gaps_;
};

}  // namespace skimdex
