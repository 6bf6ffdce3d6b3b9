#pragma once

#include <array>

#include "tag_index/id_ranges.h"

namespace skimdex::query {

/// An id of the form (event), (run, event) or (run, lumi, event).
struct EventId {
  tag_index::Id fields{};
  std::size_t size = 0;

  [[nodiscard]] expr::Wide event() const { return fields[size - 1]; }
  [[nodiscard]] std::string text() const;
  auto operator<=>(const EventId&) const = default;
};

/// One id, or a range of them with both ends included.
struct EventIds {
  EventId first;
  EventId last;

  [[nodiscard]] bool is_range() const { return first != last; }
  [[nodiscard]] std::string text() const;
};

/// Throws ErrorCode::kBadRequest with only the cause. The caller adds where the text came from.
EventIds parse_event_ids(std::string_view text);

/// Parses the content of a file as read_id_list() does. `name` appears in errors.
std::vector<std::string> parse_id_list(std::string_view text, std::string_view name);

}  // namespace skimdex::query
