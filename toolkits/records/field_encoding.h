// Lets encode() and decode() serialize fields for scratch files.
#pragma once

#include "base/serial.h"
#include "skimdex/event.h"

namespace skimdex {

SKIMDEX_FIELDS_OF(JsonText, text)
SKIMDEX_FIELDS_OF(Field, name, held)

template <>
inline void serial::put(std::string& /*out*/, const std::monostate& /*value*/) {}
template <>
inline void serial::get(Cursor& /*in*/, std::monostate& /*value*/) {}

}  // namespace skimdex
