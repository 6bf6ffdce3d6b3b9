#pragma once

#include "skimdex/event.h"

namespace skimdex {

/// The envelope's time, origin and summary become fields. Throws ErrorCode::kDamaged.
Event event_from_envelope(std::string_view bytes);
std::string envelope_of(const Event& event);

}  // namespace skimdex
