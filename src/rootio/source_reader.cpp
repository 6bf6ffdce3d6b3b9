#include "rootio/source_reader.h"

#include <TMemFile.h>
#include <fcntl.h>

#include <map>

#include "net/address.h"
#include "net/block_cache.h"
#include "sources/first_reads.h"
#include "sources/sources.h"

namespace skimdex::rootio {
namespace {

constexpr std::uint64_t kBlocksInRequest = 512;

/// The state that the readers of a task share. A worker runs one task at a time, on one thread.
struct TaskReading {
  void forget_what_was_read() {
    blocks.reset();
    first_reads.clear();
  }

  CacheOptions options{.enabled = false};
  std::shared_ptr<net::BlockCache> blocks;
  /// The checksums of blocks read for the first time, keyed by the path of the log that will record them.
  std::map<std::string, Buffer<tag_index::BlockChecksums::Entry>> first_reads;
  std::exception_ptr first_failure;
};

TaskReading& task_reading() {
  static TaskReading reading;
  return reading;
}

void rethrow_failed_read() {
  if (const std::exception_ptr failure = std::exchange(task_reading().first_failure, nullptr))
    std::rethrow_exception(failure);
}

class SourceTFile final : public TFile {
 public:
  /// With "WEB", TFile leaves the opening to its subclass.
  explicit SourceTFile(SourceReader& source) : TFile("source", "WEB"), source_(source) {
    fOption = "READ";
    fD = kNoDescriptor;
    TFile::Init(false);
  }
  SourceTFile(const SourceTFile&) = delete;
  SourceTFile& operator=(const SourceTFile&) = delete;
  ~SourceTFile() override { TFile::Close(); }

  /// RNTuple opens a plain TFile again by its name, and reads through any other class.
  [[nodiscard]] TClass* IsA() const override { return TMemFile::Class(); }
  [[nodiscard]] Long64_t GetSize() const override { return static_cast<Long64_t>(source_.status().stamp.size_bytes); }

 protected:
  Int_t SysClose(Int_t /*descriptor*/) override { return 0; }

  Long64_t SysSeek(Int_t /*descriptor*/, Long64_t offset, Int_t whence) override {
    return position_ = offset + (whence == SEEK_CUR ? position_ : whence == SEEK_END ? GetSize() : 0);
  }

  Int_t SysRead(Int_t /*descriptor*/, void* bytes, Int_t size) override {
    const Long64_t count = position_ < 0 ? 0 : std::max<Long64_t>(0, std::min<Long64_t>(size, GetSize() - position_));
    try {
      source_.read(position_, {static_cast<char*>(bytes), static_cast<std::size_t>(count)});
    } catch (const skimdex::Error&) {
      errno = EIO;
      return -1;
    }
    position_ += count;
    return static_cast<Int_t>(count);
  }

 private:
  /// To TFile, -1 means closed.
  static constexpr Int_t kNoDescriptor = -2;

