// These definitions are weak, so the program that does a command's work replaces its definition here.
#include "other_programs.h"

#include <unistd.h>

#include <filesystem>

#include "base/fail.h"

namespace skimdex::cli {
namespace {

constexpr const char* kServer = "skimdex-server";
constexpr const char* kToolkits = "skimdex-toolkits";

std::filesystem::path path_of_program(const char* program) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() / program;
}

[[noreturn]] void refuse_without(const char* program) {
  fail(ErrorCode::kUnsupported,
       "this needs the program {}, which is not installed; the conda package skimdex has it, and skimdex-core does not",
       program);
}

/// Replaces this process by `program`, with the same command line.
[[noreturn]] void hand_over(const Session& session, const char* program) {
  const std::string path = path_of_program(program);
  if (!std::filesystem::exists(path)) refuse_without(program);
  ::execv(path.c_str(), session.common.arguments);
  fail_errno("start", path);
}

}  // namespace

[[gnu::weak]] Status run_server(const server::ServerOptions& /*options*/, Session& session) {
  // The toolkits' program has the same server, with the routes of rules added.
  hand_over(session, std::filesystem::exists(path_of_program(kToolkits)) ? kToolkits : kServer);
}
[[gnu::weak]] server::MakeExtension server_extension(const server::ServerOptions& options) {
  if (!options.rules.empty()) refuse_without(kToolkits);
  return nullptr;
}
[[gnu::weak]] Status run_token_add(const TokenRequest& /*request*/, Session& session) { hand_over(session, kServer); }
[[gnu::weak]] Status run_token_remove(const TokenRequest& /*request*/, Session& session) {
  hand_over(session, kServer);
}
[[gnu::weak]] Status run_token_list(const TokenRequest& /*request*/, Session& session) { hand_over(session, kServer); }

[[gnu::weak]] Status run_mount(const MountRequest& /*request*/, Session& session) {
  hand_over(session, "skimdex-mount");
}

[[gnu::weak]] Status run_pipeline_file(const PipelineRequest& /*request*/, Session& session) {
  hand_over(session, kToolkits);
}
[[gnu::weak]] Status run_rules(const RulesRequest& /*request*/, Session& session) { hand_over(session, kToolkits); }
[[gnu::weak]] Status check_rules(const RulesRequest& /*request*/, Session& session) { hand_over(session, kToolkits); }
[[gnu::weak]] Status count_in_logs(const LogsRequest& /*request*/, Session& session) { hand_over(session, kToolkits); }
[[gnu::weak]] Status print_packed_records(const PackCatRequest& /*request*/, Session& session) {
  hand_over(session, kToolkits);
}

[[gnu::weak]] Status run_seismic(const SeismicRequest& /*request*/, Session& session) {
  hand_over(session, "skimdex-seismic");
}

}  // namespace skimdex::cli
