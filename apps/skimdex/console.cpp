#include "console.h"

#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <system_error>
#include <utility>

#include "output/row_printer.h"
#include "skimdex/error.h"

namespace skimdex::cli {
namespace {

// A signal handler can reach only globals.
std::atomic<bool> is_cancelled;
std::atomic<bool> stops_gently;
std::atomic<bool> is_asked_to_stop;
std::atomic<int> cancelling_signal;

void cancel(int signal) {
  cancelling_signal = signal;
  (stops_gently && !is_asked_to_stop ? is_asked_to_stop : is_cancelled) = true;
}

bool write_unless_closed(std::string_view text) {
  while (!text.empty()) {
    Console::throw_if_interrupted();
    const ssize_t written = ::write(STDOUT_FILENO, text.data(), text.size());
    if (written >= 0) {
      text.remove_prefix(written);
    } else if (errno == EPIPE) {
      return false;
    } else if (errno != EINTR) {
      throw Error(ErrorCode::kFailed, "cannot write the output: " + std::generic_category().message(errno));
    }
  }
  return true;
}

}  // namespace

void write_output(std::string_view text) {
  if (!write_unless_closed(text)) throw OutputClosed();
}

void write_output_if_read(std::string_view text) { write_unless_closed(text); }

std::string size_text(std::uint64_t bytes) {
  if (bytes < 1000) return fmt::format("{} bytes", bytes);
  double size = static_cast<double>(bytes) / 1000;
  const char* prefix = "kMGTPE";
  for (; size >= 999.95; ++prefix) size /= 1000;
  return fmt::format("{:.1f} {}B", size, *prefix);
}

void Console::throw_if_interrupted() {
  if (is_cancelled) throw Error(ErrorCode::kCancelled, "interrupted");
}

const std::atomic<bool>* Console::stop_gently() {
  stops_gently = true;
  return &is_asked_to_stop;
}

RunOptions Console::run_options(unsigned threads) {
  struct sigaction action{};
  action.sa_handler = cancel;
  // A second signal ends the process at once.
  action.sa_flags = static_cast<int>(SA_RESETHAND);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction inherited{};
    ::sigaction(signal, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN) ::sigaction(signal, &action, nullptr);
  }
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  RunOptions run{
      .threads = threads, .on_notice = [this](std::string_view message) { say(message); }, .cancel = &is_cancelled};
  if (::isatty(STDERR_FILENO) != 0) {
    run.on_progress = [this](std::string_view stage, std::uint64_t done, std::uint64_t total) {
      show_progress(stage, done, total);
    };
  }
  return run;
}

void Console::say(std::string_view message) {
  clear_progress();
  std::fputs(fmt::format("skimdex: {}\n", output::printable(message, true)).c_str(), stderr);
}

void Console::clear_progress() {
  if (std::exchange(is_drawn_, false)) std::fputs("\r\x1b[K", stderr);
}

void Console::show_progress(std::string_view stage, std::uint64_t done, std::uint64_t total) {
  constexpr std::uint64_t kWidth = 30;
  if (done >= total) return clear_progress();
  const auto now = std::chrono::steady_clock::now();
  if (now - last_drawn_ < std::chrono::milliseconds(200)) return;
  last_drawn_ = now;
  is_drawn_ = true;
  const std::string bar(done * kWidth / total, '#');
  std::fputs(fmt::format("\r{} [{:<{}}] {} of {} files\x1b[K", stage, bar, kWidth, done, total).c_str(), stderr);
}

void Console::die_of_signal() {
  std::raise(cancelling_signal);
  std::_Exit(1);
}

}  // namespace skimdex::cli
