#include "server/download_tickets.h"

#include <fmt/ranges.h>
#include <openssl/crypto.h>
#include <openssl/rand.h>

namespace skimdex::server {
namespace {

constexpr std::chrono::minutes kUnusedTicketLife{5};
constexpr std::size_t kMaxTickets = 4096;

}  // namespace

std::string DownloadTickets::issue(const Download& download) {
  std::array<unsigned char, 16> bytes{};
  if (RAND_bytes(bytes.data(), bytes.size()) != 1) fail(ErrorCode::kFailed, "the system gave no random bytes");
  std::string secret = fmt::format("{:02x}", fmt::join(bytes, ""));
  const std::scoped_lock lock(mutex_);
  if (tickets_.size() == kMaxTickets) tickets_.pop_front();
  tickets_.push_back({secret, download.output, download.file});
  return secret;
}

std::optional<DownloadTickets::Download> DownloadTickets::redeem(const std::string& ticket, const std::string& etag) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find_if(tickets_, [&](const Ticket& each) {
    return each.secret.size() == ticket.size() && CRYPTO_memcmp(each.secret.data(), ticket.data(), ticket.size()) == 0;
  });
  std::shared_ptr<const KeptSkim> output = found == tickets_.end() ? nullptr : found->output.lock();
  if (!output) return std::nullopt;
  const bool is_valid = found->is_used ? etag == output->files.at(found->file).etag
                                       : std::chrono::steady_clock::now() - found->issued < kUnusedTicketLife;
  if (!is_valid) return std::nullopt;
  found->is_used = true;
  return Download{std::move(output), found->file};
}

}  // namespace skimdex::server
