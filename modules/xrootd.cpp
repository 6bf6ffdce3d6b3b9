#include "net/xrootd.h"

#include <XProtocol/XProtocol.hh>
#include <XrdCl/XrdClDefaultEnv.hh>
#include <XrdCl/XrdClFile.hh>
#include <XrdCl/XrdClFileSystem.hh>
#include <algorithm>

namespace skimdex {
namespace {

using Kind = net::Xrootd::Failure::Kind;

/// Returns whether a "not found" error really means that the file's servers are down. A redirector uses the same code
/// for both, with a message such as "No servers are available to read the file".
bool is_for_lack_of_servers(std::string message) {
  std::ranges::transform(message, message.begin(), [](unsigned char c) { return std::tolower(c); });
  return message.find("no servers") != std::string::npos || message.find("eligible server") != std::string::npos;
}

Kind kind_of_answer(const XrdCl::XRootDStatus& status) {
  switch (status.errNo) {
    case kXR_NotFound: return is_for_lack_of_servers(status.GetErrorMessage()) ? Kind::kTransient : Kind::kMissing;
    case kXR_NotAuthorized:
    case kXR_AuthFailed: return Kind::kDenied;
    case kXR_isDirectory:
    case kXR_NotFile:
    case kXR_ArgInvalid:
    case kXR_Unsupported: return Kind::kPermanent;
    default: return Kind::kTransient;
  }
}

Kind kind_of(const XrdCl::XRootDStatus& status) {
  switch (status.code) {
    case XrdCl::errErrorResponse: return kind_of_answer(status);
    case XrdCl::errAuthFailed:
    case XrdCl::errLoginFailed: return Kind::kDenied;
    case XrdCl::errConnectionError:
    case XrdCl::errInvalidAddr:
    case XrdCl::errSocketTimeout: return Kind::kServerDown;
    case XrdCl::errOperationExpired: return Kind::kExpired;
    case XrdCl::errInvalidArgs: return Kind::kPermanent;
    default: return Kind::kTransient;
  }
}

void require_ok(const XrdCl::XRootDStatus& status) {
  if (!status.IsOK()) throw net::Xrootd::Failure{kind_of(status), status.ToStr()};
}

class OpenFile final : public net::Xrootd::File {
 public:
  explicit OpenFile(const std::string& url) { require_ok(file_.Open(url, XrdCl::OpenFlags::Read)); }

  std::uint64_t size() override {
    XrdCl::StatInfo* info = nullptr;
    require_ok(file_.Stat(false, info));
    return std::unique_ptr<XrdCl::StatInfo>(info)->GetSize();
  }

  std::string read(std::uint64_t offset, std::uint32_t size) override {
    std::string bytes(size, '\0');
    std::uint32_t got = 0;
    require_ok(file_.Read(offset, size, bytes.data(), got));
    bytes.resize(got);
    return bytes;
  }

 private:
  XrdCl::File file_;
};

class Library final : public net::Xrootd {
 public:
  [[nodiscard]] std::shared_ptr<File> open(const std::string& url) const override {
    return std::make_shared<OpenFile>(url);
  }

  [[nodiscard]] std::vector<std::string> list(const std::string& url) const override {
    const XrdCl::URL parsed(url);
    XrdCl::DirectoryList* answer = nullptr;
    // Behind a redirector, each server holds a part of the folder.
    const auto flags = XrdCl::DirListFlags::Stat | XrdCl::DirListFlags::Locate | XrdCl::DirListFlags::Merge;
    const XrdCl::XRootDStatus status = XrdCl::FileSystem(parsed).DirList(parsed.GetPathWithParams(), flags, answer);
    const std::unique_ptr<XrdCl::DirectoryList> entries(answer);
    require_ok(status);
    if (status.code == XrdCl::suPartial) throw Failure{Kind::kTransient, "not all of its servers list the folder"};
    std::vector<std::string> names;
    for (auto entry = entries->Begin(); entry != entries->End(); ++entry) {
      const XrdCl::StatInfo* info = (*entry)->GetStatInfo();
      names.push_back((*entry)->GetName() + (info != nullptr && info->TestFlags(XrdCl::StatInfo::IsDir) ? "/" : ""));
    }
    return names;
  }

  [[nodiscard]] bool answers(const std::string& server, int seconds) const override {
    const XrdCl::XRootDStatus status = XrdCl::FileSystem(XrdCl::URL(server)).Ping(seconds);
    return status.IsOK() || status.code == XrdCl::errErrorResponse;
  }
};

}  // namespace
}  // namespace skimdex

const skimdex::net::Xrootd* skimdex_xrootd(int timeout_seconds, int wait_seconds) {
  // By default the client retries for ten minutes, and then avoids the server for thirty. Our caller retries instead.
  XrdCl::Env& settings = *XrdCl::DefaultEnv::GetEnv();
  settings.PutInt("ConnectionRetry", 1);
  settings.PutInt("StreamErrorWindow", 0);
  settings.PutInt("TimeoutResolution", 1);
  for (const char* name : {"ConnectionWindow", "StreamTimeout"}) settings.PutInt(name, timeout_seconds);
  // Within this time the client obeys kXR_wait, and goes back to the redirector for another copy if a pool fails.
  settings.PutInt("RequestTimeout", std::min<int>(wait_seconds, UINT16_MAX));
  // A forked child then gets threads and connections of its own. The client ends the parent's TLS sessions on the
  // way, and the parent's next request connects again.
  settings.PutInt("RunForkHandler", 1);
  static const skimdex::Library kLibrary;
  return &kLibrary;
}
