// Writers for each kind of sample data; docs/sample.md describes the kinds.
#pragma once

#include "rootio/sample/random.h"
#include "rootio/sample/table.h"
#include "tasks/sample_messages.h"

namespace skimdex::rootio {

/// The state of one sample file while it is being written.
struct SampleFile {
  const tasks::SampleTask& task;
  const Heartbeat& heartbeat;
  OutputFile output;
  Random random;

  /// Writes a table as a TTree or an RNTuple, as the task asks.
  void write(Table& table, std::uint64_t entries, const Table::Generator& generate);
};

void write_tags(SampleFile& file);
/// Writes the kinds `dst` and `heavy`.
void write_dst(SampleFile& file);
void write_wide(SampleFile& file);

}  // namespace skimdex::rootio
