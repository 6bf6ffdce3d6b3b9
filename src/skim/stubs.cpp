#include "skim/stubs.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/checksum.h"
#include "execute/remote.h"
#include "skim/skim_sources.h"
#include "tasks/task_queue.h"

namespace skimdex::skim {
namespace {

constexpr std::size_t kMaxRequestsInCall = 256;

}  // namespace

void fetch_stubs(execute::Executor& executor, const execute::StubCall& call,
                 const std::function<void(const execute::NumberedRecord&)>& visitor) {
  struct Missing {
    SourceRef source;
    std::string key;
  };
  std::map<std::uint64_t, Missing> missing;
  for (std::uint64_t number = 0; number < call.requests.size(); ++number) {
    const SkimSource source = source_at(executor.snapshot(), call.requests[number].source);
    std::string key = cache::cache_key(source.source, "/stub" + encode(call.requests[number].paths));
    const auto take = [&](const std::string& stub, const EntryRanges&) { visitor({number, stub}); };
    if (!executor.cache().find(key, {{0, 1}}, std::nullopt, take).empty()) missing[number] = {source.source, key};
  }
  if (missing.empty()) return;

  const ScratchFolder scratch(std::filesystem::temp_directory_path());
  ScratchFile fetched(scratch.path() / "stubs");
  const auto keep = [&](const execute::NumberedRecord& stub) {
    const Slice slice = fetched.add(stub.bytes);
    executor.cache().offer(missing.extract(stub.number).mapped().key, {slice, {{0, 1}}}, std::nullopt);
    visitor(stub);
  };
  std::vector<std::uint64_t> asked;
  const auto ask = [&] {
    execute::StubCall rest;
    asked.clear();
    for (auto next = missing.begin(); next != missing.end() && asked.size() < kMaxRequestsInCall; ++next)
      rest.requests.push_back(call.requests[asked.emplace_back(next->first)]);
    return rest;
  };
  const auto take = [&](std::string_view bytes) {
    auto stub = decode<execute::NumberedRecord>(bytes);
    if (stub.number >= asked.size() || !missing.contains(asked[stub.number]))
      fail(ErrorCode::kDamaged, "the server sent a stub that was not asked for");
    stub.number = asked[stub.number];
    keep(stub);
  };
  tasks::TaskQueue queue(executor.workers());
  while (!missing.empty()) {
    const std::size_t before = missing.size();
    if (executor.dataset().remote) {
      executor.dataset().remote->stream(ask, take, executor.options());
    } else {
      for (const auto& [number, wanted] : std::map(missing)) {
        queue.submit(tasks::StubTask{wanted.source, call.requests[number].paths}, wanted.source.address,
                     [&, number](tasks::Reply&& reply) { keep({number, encode(std::get<tasks::Stub>(reply))}); });
      }
      queue.finish();
    }
    if (missing.size() == before) fail(ErrorCode::kDamaged, "the server left out a stub");
  }
  executor.cache().flush();
}

std::vector<std::string> write_stubs(execute::Executor& executor, const execute::StubCall& call,
                                     const std::filesystem::path& folder) {
  std::vector<std::string> paths(call.requests.size());
  fetch_stubs(executor, call, [&](const execute::NumberedRecord& record) {
    const std::string& path = paths[record.number] = folder / unique_name();
    const auto stub = decode<tasks::Stub>(record.bytes);
    const Descriptor file = open_file(path, O_WRONLY | O_CREAT);
    if (::ftruncate(file.number(), static_cast<off_t>(stub.size_bytes)) != 0) fail_errno("write", path);
    for (const auto& [offset, bytes] : stub.records) {
      if (::lseek(file.number(), static_cast<off_t>(offset), SEEK_SET) < 0) fail_errno("write", path);
      write_all(file, bytes, path);
    }
  });
  return paths;
}

}  // namespace skimdex::skim