  SourceReader& source_;
  Long64_t position_ = 0;
};

}  // namespace

SourceReader::SourceReader(std::string address) : address_(std::move(address)) {
  if (net::is_on_server(address_)) {
    TaskReading& reading = task_reading();
    if (!reading.blocks) reading.blocks = std::make_shared<net::BlockCache>(reading.options);
    cached_ = std::make_unique<net::CachedFile>(address_, sources::open_source_file(address_), reading.blocks);
    status_ = {cached_->stamp()};
  } else if (net::is_remote(address_)) {
    uncached_ = sources::open_source_file(address_);
    status_ = {uncached_->stamp()};
  } else {
    // Checking the file first keeps open(2) from blocking on a pipe.
    stamp_of(address_);
    local_ = Descriptor(::open(address_.c_str(), O_RDONLY | O_CLOEXEC));
    if (local_.number() < 0) fail(ErrorCode::kFailed, "{}", std::generic_category().message(errno));
    status_ = status_of_file(fmt::format("/proc/self/fd/{}", local_.number()));
  }
}

SourceReader::~SourceReader() = default;

void SourceReader::check_against(const SourceRef& source) { checksums_.emplace(source); }

void SourceReader::check_against_first_reads(const SourceRef& source) {
  check_against(source);
  first_reads_path_ = sources::first_reads_path(source);
  checksums_->adopt(sources::load_first_reads(first_reads_path_));
}

void SourceReader::read_unchecked(std::uint64_t position, std::span<char> bytes) {
  if (bytes.empty()) return;
  if (cached_) {
    cached_->read(position, bytes);
  } else if (uncached_) {
    uncached_->read({position, position + bytes.size()}).copy(bytes.data(), bytes.size());
  } else if (read_at(local_, position, bytes, address_) != bytes.size()) {
    fail(ErrorCode::kSourceChanged, "{} changed while it was read", address_);
  }
}

void SourceReader::bypass_cache() {
  if (!cached_) return;
  uncached_ = sources::open_source_file(address_);
  cached_.reset();
}

template <typename Work>
void SourceReader::with_reader(const Work& work) {
  TaskReading& reading = task_reading();
  // The task has already failed, and each further read could wait for the same timeout.
  if (reading.first_failure) std::rethrow_exception(reading.first_failure);
  try {
    work([this](std::uint64_t position, std::span<char> bytes) { read_unchecked(position, bytes); });
  } catch (const tag_index::BlockChecksums::Mismatch& mismatch) {
    reading.first_failure = std::current_exception();
    if (first_reads_path_.empty()) throw;
    reading.first_failure = std::make_exception_ptr(Error(
        mismatch.code(),
        fmt::format("{} is damaged, or has changed since it was first read: the block at byte {} has another "
                    "checksum. Restore it; or, to accept it as it is, delete {}, and `remove` and `index` it again",
                    address_, mismatch.block * tag_index::BlockChecksums::kBlockBytes, first_reads_path_)));
    std::rethrow_exception(reading.first_failure);
  } catch (const Error&) {
    reading.first_failure = std::current_exception();
    throw;
  }
  if (first_reads_path_.empty()) return;
  if (const auto learnt = checksums_->take_learnt(); !learnt.empty())
    reading.first_reads[first_reads_path_].append(learnt);
}

void SourceReader::read(std::uint64_t position, std::span<char> bytes) {
  with_reader([&](const tag_index::BlockChecksums::Reader& reader) {
    if (!checksums_) return reader(position, bytes);
    try {
      checksums_->read(reader, position, bytes);
    } catch (const tag_index::BlockChecksums::Mismatch&) {
      if (!cached_) throw;
      // The cache may hold what was read ahead from a copy that has been restored since.
      bypass_cache();
      checksums_->read(reader, position, bytes);
    }
  });
}

void SourceReader::read_through(tag_index::BlockChecksums::Blocks which) {
  with_reader([&](const tag_index::BlockChecksums::Reader& reader) {
    bypass_cache();
    uncached_ ? checksums_->read_through(reader, which, kBlocksInRequest) : checksums_->read_through(reader, which);
  });
}

std::unique_ptr<TFile> SourceReader::open_for_root() { return std::make_unique<SourceTFile>(*this); }

void propagate_read_errors(const std::function<void()>& work) {
  try {
    work();
  } catch (const std::exception&) {
    task_reading().forget_what_was_read();
    rethrow_failed_read();
    throw;
  }
  if (task_reading().first_failure) task_reading().forget_what_was_read();
  rethrow_failed_read();
}

void run_with_block_cache(const CacheOptions& cache, const std::function<void()>& task) {
  TaskReading& reading = task_reading();
  const auto place_of = [](const CacheOptions& of) { return std::tie(of.enabled, of.folder, of.disk_bytes); };
  if (place_of(reading.options) != place_of(cache)) reading = {cache};
  propagate_read_errors(task);
  if (reading.blocks) reading.blocks->flush();
  for (const auto& [path, entries] : std::exchange(reading.first_reads, {})) sources::add_first_reads(path, entries);
}

}  // namespace skimdex::rootio
