#pragma once

#include "pipeline/inbox.h"
#include "records/batch.h"

namespace skimdex {

inline constexpr std::size_t kRecordsInLiveBatch = 256;

/// Carries a live source's records from the one thread that receives them to those that work on them. Thread-safe.
class Arrivals {
 public:
  virtual ~Arrivals() = default;

  /// Notes when they arrived. Returns false, and takes nothing, once it is closed.
  virtual bool add(std::vector<RawRecord> records) = 0;
  /// Fills an empty batch, which stays so if nothing comes soon. Returns false once it is closed and empty, or throws
  /// what it was closed with.
  virtual bool take(EventBatch& batch) = 0;
  virtual void close(const std::exception_ptr& failure) = 0;
};

}  // namespace skimdex
