#pragma once

#include "storage/store.h"

namespace skimdex {

std::unique_ptr<Store> open_s3_store(const std::string& address, const CacheOptions& cache);

}  // namespace skimdex
