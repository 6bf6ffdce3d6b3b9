#pragma once

#include "storage/store.h"

namespace skimdex::storage {

std::unique_ptr<Store> open_s3_store(const std::string& address, const CacheOptions& cache);

}  // namespace skimdex::storage
