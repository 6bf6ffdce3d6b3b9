// The command `serve`, and those on a server's tokens.
#include "base/text.h"
#include "server/tokens.h"
#include "skimdex/other_programs.h"

namespace skimdex::cli {
namespace {

constexpr std::uint64_t kRamCacheBytes = 500'000'000;

}  // namespace

Status run_server(const server::ServerOptions& options, Session& session) {
  RunOptions run = session.run;
  run.cache.ram_bytes = kRamCacheBytes;
  run.on_progress = nullptr;
  server::serve(options, run, server_extension(options));
  return Status::kDone;
}

Status run_token_add(const TokenRequest& request, Session& session) {
  write_output(server::add_token(request.file, request.user) + "\n");
  session.console.say("only its hash is stored. Give it to " + request.user + ", for the variable SKIMDEX_TOKEN");
  return Status::kDone;
}

Status run_token_remove(const TokenRequest& request, Session& session) {
  session.console.say("revoked " + counted(server::remove_tokens(request.file, request.user), "token"));
  return Status::kDone;
}

Status run_token_list(const TokenRequest& request, Session& /*session*/) {
  for (const std::string& user : server::token_users(request.file)) write_output(user + "\n");
  return Status::kDone;
}

}  // namespace skimdex::cli
