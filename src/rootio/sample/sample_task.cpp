#include "rootio/sample/sample_task.h"

#include "rootio/sample/sample_file.h"

namespace skimdex {

void SampleFile::write(Table& table, std::uint64_t entries, const Table::Generator& generate) {
  const Table::Generator beating = [&](std::uint64_t entry) {
    if (entry % 64 == 0) heartbeat();
    generate(entry);
  };
  if (task.rntuple) {
    table.write_rntuple(output, entries, beating);
  } else {
    table.write_tree(output, entries, beating);
  }
}

SampleReply run(const SampleTask& task, const Heartbeat& heartbeat) {
  SampleFile file{task, heartbeat, OutputFile(task.folder, task.name, static_cast<int>(task.compression)),
                  Random(task.seed, task.file_number)};
  switch (task.kind) {
    case SampleKind::kTags: write_tags(file); break;
    case SampleKind::kDst:
    case SampleKind::kHeavy: write_dst(file); break;
    case SampleKind::kWide: write_wide(file); break;
  }
  return {file.output.close()};
}

}  // namespace skimdex
