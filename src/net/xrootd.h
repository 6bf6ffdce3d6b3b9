// What the module that links XRootD's client offers. Loading that library takes longer than most commands do.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace skimdex {

/// Each call is one try, and blocks.
class Xrootd {
 public:
  struct Failure {
    enum class Kind : std::uint8_t {
      kMissing,
      kDenied,
      kServerDown,  ///< The server, or one that it redirects to.
      kExpired,     ///< The request would have had to wait too long.
      kPassing,
      kLasting,
    };

    Kind kind;
    std::string cause;
  };

  class File {
   public:
    virtual ~File() = default;
    virtual std::uint64_t size() = 0;
    /// Fewer bytes where the file ends.
    virtual std::string read(std::uint64_t offset, std::uint32_t size) = 0;
  };

  virtual ~Xrootd() = default;

  /// These, and File's, throw a Failure.
  [[nodiscard]] virtual std::shared_ptr<File> open(const std::string& url) const = 0;
  /// The names of folders end with a slash.
  [[nodiscard]] virtual std::vector<std::string> list(const std::string& url) const = 0;
  /// Whether the server itself answers a ping in time, if only with an error.
  [[nodiscard]] virtual bool answers(const std::string& server, int seconds) const = 0;
};

}  // namespace skimdex

/// A server may be silent for `patience_seconds`, and put a request off for `wait_seconds`. The user's own XRD_*
/// settings win over both.
extern "C" [[gnu::visibility("default")]] const skimdex::Xrootd* skimdex_xrootd(int patience_seconds, int wait_seconds);
