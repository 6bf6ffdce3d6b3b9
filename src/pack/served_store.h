#pragma once

#include "storage/store.h"

namespace skimdex {

/// The objects of the pack that `skimdex serve` offers at this URL. Writing throws.
std::unique_ptr<Store> open_served_store(const std::string& url);

}  // namespace skimdex
