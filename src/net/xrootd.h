// The interface of the module that links XRootD's client, which takes longer to load than most commands take to run.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace skimdex::net {

/// Each call blocks, and makes a single attempt.
class Xrootd {
 public:
  struct Failure {
    enum class Kind : std::uint8_t {
      kMissing,
      kDenied,
      kServerDown,  ///< The server, or one that it redirects to.
      kExpired,     ///< The request would have had to wait too long.
      kTransient,
      kPermanent,
    };

    Kind kind;
    std::string cause;
  };

  class File {
   public:
    virtual ~File() = default;
    virtual std::uint64_t size() = 0;
    /// Returns fewer than `size` bytes if the file ends first.
    virtual std::string read(std::uint64_t offset, std::uint32_t size) = 0;
  };

  virtual ~Xrootd() = default;

  /// open(), list() and the methods of File throw a Failure.
  [[nodiscard]] virtual std::shared_ptr<File> open(const std::string& url) const = 0;
  /// Returns the names in a folder. Those of subfolders end with a slash.
  [[nodiscard]] virtual std::vector<std::string> list(const std::string& url) const = 0;
  /// Returns whether the server itself answers a ping in time, even if only with an error.
  [[nodiscard]] virtual bool answers(const std::string& server, int seconds) const = 0;
};

}  // namespace skimdex::net

/// The module's entry point. A server may be silent for `timeout_seconds`, and may defer a request for `wait_seconds`.
/// The user's own XRD_* settings override both.
extern "C" [[gnu::visibility("default")]] const skimdex::net::Xrootd* skimdex_xrootd(int timeout_seconds,
                                                                                     int wait_seconds);
