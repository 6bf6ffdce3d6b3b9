#pragma once

#include "skimdex/event.h"

namespace skimdex::pipeline {

/// Parses a protobuf envelope. Its time, origin and summary become fields. Throws ErrorCode::kDamaged if it is invalid.
Event event_from_envelope(std::string_view bytes);
std::string envelope_of(const Event& event);

}  // namespace skimdex::pipeline
