#pragma once

#include "pipeline/record_queue.h"

namespace skimdex::pipeline {

/// Holds the latest records in memory, and drops the oldest when it is full.
class LossyQueue final : public RecordQueue {
 public:
  explicit LossyQueue(std::size_t max_records) : queue_(max_records, true) {}

  bool add(std::vector<records::RawRecord> records) override {
    return std::ranges::all_of(records, [&, now = records::wall_time()](records::RawRecord& record) {
      const std::size_t bytes = record.bytes.size();
      record.arrival = now;
      return queue_.add(std::move(record), bytes);
    });
  }

  bool take(records::EventBatch& batch) override {
    const records::Nanoseconds start = records::wall_time();
    const bool has_more = queue_.take(kRecordsInLiveBatch, batch.records);
    batch.complete_until = batch.records.empty() ? start : batch.records.back().arrival;
    return has_more;
  }

  void close(const std::exception_ptr& failure) override { queue_.close(failure); }
  [[nodiscard]] std::uint64_t dropped() const { return queue_.dropped(); }

 private:
  BoundedQueue<records::RawRecord> queue_;
};

}  // namespace skimdex::pipeline
