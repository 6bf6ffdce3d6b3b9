// The commands that run until they are stopped, and those on a server's tokens.
#include "base/text.h"
#include "commands.h"
#include "mount/mount.h"
#include "server/tokens.h"

namespace skimdex::cli {
namespace {

constexpr std::uint64_t kRamCacheBytes = 500'000'000;

}  // namespace

Status Commands::serve() {
  RunOptions run = run_;
  run.cache.ram_bytes = kRamCacheBytes;
  run.on_progress = nullptr;
  skimdex::serve(request_.server, run);
  return Status::kDone;
}

Status Commands::mount() {
  skimdex::mount(request_.dataset, request_.mount_point, run_);
  return Status::kDone;
}

Status Commands::add_token() {
  write_output(skimdex::add_token(request_.server.tokens, request_.user) + "\n");
  console_.say("only its hash is stored. Give it to " + request_.user + ", for the variable SKIMDEX_TOKEN");
  return Status::kDone;
}

Status Commands::remove_token() {
  console_.say("revoked " + counted(remove_tokens(request_.server.tokens, request_.user), "token"));
  return Status::kDone;
}

Status Commands::list_tokens() {
  for (const std::string& user : token_users(request_.server.tokens)) write_output(user + "\n");
  return Status::kDone;
}

}  // namespace skimdex::cli
