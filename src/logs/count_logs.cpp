#include "logs/count_logs.h"

#include <fcntl.h>
#include <unistd.h>

#include <mutex>
#include <set>

#include "base/report.h"
#include "base/scratch_file.h"
#include "base/waiting.h"
#include "dataset/inputs.h"
#include "dataset/parallel.h"
#include "logs/line_feeder.h"
#include "net/address.h"
#include "pack/view.h"
#include "storage/sources.h"

namespace skimdex {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kLogShareBytes = 16 << 20;
constexpr std::uint64_t kToTheEnd = UINT64_MAX;

struct LogFile {
  std::string name;
  std::optional<Pack> pack;
};

/// The lines of a file that start in a range. Only a large plain file has more than one.
struct LogShare {
  std::size_t file = 0;
  std::uint64_t begin = 0;
  std::uint64_t end = kToTheEnd;
};

struct LogFinder {
  const RunOptions& run;
  std::vector<PackFault>& faults;
  std::vector<LogFile> files;
  std::vector<LogShare> shares;
  std::set<std::string> seen;

  void add_input(const std::string& input) {
    std::error_code ignored;
    if (input == "-") return add_file(input, 0);
    if (is_remote(input)) return add_pack(input);
    std::vector<std::string> paths = fs::exists(input, ignored) ? std::vector{input} : glob_paths(input);
    if (paths.empty()) fail(ErrorCode::kBadRequest, "there is no file {}", input);
    std::ranges::sort(paths);
    for (const std::string& path : paths) add_path(path);
  }

  void add_path(const std::string& path) {
    throw_if_cancelled(run);
    std::error_code error;
    if (!seen.insert(address_of(path)).second) return;
    if (!fs::is_directory(path, error))
      return add_file(path, fs::is_regular_file(path, error) ? fs::file_size(path) : 0);
    if (fs::is_directory(path + "/containers", error) && latest_commit(*open_store(path)) > 0) return add_pack(path);
    std::set<fs::path> inner;
    for (const fs::directory_entry& item : fs::directory_iterator(path, error)) {
      // A pipe would wait for ever.
      if (std::error_code ignored; !item.is_other(ignored)) inner.insert(item.path());
    }
    if (error) faults.push_back({path, "it cannot be read: " + error.message()});
    for (const fs::path& item : inner) add_path(item);
  }

  void add_pack(const std::string& store) {
    const Pack pack = Pack::open(store, run);
    PackListing listing = pack.list({}, run);
    std::ranges::move(listing.faults, std::back_inserter(faults));
    for (PackedFile& file : listing.files) {
      shares.push_back({files.size()});
      files.push_back({std::move(file.name), pack});
    }
  }

  void add_file(const std::string& path, std::uint64_t size) {
    std::uint64_t begin = 0;
    try {
      const bool is_shared = size > kLogShareBytes && is_plain_log(read_part(path, 0, 8));
      for (; is_shared && begin + kLogShareBytes < size; begin += kLogShareBytes)
        shares.push_back({files.size(), begin, begin + kLogShareBytes});
    } catch (const Error& error) {
      return faults.push_back({path, error.what()});
    }
    shares.push_back({files.size(), begin});
    files.push_back({path});
  }
};

/// Fills the block unless the file ends, so that a pipe's first bytes come together.
std::string_view read_block(const Descriptor& file, Buffer<char>& block, const LogFile& log, const RunOptions& run) {
  std::size_t size = 0;
  for (ssize_t got = 1; got != 0 && size < block.size(); size += std::max<ssize_t>(got, 0)) {
    throw_if_cancelled(run);
    got = ::read(file.number(), block.data() + size, block.size() - size);
    if (got < 0 && errno != EINTR) fail_errno("read", log.name);
  }
  return {block.data(), size};
}

void feed_share(const LogFile& log, const LogShare& share, LineFeeder& feeder, const RunOptions& run) {
  thread_local Buffer<char> block(kLogBlockBytes);
  const Descriptor file =
      log.name == "-" ? Descriptor(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)) : open_file(log.name, O_RDONLY);
  // A line starts after a line feed, so both ends of the range are sought from one byte earlier.
  bool has_started = share.begin == 0;
  std::uint64_t position = has_started ? 0 : share.begin - 1;
  if (!has_started) ::lseek(file.number(), static_cast<off_t>(position), SEEK_SET);
  for (bool is_last = false; !is_last; position += block.size()) {
    std::string_view bytes = read_block(file, block, log, run);
    const std::size_t last_feed = bytes.find('\n', share.end - 1 - std::min(position, share.end - 1));
    is_last = bytes.size() < block.size() || last_feed != std::string_view::npos;
    bytes = bytes.substr(0, last_feed);
    const std::size_t first = has_started ? 0 : bytes.find('\n');
    has_started = first != std::string_view::npos;
    if (has_started) feeder.feed(bytes.substr(first));
    is_last |= !has_started && position + block.size() >= share.end;
  }
}

}  // namespace

LogReport count_logs(const std::vector<std::string>& inputs, const std::vector<std::string>& keywords, bool by_file,
                     const RunOptions& run) {
  const KeywordCounter counter(keywords);
  LogReport report;
  LogFinder found{run, report.faults};
  for (const std::string& input : inputs) found.add_input(input);
  report.groups.resize(by_file ? found.files.size() : 1, {"", std::vector<KeywordCount>(keywords.size())});
  for (std::size_t i = 0; by_file && i < found.files.size(); ++i) report.groups[i].file = found.files[i].name;

  std::mutex mutex;
  std::map<std::size_t, std::string> causes;
  std::uint64_t done = 0;
  parallel_for_each(found.shares.size(), run, [&](std::size_t number) {
    const WhileWaiting cancellable(run);
    const LogShare& share = found.shares[number];
    const LogFile& log = found.files[share.file];
    std::vector<KeywordCount> counts(keywords.size());
    const auto count_lines = [&](std::string_view lines) {
      throw_if_cancelled(run);
      counter.count(lines, counts);
    };
    LineFeeder feeder(count_lines, share.begin > 0);
    std::string cause;
    try {
      log.pack ? log.pack->read(log.name, [&](std::string_view piece) { feeder.feed(piece); })
               : feed_share(log, share, feeder, run);
      feeder.finish();
    } catch (const Error& error) {
      if (ends_run(error) || error.code() == ErrorCode::kUnreachable) throw;
      cause = error.what();
    }
    const std::scoped_lock lock(mutex);
    if (!cause.empty()) causes[share.file] = cause;
    std::vector<KeywordCount>& sums = report.groups[by_file ? share.file : 0].counts;
    for (std::size_t i = 0; i < counts.size(); ++i)
      sums[i] = {sums[i].lines + counts[i].lines, sums[i].occurrences + counts[i].occurrences};
    report_progress(run, "counting", ++done, found.shares.size());
  });
  for (const auto& [file, cause] : causes) report.faults.push_back({found.files[file].name, cause});
  return report;
}

}  // namespace skimdex
