#include "logs/log_work.h"

#include <unistd.h>

#include "base/checksum.h"
#include "base/scratch_file.h"
#include "logs/line_counter.h"
#include "logs/line_feeder.h"
#include "sources/sources.h"

namespace skimdex::logs {
namespace {

/// Fills the block unless the file ends, so that a pipe's first bytes come together.
std::string_view read_block(const Descriptor& file, Buffer<char>& block, const std::string& name,
                            const std::function<void()>& on_block) {
  std::size_t size = 0;
  for (ssize_t got = 1; got != 0 && size < block.size(); size += std::max<ssize_t>(got, 0)) {
    on_block();
    got = ::read(file.number(), block.data() + size, block.size() - size);
    if (got < 0 && errno != EINTR) fail_errno("read", name);
  }
  return {block.data(), size};
}

void feed_range(const LogRange& range, LineFeeder& feeder, const std::function<void()>& on_block) {
  thread_local Buffer<char> block(kLogBlockBytes);
  if (range.head_bytes > 0 && checksum(read_part(range.name, 0, range.head_bytes)) != range.head_checksum)
    fail(ErrorCode::kFailed, "a worker has another file at that path");
  const Descriptor file = open_named_file(range.name);
  // A line starts after a line feed, so both ends of the range are sought from one byte earlier.
  bool has_started = range.begin == 0;
  std::uint64_t position = has_started ? 0 : range.begin - 1;
  if (!has_started) ::lseek(file.number(), static_cast<off_t>(position), SEEK_SET);
  for (bool is_last = false; !is_last; position += block.size()) {
    std::string_view bytes = read_block(file, block, range.name, on_block);
    const std::size_t last_feed = bytes.find('\n', range.end - 1 - std::min(position, range.end - 1));
    is_last = bytes.size() < block.size() || last_feed != std::string_view::npos;
    if (last_feed != std::string_view::npos) bytes = bytes.substr(0, last_feed + 1);
    const std::size_t first = has_started ? 0 : bytes.find('\n') + 1;
    has_started |= first > 0;
    if (has_started) feeder.feed(bytes.substr(first));
    is_last |= !has_started && position + block.size() >= range.end;
  }
}

}  // namespace

LogErrors do_log_work(const LogWork& work, OpenPacks packs, const std::function<void(KeyedCounts&&)>& sink,
                      const std::function<void()>& on_block) {
  bool is_in_sink = false;
  LineCounter counter(work.query, [&](KeyedCounts&& counts) {
    is_in_sink = true;
    sink(std::move(counts));
    is_in_sink = false;
  });
  LogErrors errors;
  for (const LogRange& range : work.ranges) {
    const auto count_lines = [&](std::string_view lines) {
      on_block();
      counter.count(range.file, lines);
    };
    LineFeeder feeder(count_lines, range.begin > 0);
    try {
      count_lines({});
      if (range.pack.empty()) {
        feed_range(range, feeder, on_block);
      } else {
        if (!packs.contains(range.pack))
          packs.emplace(range.pack, Pack::open(range.pack, {.cache = {.enabled = false}}));
        packs.at(range.pack).read(range.name, [&](std::string_view piece) { feeder.feed(piece); });
      }
      feeder.finish();
    } catch (const Error& error) {
      if (is_in_sink || sources::is_fatal_to_run(error) || error.code() == ErrorCode::kUnreachable) throw;
      errors[range.file] = error.what();
    }
  }
  counter.flush();
  return errors;
}

}  // namespace skimdex::logs
