#include "rootio/sample/sample_task.h"

#include "rootio/sample/sample_file.h"

namespace skimdex::rootio {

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

tasks::SampleReply run(const tasks::SampleTask& task, const Heartbeat& heartbeat) {
  SampleFile file{task, heartbeat, OutputFile(task.folder, task.name, static_cast<int>(task.compression)),
                  Random(task.seed, task.file_number)};
  switch (task.kind) {
    case tasks::SampleKind::kTags: write_tags(file); break;
    case tasks::SampleKind::kDst:
    case tasks::SampleKind::kHeavy: write_dst(file); break;
    case tasks::SampleKind::kWide: write_wide(file); break;
  }
  return {file.output.close()};
}

}  // namespace skimdex::rootio
