#pragma once

#include "storage/store.h"

namespace skimdex::pack {

/// Opens the pack that `skimdex serve` offers at this URL, as a read-only store. Writing throws.
std::unique_ptr<storage::Store> open_served_store(const std::string& url);

}  // namespace skimdex::pack
