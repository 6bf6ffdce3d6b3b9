#pragma once

#include <deque>

#include "server/kept_skims.h"

namespace skimdex::server {

/// Lets a browser save a kept output by itself. It sends no token then, so a random ticket stands for one. Thread-safe.
class DownloadTickets {
 public:
  struct Download {
    std::shared_ptr<const KeptSkim> output;
    /// A key of KeptSkim::files.
    std::string file;
  };

  /// A ticket does not keep its output on disk.
  std::string issue(const Download& download);
  /// Returns nothing unless the ticket is valid. It stands in the log once it is used, so after that it serves only a
  /// client that resumes, and shows so by the file's `etag`.
  std::optional<Download> redeem(const std::string& ticket, const std::string& etag);

 private:
  struct Ticket {
    std::string secret;
    std::weak_ptr<const KeptSkim> output;
    std::string file;
    std::chrono::steady_clock::time_point issued = std::chrono::steady_clock::now();
    bool is_used = false;
  };

  std::mutex mutex_;
  /// The oldest comes first.
  std::deque<Ticket> tickets_;
};

}  // namespace skimdex::server
