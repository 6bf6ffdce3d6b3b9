// What the program writes: results to stdout, and all else to stderr.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "skimdex/run_options.h"

namespace skimdex::cli {

/// Thrown when whoever reads stdout has stopped, as `head` does.
struct OutputClosed : std::exception {};

void write_output(std::string_view text);
/// Ignores a reader that has left. It is for commands that must finish their work, or give their status, all the same.
void write_output_if_read(std::string_view text);

/// Returns a text such as "12.3 MB".
std::string size_text(std::uint64_t bytes);

class Console {
 public:
  /// Returns options that print to this console. It also makes SIGINT, SIGTERM and SIGHUP cancel the work.
  RunOptions run_options(unsigned threads);
  void say(std::string_view message);
  void clear_progress();
  /// Ends the process as the signal that cancelled the work would have.
  [[noreturn]] static void die_of_signal();
  static void throw_if_interrupted();
  /// From now on, the first signal cancels nothing, and only sets the flag that this returns.
  static const std::atomic<bool>* stop_gently();

 private:
  void show_progress(std::string_view stage, std::uint64_t done, std::uint64_t total);

  std::chrono::steady_clock::time_point last_drawn_ = std::chrono::steady_clock::now();
  bool is_drawn_ = false;
};

}  // namespace skimdex::cli
