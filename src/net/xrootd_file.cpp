#include "net/xrootd_file.h"

#include <dlfcn.h>

#include <future>
#include <thread>

#include "base/installed.h"
#include "base/text.h"
#include "base/waiting.h"
#include "net/address.h"
#include "net/retry.h"
#include "net/xrootd.h"

namespace skimdex::net {
namespace {

const Xrootd& xrootd() {
  static const Xrootd* const kLibrary = [] {
    void* module = ::dlopen(installed_file("lib/libskimdex_xrootd.so").c_str(), RTLD_LAZY);
    if (module == nullptr) fail(ErrorCode::kUnsupported, "cannot load XRootD's client: {}", ::dlerror());
    const auto start = reinterpret_cast<decltype(&skimdex_xrootd)>(::dlsym(module, "skimdex_xrootd"));
    return start(static_cast<int>(storage_timeout().count()), static_cast<int>(longest_storage_wait().count()));
  }();
  return *kLibrary;
}

/// Runs `call` on a thread that can be abandoned, since XRootD's calls cannot be interrupted. `call` must own its data.
template <typename Call>
auto run_detached(Call call) {
  std::packaged_task<decltype(call())()> task(std::move(call));
  auto result = task.get_future();
  std::thread(std::move(task)).detach();
  while (result.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) run_wait_callbacks();
  return result.get();
}

bool xrootd_server_answers(const std::string& server) {
  const auto seconds = static_cast<int>(storage_timeout().count());
  // XRootD's client counts in whole seconds, so the first second may be over at once.
  return run_detached([&library = xrootd(), server, seconds] { return library.answers(server, seconds + 1); });
}

[[noreturn]] void fail_for(const Xrootd::Failure& failure, std::string_view server) {
  using Kind = Xrootd::Failure::Kind;
  const std::string_view cause =
      trimmed(failure.cause.c_str());  // NOLINT(readability-redundant-string-cstr): ends at a NUL
  if (failure.kind == Kind::kMissing) throw FileMissing();
  if (failure.kind == Kind::kDenied) fail_denied(server, cause, kGridAdvice);
  if (failure.kind == Kind::kPermanent) fail(ErrorCode::kFailed, "{}", cause);
  const std::string message = fmt::format("{} cannot be reached: {}", server, cause);
  if (failure.kind == Kind::kServerDown)
    throw ServerDown(server, message, std::bind_front(xrootd_server_answers, std::string(server)));
  // The client has done all the waiting that is allowed.
  if (failure.kind == Kind::kExpired) throw ServerBusy(message, std::chrono::seconds::max());
  throw Error(ErrorCode::kUnreachable, message);
}

/// Calls run_detached(), and turns a Failure into an Error.
template <typename Call>
auto call_detached(std::string_view server, Call call) {
  try {
    return run_detached(std::move(call));
  } catch (const Xrootd::Failure& failure) {
    fail_for(failure, server);
  }
}

class XrootdFile final : public RemoteFile {
 public:
  explicit XrootdFile(std::string url) : url_(std::move(url)) {
    with_retries(server_of(url_), [&] { connect(); });
  }

  std::string read(EntryRange bytes) override {
    std::string part;
    with_retries(server_of(url_), [&] {
      if (!file_) connect();
      // After a failure the file is opened anew, perhaps on another server.
      std::shared_ptr<Xrootd::File> file = std::move(file_);
      part = call_detached(server_of(url_), [file, bytes] { return file->read(bytes.begin, bytes.end - bytes.begin); });
      file_ = std::move(file);
    });
    if (part.size() != bytes.end - bytes.begin) fail(ErrorCode::kSourceChanged, "it changed while it was read");
    return part;
  }

 private:
  void connect() {
    const auto [file, size, start] = call_detached(server_of(url_), [&library = xrootd(), url = url_] {
      const std::shared_ptr<Xrootd::File> opened = library.open(url);
      const std::uint64_t bytes = opened->size();
      return std::tuple(opened, bytes, opened->read(0, kStampedBytes));
    });
    const FileStamp before = stamp();
    set_stamp(size, start);
    if (before != FileStamp() && before != stamp()) fail(ErrorCode::kSourceChanged, "it changed while it was read");
    file_ = file;
  }

  std::string url_;
  std::shared_ptr<Xrootd::File> file_;
};

}  // namespace

std::unique_ptr<RemoteFile> open_xrootd_file(const std::string& url) { return std::make_unique<XrootdFile>(url); }

std::vector<std::string> list_xrootd_folder(const std::string& folder, std::size_t depth) {
  std::vector<std::string> names;
  with_retries(server_of(folder), [&] {
    names = call_detached(server_of(folder), [&library = xrootd(), folder] { return library.list(folder); });
  });
  std::vector<std::string> paths;
  for (const std::string& name : names) {
    if (!name.ends_with('/')) {
      paths.push_back(name);
    } else if (depth > 0 && !name.starts_with('.')) {
      for (const std::string& inner : list_xrootd_folder(folder + name, depth - 1)) paths.push_back(name + inner);
    }
  }
  return paths;
}

}  // namespace skimdex::net
