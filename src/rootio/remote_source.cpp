#include "rootio/remote_source.h"

#include <TMemFile.h>

#include "net/address.h"
#include "net/block_cache.h"
#include "sources/sources.h"

namespace skimdex {
namespace {

/// A worker runs one task at a time, on one thread.
struct RemoteReading {
  CacheOptions options{.enabled = false};
  std::shared_ptr<BlockCache> blocks;
  std::exception_ptr first_failure;
};

RemoteReading& remote_reading() {
  static RemoteReading reading;
  return reading;
}

void rethrow_remote_failure() {
  if (const std::exception_ptr failure = std::exchange(remote_reading().first_failure, nullptr))
    std::rethrow_exception(failure);
}

class RemoteTFile final : public TFile {
 public:
  /// With "WEB", TFile leaves the opening to its subclass.
  explicit RemoteTFile(RemoteSource& source) : TFile("remote", "WEB"), source_(source) {
    fOption = "READ";
    fD = kNoDescriptor;
    TFile::Init(false);
  }
  RemoteTFile(const RemoteTFile&) = delete;
  RemoteTFile& operator=(const RemoteTFile&) = delete;
  ~RemoteTFile() override { TFile::Close(); }

  /// RNTuple opens a plain TFile again by its name, and reads through any other class.
  [[nodiscard]] TClass* IsA() const override { return TMemFile::Class(); }
  [[nodiscard]] Long64_t GetSize() const override { return static_cast<Long64_t>(source_.stamp().size_bytes); }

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

  RemoteSource& source_;
  Long64_t position_ = 0;
};

}  // namespace

RemoteSource::RemoteSource(const std::string& address) {
  if (!is_on_server(address)) {
    near_file_ = open_source_file(address);
    return;
  }
  RemoteReading& reading = remote_reading();
  if (!reading.blocks) reading.blocks = std::make_shared<BlockCache>(reading.options);
  file_ = std::make_unique<CachedFile>(address, open_source_file(address), reading.blocks);
}

RemoteSource::~RemoteSource() = default;

const FileStamp& RemoteSource::stamp() const { return file_ ? file_->stamp() : near_file_->stamp(); }

void RemoteSource::read(std::uint64_t position, std::span<char> bytes) {
  std::exception_ptr& failure = remote_reading().first_failure;
  // The work is lost already, and each further read would wait as long.
  if (failure) std::rethrow_exception(failure);
  try {
    if (file_) return file_->read(position, bytes);
    if (!bytes.empty()) near_file_->read({position, position + bytes.size()}).copy(bytes.data(), bytes.size());
  } catch (const Error&) {
    failure = std::current_exception();
    throw;
  }
}

std::unique_ptr<TFile> RemoteSource::open_for_root() { return std::make_unique<RemoteTFile>(*this); }

void minding_remote_reads(const std::function<void()>& work) {
  try {
    work();
  } catch (const std::exception&) {
    remote_reading().blocks.reset();
    rethrow_remote_failure();
    throw;
  }
  if (remote_reading().first_failure) remote_reading().blocks.reset();
  rethrow_remote_failure();
}

void run_with_block_cache(const CacheOptions& cache, const std::function<void()>& task) {
  RemoteReading& reading = remote_reading();
  const auto place_of = [](const CacheOptions& of) { return std::tie(of.enabled, of.folder, of.disk_bytes); };
  if (place_of(reading.options) != place_of(cache)) reading = {cache};
  minding_remote_reads(task);
  if (reading.blocks) reading.blocks->flush();
}

}  // namespace skimdex
