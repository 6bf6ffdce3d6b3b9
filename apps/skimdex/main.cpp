#include "base/waiting.h"
#include "parser.h"

namespace skimdex::cli {
namespace {

Status run(int argc, char** argv) {
  Console console;
  try {
    Parsed parsed;
    parse_arguments(argc, argv, parsed);
    if (!parsed.action) return Status::kDone;
    const ScopedWaitCallback cancellable(Console::throw_if_interrupted);
    Session session(parsed.common, console);
    return parsed.action(session);
  } catch (const OutputClosed&) {
    return Status::kDone;
  } catch (const Error& error) {
    console.say(error.what());
    if (error.code() == ErrorCode::kCancelled) Console::die_of_signal();
    return error.code() == ErrorCode::kBadRequest ? Status::kBadRequest : Status::kFailed;
  } catch (const std::exception& error) {
    console.say(error.what());
    return Status::kFailed;
  }
}

}  // namespace
}  // namespace skimdex::cli

int main(int argc, char** argv) { return static_cast<int>(skimdex::cli::run(argc, argv)); }
