#include "storage/s3_store.h"

#include "base/checksum.h"
#include "net/block_cache.h"
#include "net/s3.h"
#include "storage/fetched_blob.h"

namespace skimdex::storage {
namespace {

/// S3 requires parts of at least 5 MB, and some stores require all parts but the last to be equally long.
constexpr std::size_t kPartBytes = 8 << 20;
constexpr std::size_t kSmallPieceBytes = 8 << 10;

/// Runs `work`, and adds "cannot ACTION ADDRESS" to the errors that do not name the object yet.
template <typename Work>
auto with_error_context(std::string_view action, const std::string& address, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kDenied || error.code() == ErrorCode::kCancelled) throw;
    const ErrorCode code = error.code() == ErrorCode::kSourceChanged ? ErrorCode::kFailed : error.code();
    fail(code, "cannot {} {}: {}", action, address, error.what());
  }
}

class S3Upload final : public Upload {
 public:
  /// `is_contested` is for a version or a commit, the only names that writers can race for. Such an object is sent in
  /// one request, since some stores honour If-None-Match there, but ignore it on a multipart upload.
  S3Upload(std::shared_ptr<const net::Bucket> bucket, std::string address, bool is_contested)
      : bucket_(std::move(bucket)), address_(std::move(address)), is_contested_(is_contested) {}
  S3Upload(const S3Upload&) = delete;
  S3Upload& operator=(const S3Upload&) = delete;
  ~S3Upload() override {
    if (parts_) bucket_->abandon(*parts_);
  }

  void append(std::string_view bytes) override {
    size_ += bytes.size();
    while (!is_contested_ && pending_.size() + bytes.size() > kPartBytes) {
      const std::size_t taken = kPartBytes - pending_.size();
      pending_.append(bytes.substr(0, taken));
      bytes.remove_prefix(taken);
      with_error_context("write", address_, [&] { send_part(); });
    }
    pending_.append(bytes);
  }

  bool publish() override {
    return with_error_context("write", address_, [&] {
      if (!parts_) return bucket_->put_new(net::Bucket::key_in(address_), pending_);
      send_part();
      bucket_->complete(*parts_, size_);
      parts_.reset();
      return true;
    });
  }

  bool replace() override {
    if (parts_) return publish();
    with_error_context("write", address_, [&] { bucket_->put(net::Bucket::key_in(address_), pending_); });
    return true;
  }

 private:
  void send_part() {
    if (!parts_) parts_ = bucket_->start_multipart_upload(net::Bucket::key_in(address_));
    bucket_->add_part(*parts_, pending_);
    pending_.clear();
  }

  std::shared_ptr<const net::Bucket> bucket_;
  std::string address_;
  bool is_contested_;
  std::string pending_;
  std::uint64_t size_ = 0;
  std::optional<net::Bucket::MultipartUpload> parts_;
};

class S3Store final : public Store {
 public:
  S3Store(std::string address, const CacheOptions& cache)
      : address_(std::move(address)), blocks_(std::make_shared<net::BlockCache>(cache)) {
    while (address_.ends_with('/') && address_ != "s3://") address_.pop_back();
  }
  S3Store(const S3Store&) = delete;
  S3Store& operator=(const S3Store&) = delete;
  ~S3Store() override {
    try {
      blocks_->flush();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the blocks can be fetched again
    }
  }

  [[nodiscard]] const std::string& address() const override { return address_; }
  [[nodiscard]] bool is_local() const override { return false; }

  void require_writable() override {
    std::call_once(probed_, [&] {
      const std::string key = key_of("versions/.probe-" + unique_name());
      const bool honours_condition = with_error_context("write to", address_, [&] {
        const bool honours = bucket()->put_new(key, "first") && !bucket()->put_new(key, "second");
        bucket()->remove(key);
        return honours;
      });
      if (honours_condition) return;
      fail(ErrorCode::kUnsupported,
           "the store of {} ignores the condition If-None-Match, so two writers could lose each other's work. "
           "Index into a local folder, and copy that there",
           address_);
    });
  }

  [[nodiscard]] std::unique_ptr<Blob> open(const std::string& name) const override {
    const std::string address = address_ + "/" + name;
    const auto file = with_error_context("open", address, [&] {
      return std::make_shared<net::CachedFile>(address, bucket()->open(key_of(name)), blocks_);
    });
    const auto fetch = [address, file, blocks = blocks_](EntryRange range) {
      std::string bytes(range.end - range.begin, '\0');
      with_error_context("read", address, [&] { file->read(range.begin, bytes); });
      if (blocks->wants_flush()) blocks->flush();
      return bytes;
    };
    return fetched_blob(file->stamp().size_bytes, net::BlockCache::kBlockBytes, kPartBytes, fetch);
  }

  [[nodiscard]] std::unique_ptr<Blob> open_for_small_reads(const std::string& name) const override {
    const std::string address = address_ + "/" + name;
    const std::shared_ptr<net::RemoteFile> file =
        with_error_context("open", address, [&] { return bucket()->open(key_of(name)); });
    return fetched_blob(file->stamp().size_bytes, kSmallPieceBytes, kPartBytes, [address, file](EntryRange range) {
      return with_error_context("read", address, [&] { return file->read(range); });
    });
  }

  [[nodiscard]] std::optional<StoredObject> describe(const std::string& name) const override {
    const std::string key = key_of(name);
    for (const net::Bucket::Listed& object : listed(key)) {
      if (object.key == key) return described(object);
    }
    return std::nullopt;
  }

  [[nodiscard]] std::vector<std::string> list(const std::string& folder) const override {
    std::vector<std::string> names;
    for (StoredObject& object : describe_all(folder)) {
      if (!object.name.starts_with('.')) names.push_back(std::move(object.name));
    }
    return names;
  }

  [[nodiscard]] std::vector<StoredObject> describe_all(const std::string& folder) const override {
    std::vector<StoredObject> objects;
    for (const net::Bucket::Listed& object : listed(key_of(folder + "/"))) objects.push_back(described(object));
    return objects;
  }

  std::unique_ptr<Upload> create(const std::string& name) override {
    return std::make_unique<S3Upload>(bucket(), address_ + "/" + name,
                                      name.starts_with("versions/") || name.starts_with("commits/"));
  }

  void remove(const std::string& name) override {
    with_error_context("remove", address_ + "/" + name, [&] { bucket()->remove(key_of(name)); });
  }

 private:
  /// Looks the bucket up each time, so that an open dataset picks up renewed credentials.
  [[nodiscard]] std::shared_ptr<const net::Bucket> bucket() const { return net::Bucket::of(address_); }
  [[nodiscard]] std::string key_of(const std::string& name) const { return net::Bucket::key_in(address_ + "/" + name); }

  [[nodiscard]] std::vector<net::Bucket::Listed> listed(const std::string& prefix) const {
    return with_error_context("read", address_, [&] { return bucket()->list(prefix, false); });
  }

  static StoredObject described(const net::Bucket::Listed& object) {
    return {object.key.substr(object.key.rfind('/') + 1), object.size_bytes, object.age};
  }

  std::string address_;
  std::shared_ptr<net::BlockCache> blocks_;
  std::once_flag probed_;
};

}  // namespace

std::unique_ptr<Store> open_s3_store(const std::string& address, const CacheOptions& cache) {
  return std::make_unique<S3Store>(address, cache);
}

}  // namespace skimdex::storage
