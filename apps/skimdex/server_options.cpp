// The options of the server, its tokens, and the mount.
#include "command.h"
#include "other_programs.h"

namespace skimdex::cli {
namespace {

void declare_serve(const Command& program) {
  const Command serve = program.add_command("serve", "Serve a folder of datasets over HTTP");
  server::ServerOptions& options = serve.runs(run_server);
  const auto add_bounded = [&](const char* name, unsigned& number, CLI::Range range, const char* help) {
    serve.add_number(name, number, help)->capture_default_str()->check(range.description(""));
  };
  serve.add_argument("FOLDER", options.folder, "FOLDER/NAME.skx is served as /NAME");
  serve.add_text("--upstream", options.upstream, "URL", "Serve a site from a cache in front of this server")
      ->excludes("FOLDER");
  add_bounded("--port", options.port, {0, 65535}, "0 takes a free one");
  serve.add_text("--host", options.host, "ADDRESS", "Any but loopback needs --tokens or --public")
      ->capture_default_str();
  serve.add_text("--tokens", options.tokens, "FILE", "Admit only the users that `skimdex token add` has put here");
  serve.add_flag("--public", options.is_public, "Admit anybody, and not only you")->excludes("--tokens");
  CLI::Option* certificate =
      serve.add_text("--tls-cert", options.certificate, "FILE", "The chain of certificates, as PEM");
  certificate->needs(serve.add_text("--tls-key", options.key, "FILE", "Its private key, as PEM")->needs(certificate));
  CLI::Option* rules = serve.add_text("--rules", options.rules, "FILE", "Let users keep rules, in this SQLite file")
                           ->excludes("--public");
  serve.add_list("--webhook-host", options.webhook_hosts, "HOST[:PORT]", "A host that their webhooks may go to")
      ->needs(rules);
  serve.add_text("--mqtt", options.mqtt, "mqtt://HOST/TOPIC", "Their broker; the topic's events go to all rules")
      ->needs(rules);
  add_bounded("--max-skims", options.max_skims, {1, 4096}, "Requests that read or write ROOT files at once");
  add_bounded("--max-queue", options.max_queued, {0, 4096}, "Such requests that may wait");
  add_bounded("--max-connections", options.max_connections_per_address, {1, 4096}, "Of one address at once");
  serve.add_size("--max-body", options.max_body_bytes, "Of a request; by default 16M");
  serve.add_size("--max-scratch", options.max_scratch_bytes, "Disk for answers, in TMPDIR; by default 20G");
  serve.add_work_options();
  serve.add_scheduler();
  serve.app().get_option("--scheduler")->excludes("--upstream");
}

void declare_tokens(const Command& program) {
  const Command token = program.add_group("token", "Add, remove or list the users of a server");
  const auto add = [&](const char* name, const char* help, auto run, bool takes_user) {
    const Command command = token.add_command(name, help);
    TokenRequest& request = command.runs(run);
    command.add_argument("FILE", request.file, "For `skimdex serve --tokens`")->required();
    if (takes_user) command.add_argument("USER", request.user, "A name for the log")->required();
  };
  add("add", "Make a token and print it, once", run_token_add, true);
  add("remove", "Revoke all tokens of a user", run_token_remove, true);
  add("ls", "List the users", run_token_list, false);
}

}  // namespace

void declare_server(const Command& program) {
  declare_serve(program);
  const Command mount = program.add_command("mount", "Show the files of served datasets in a folder");
  MountRequest& request = mount.runs(run_mount);
  mount.add_argument("URL", request.url, "A server, or one of its datasets")->required();
  mount.add_argument("MOUNTPOINT", request.folder, "An empty folder")->required();
  declare_tokens(program);
}

}  // namespace skimdex::cli
