// The server, the file system, pipelines and toolkits need libraries that would slow the start of every other command.
#include <unistd.h>

#include <filesystem>

#include "base/fail.h"
#include "commands.h"

namespace skimdex::cli {
namespace {

[[noreturn]] void hand_over(const Request& request) {
  const std::string path = std::filesystem::read_symlink("/proc/self/exe").parent_path() / "skimdex-service";
  ::execv(path.c_str(), request.arguments);
  fail_errno("start", path);
}

}  // namespace

Status Commands::serve() { hand_over(request_); }
Status Commands::mount() { hand_over(request_); }
Status Commands::add_token() { hand_over(request_); }
Status Commands::remove_token() { hand_over(request_); }
Status Commands::list_tokens() { hand_over(request_); }
Status Commands::run_pipeline() { hand_over(request_); }
Status Commands::run_rules() { hand_over(request_); }
Status Commands::check_rules() { hand_over(request_); }
Status Commands::count_in_logs() { hand_over(request_); }
Status Commands::pack_cat_as() { hand_over(request_); }

}  // namespace skimdex::cli
