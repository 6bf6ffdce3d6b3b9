#include "base/waiting.h"
#include "grammar.h"

namespace skimdex::cli {
namespace {

Status run(int argc, char** argv) {
  Console console;
  try {
    Request request;
    const Action action = parse_arguments(argc, argv, request);
    if (action == nullptr) return Status::kDone;
    const ScopedWaitCallback cancellable(Console::throw_if_interrupted);
    return (Commands(request, console).*action)();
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
