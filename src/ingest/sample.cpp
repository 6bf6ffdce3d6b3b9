#include "skimdex/sample.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/file.h"
#include "base/report.h"
#include "base/text.h"
#include "net/address.h"
#include "output/outputs.h"
#include "tasks/task_queue.h"

namespace skimdex {
namespace {

template <typename T>
using Choice = std::pair<std::string_view, T>;

constexpr std::array<Choice<tasks::SampleKind>, 4> kKinds{{{"tags", tasks::SampleKind::kTags},
                                                           {"dst", tasks::SampleKind::kDst},
                                                           {"heavy", tasks::SampleKind::kHeavy},
                                                           {"wide", tasks::SampleKind::kWide}}};
constexpr std::array<Choice<std::uint32_t>, 5> kCompressions{
    {{"zlib", 101}, {"zstd", 505}, {"lzma", 207}, {"lz4", 404}, {"none", 0}}};
constexpr std::uint64_t kMaxFiles = 1'000'000;
constexpr std::uint64_t kMaxEvents = 1'000'000'000'000'000;

template <typename T, std::size_t kCount>
T choose(const std::array<Choice<T>, kCount>& choices, std::string_view what, std::string_view name) {
  std::vector<std::string> known;
  for (const auto& [choice, value] : choices) {
    if (choice == name) return value;
    known.emplace_back(choice);
  }
  fail(ErrorCode::kBadRequest, "there is no {} '{}'; choose from {}", what, name, join_some(known));
}

std::vector<std::string> sample_paths(const std::filesystem::path& folder, const SampleOptions& options) {
  // Zero-padding to one width makes the names sort in numeric order.
  const std::size_t digits = std::max<std::size_t>(4, std::to_string(options.files - 1).size());
  std::vector<std::string> paths;
  for (std::uint64_t file = 0; file < options.files; ++file) {
    paths.push_back(folder / fmt::format("{}_{:0{}}.root", options.kind, file, digits));
    std::error_code ignored;
    if (!options.force && std::filesystem::exists(paths.back(), ignored)) output::refuse_existing(paths.back());
  }
  return paths;
}

}  // namespace

std::vector<std::string> sample(const std::string& folder, const SampleOptions& options, const RunOptions& run) {
  tasks::SampleTask task{.kind = choose(kKinds, "kind of sample", options.kind),
                         .seed = options.seed,
                         .total_events = options.events,
                         .compression = choose(kCompressions, "compression", options.compression),
                         .rntuple = options.rntuple};
  if (options.files == 0 || options.files > kMaxFiles) {
    fail(ErrorCode::kBadRequest, "a sample has from 1 to {} files, not {}", kMaxFiles, options.files);
  }
  if (options.events > kMaxEvents) {
    fail(ErrorCode::kBadRequest, "a sample has at most {} events, not {}", kMaxEvents, options.events);
  }
  net::require_local_output(folder);
  std::vector<std::string> paths = sample_paths(folder, options);
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) fail(ErrorCode::kBadRequest, "cannot create the folder '{}': {}", folder, error.message());

  const ScratchFolder scratch(folder);
  task.folder = scratch.path();
  tasks::WorkerPool workers(run);
  workers.warm_up(options.files);
  tasks::TaskQueue queue(workers);
  for (std::uint64_t file = 0; file < options.files; ++file) {
    task.name = fmt::format("{}.root", file);
    task.file_number = file;
    task.first_event += task.events;
    task.events = options.events / options.files + (file < options.events % options.files ? 1 : 0);
    queue.submit(task, paths[file], [&, file, draft = scratch.path() / task.name](tasks::Reply&&) {
      output::publish_output(draft, paths[file], options.force);
      report_progress(run, "generating", file + 1, options.files);
    });
  }
  queue.finish();
  return paths;
}

}  // namespace skimdex
