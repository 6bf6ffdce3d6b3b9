#include "mount/served_tree.h"

#include "client/client.h"
#include "execute/remote.h"
#include "execute/source_bytes.h"

namespace skimdex::mount {
namespace {

namespace fs = std::filesystem;

/// Reading ahead starts after this much has been read in order, and then goes as far ahead as has been read.
constexpr std::uint64_t kMinStreakBytes = 512 << 10;
constexpr std::uint64_t kFetchBytes = 2 << 20;
constexpr std::size_t kMaxFetches = 8;
/// The kernel's own reads come a little out of order.
constexpr std::uint64_t kSlackBytes = 256 << 10;

}  // namespace

OpenFile::OpenFile(Dataset dataset, std::uint64_t number, const RunOptions& run)
    : dataset_(std::move(dataset)),
      number_(number),
      size_(dataset::opened(dataset_).snapshot->file(number).source.stamp.size_bytes),
      run_(run) {
  dataset::opened(dataset_).require_unchanged({number}, run);
}

std::string OpenFile::read(std::uint64_t offset, std::uint64_t size) {
  const EntryRange wanted{std::min(offset, size_), std::min(offset + size, size_)};
  read_ahead(wanted);
  return execute::read_source_bytes(dataset::opened(dataset_), number_, {wanted}, run_);
}

void OpenFile::read_ahead(EntryRange wanted) {
  const std::scoped_lock lock(mutex_);
  if (wanted.begin > streak_.end + kSlackBytes || wanted.end + kSlackBytes < streak_.end) {
    streak_ = wanted;
    ahead_ = 0;
  }
  streak_.end = std::max(streak_.end, wanted.end);
  const std::uint64_t streak = streak_.end - streak_.begin;
  if (streak < kMinStreakBytes) return;
  std::erase_if(fetches_, [](const std::future<void>& fetch) {
    return fetch.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  });
  const std::uint64_t step = std::min(streak, kFetchBytes);
  const std::uint64_t horizon = std::min(size_, streak_.end + std::min(streak, kMaxFetches * kFetchBytes));
  for (ahead_ = std::max(ahead_, streak_.end); ahead_ < horizon && fetches_.size() < kMaxFetches; ahead_ += step) {
    // A failure stays in its future. The read that needs those bytes then tries for itself.
    fetches_.push_back(
        std::async(std::launch::async, [this, range = EntryRange{ahead_, std::min(size_, ahead_ + step)}] {
          execute::read_source_bytes(dataset::opened(dataset_), number_, {range},
                                     {.cancel = &is_closing_, .cache = run_.cache});
        }));
  }
}

ServedTree::ServedTree(const std::string& url, const RunOptions& run) : run_(run) {
  if (!net::is_url(url))
    fail(ErrorCode::kBadRequest, "mount takes http(s)://HOST or http(s)://HOST/NAME, and not {}", url);
  if (url.find_first_not_of('/', url.find('/', url.find("//") + 2)) != std::string::npos) {
    folders_.emplace("/", folder_of(Dataset::open(url, {}, run)));
  } else {
    client_ = std::make_shared<const client::Client>(url);
    names_ = client_->names_of("datasets", run);
  }
}

ServedTree::Folder ServedTree::folder_of(Dataset dataset) {
  Folder folder{std::move(dataset)};
  const std::vector<FileDescription> files = folder.dataset.files();
  for (const bool needs_numbers : {false, true}) {
    folder.numbers.clear();
    for (const FileDescription& file : files) {
      const std::string prefix = needs_numbers ? fmt::format("{:06}-", file.number) : "";
      folder.numbers.emplace(prefix + fs::path(file.address).filename().native(), file.number);
    }
    if (folder.numbers.size() == files.size()) break;
  }
  return folder;
}

const ServedTree::Folder* ServedTree::folder_at(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = folders_.find(path); found != folders_.end()) return &found->second;
  if (std::ranges::count(names_, path.substr(1)) == 0) return nullptr;
  execute::OpenDataset dataset = execute::open_remote(execute::Remote(client_, path.substr(1), 0, 0), nullptr, run_);
  dataset.resources = resources_;
  return &folders_.emplace(path, folder_of(dataset::as_dataset(std::move(dataset)))).first->second;
}

std::optional<ServedTree::Node> ServedTree::find(const std::string& path) {
  if (path == "/") return Node();
  const fs::path whole = path;
  if (client_ && whole.parent_path() == "/") {
    const std::scoped_lock lock(mutex_);
    if (std::ranges::count(names_, whole.filename().native()) == 0) names_ = client_->names_of("datasets", run_);
    return std::ranges::count(names_, whole.filename().native()) > 0 ? std::optional(Node()) : std::nullopt;
  }
  const Folder* folder = folder_at(whole.parent_path());
  if (folder == nullptr || !folder->numbers.contains(whole.filename())) return std::nullopt;
  return Node{false,
              dataset::opened(folder->dataset).snapshot->file(folder->numbers.at(whole.filename())).source.stamp};
}

std::vector<std::string> ServedTree::list(const std::string& folder) {
  if (client_ && folder == "/") {
    const std::scoped_lock lock(mutex_);
    return names_ = client_->names_of("datasets", run_);
  }
  std::vector<std::string> names;
  if (const Folder* found = folder_at(folder)) {
    for (const auto& [name, number] : found->numbers) names.push_back(name);
  }
  return names;
}

std::unique_ptr<OpenFile> ServedTree::open(const std::string& path) {
  const fs::path whole = path;
  const Folder* folder = folder_at(whole.parent_path());
  if (folder == nullptr || !folder->numbers.contains(whole.filename())) return nullptr;
  return std::make_unique<OpenFile>(folder->dataset, folder->numbers.at(whole.filename()), run_);
}

}  // namespace skimdex::mount
