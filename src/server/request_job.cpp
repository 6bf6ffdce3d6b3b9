#include "server/request_job.h"

#include "base/waiting.h"
#include "client/wire.h"

namespace skimdex::server {
namespace {

constexpr std::size_t kMaxHeadBytes = 64 << 10;
constexpr std::size_t kPieceBytes = 128 << 10;
constexpr std::chrono::milliseconds kDisconnectPollInterval{200};

}  // namespace

void refuse_disconnected() { client::refuse(499, "left", "the client left"); }

RequestJob::RequestJob(Context& context, Gate& gate, std::string user, Work work)
    : context_(context), user_(std::move(user)), share_(context.scratch) {
  thread_ = std::thread([this, &gate, own = std::move(work)] { perform(gate, own); });
}

void RequestJob::stop() {
  is_abandoned_ = true;
  job_.is_cancelled = true;
  if (thread_.joinable()) thread_.join();
}

bool RequestJob::has_ended() {
  const std::scoped_lock lock(mutex_);
  return status_.has_ended;
}

void RequestJob::perform(Gate& gate, const Work& work) {
  for (attempt(gate, work); job_.was_preempted(); attempt(gate, work)) {
    start_over();
    // This is checked after start_over(), which may have undone the destructor's cancellation.
    if (is_abandoned_) return;
  }
  const std::scoped_lock lock(mutex_);
  status_.has_ended = true;
  changed_.notify_all();
}

void RequestJob::attempt(Gate& gate, const Work& work) {
  run_ = context_.run;
  run_.cancel = &job_.is_cancelled;
  run_.on_notice = [this](std::string_view notice) { notices_.emplace_back(notice); };
  try {
    const ScopedWaitCallback cancellable(run_);
    pass_.emplace(gate, "", job_);
    work(*this);
  } catch (const std::exception&) {
    failure_ = std::current_exception();
  }
  pass_.reset();
}

void RequestJob::start_over() {
  has_workers_ = false;
  version_ = 0;
  manifest_checksum_ = 0;
  notices_.clear();
  failure_ = nullptr;
  file_.reset();
  folder_.reset();
  share_.resize(0);
  const std::scoped_lock lock(mutex_);
  head_.clear();
  status_ = {};
  job_.reset();
}

Dataset RequestJob::open(const DatasetChoice& choice, const expr::RequestLanguage& language) {
  const ServedDatasets::Version served = context_.datasets.find(choice, run_);
  execute::OpenDataset dataset = served.dataset->with_language(language);
  dataset.resources = context_.resources;
  dataset.before_workers = [this] {
    if (!std::exchange(has_workers_, true)) pass_.emplace(context_.skims, user_, job_);
  };
  dataset.is_in_server = true;
  if (version_ == 0) {
    version_ = dataset.snapshot->version();
    manifest_checksum_ = served.manifest_checksum;
  }
  return dataset::as_dataset(std::move(dataset));
}

void RequestJob::write(std::string_view bytes, std::uint64_t weight) {
  const bool fits_head = !file_ && head_.size() + bytes.size() <= kMaxHeadBytes;
  if (!fits_head) {
    share_.resize(share_.bytes() + weight * bytes.size());
    if (!file_) file_.emplace(folder_.emplace(std::filesystem::temp_directory_path()).path() / "spool");
    file_->add(bytes);
  }
  const std::scoped_lock lock(mutex_);
  if (fits_head) head_ += bytes;
  status_.size += bytes.size();
  changed_.notify_all();
}

RequestJob::Status RequestJob::wait(const HasLeft& has_client_left, std::uint64_t size,
                                    std::chrono::milliseconds timeout) {
  const auto end = std::chrono::steady_clock::now() + timeout;
  while (true) {
    std::unique_lock lock(mutex_);
    const auto is_ready = [&] { return status_.has_ended || (status_.size > size && job_.try_to_commit()); };
    if (changed_.wait_for(lock, kDisconnectPollInterval, is_ready)) return status_;
    lock.unlock();
    if (context_.is_stopping) client::refuse(503, "stopping", "the server is stopping");
    if (has_client_left()) refuse_disconnected();
    if (std::chrono::steady_clock::now() >= end) return {};
  }
}

RequestJob::Status RequestJob::finish(const HasLeft& has_client_left) {
  const Status status = wait(has_client_left);
  if (failure_) std::rethrow_exception(failure_);
  return status;
}

std::string RequestJob::read(std::uint64_t offset) {
  std::unique_lock lock(mutex_);
  if (offset < head_.size() || offset == status_.size) return head_.substr(std::min(offset, head_.size()));
  const std::uint64_t place = offset - head_.size();
  const std::uint64_t size = std::min(kPieceBytes, status_.size - offset);
  lock.unlock();
  return read_part(file_->path(), place, size);
}

}  // namespace skimdex::server
