// The kinds of sample; docs/sample.md describes each.
#pragma once

#include "rootio/sample/random.h"
#include "rootio/sample/table.h"
#include "tasks/sample_messages.h"

namespace skimdex {

/// One file of a sample, while it is written.
struct SampleFile {
  const SampleTask& task;
  const Heartbeat& heartbeat;
  OutputFile output;
  Random random;

  /// Stores a table as the kind of tree that the task asks for.
  void write(Table& table, std::uint64_t entries, const Table::Generator& generate);
};

void write_tags(SampleFile& file);
/// Both dst and heavy.
void write_dst(SampleFile& file);
void write_wide(SampleFile& file);

}  // namespace skimdex
