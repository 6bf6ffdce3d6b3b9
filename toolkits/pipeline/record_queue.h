#pragma once

#include "pipeline/bounded_queue.h"
#include "records/batch.h"

namespace skimdex::pipeline {

inline constexpr std::size_t kRecordsInLiveBatch = 256;

/// Passes a live source's records from the one receiving thread to the processing threads. Thread-safe.
class RecordQueue {
 public:
  virtual ~RecordQueue() = default;

  /// Queues the records with their arrival time. Returns false, and adds nothing, once the queue is closed.
  virtual bool add(std::vector<records::RawRecord> records) = 0;
  /// Fills an empty batch, or leaves it empty if no record comes soon. Once the queue is closed and empty, it returns
  /// false or throws the failure that was passed to close().
  virtual bool take(records::EventBatch& batch) = 0;
  virtual void close(const std::exception_ptr& failure) = 0;
};

}  // namespace skimdex::pipeline
