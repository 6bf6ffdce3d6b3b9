#pragma once

#include <array>

#include "expr/expr.h"

namespace skimdex {

/// (event), (run, event) or (run, lumi, event).
struct EventId {
  std::array<Wide, 3> fields{};
  std::size_t size = 0;

  [[nodiscard]] Wide event() const { return fields[size - 1]; }
  [[nodiscard]] std::string text() const;
  auto operator<=>(const EventId&) const = default;
};

/// Throws ErrorCode::kBadRequest with the bare cause, to which the caller adds where the id stood.
EventId parse_event_id(std::string_view text);

}  // namespace skimdex
