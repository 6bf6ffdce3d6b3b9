// The commands that `skimdex` hands over to other programs. Their libraries would slow the start of every command, and
// some of them are not part of the core's package.
#pragma once

#include "server/server.h"
#include "session.h"

namespace skimdex::cli {

/// Options by the names that a pipeline or Python would give them.
using SettingTexts = std::vector<std::pair<std::string, std::string>>;

struct MountRequest {
  std::string url;
  std::string folder;
};

struct TokenRequest {
  std::string file;
  std::string user;
};

Status run_server(const server::ServerOptions& options, Session& session);
Status run_mount(const MountRequest& request, Session& session);
Status run_token_add(const TokenRequest& request, Session& session);
Status run_token_remove(const TokenRequest& request, Session& session);
Status run_token_list(const TokenRequest& request, Session& session);

// The rest belongs to the toolkits.

/// Returns what adds the toolkits' routes to a server, or null in a program without the toolkits.
server::MakeExtension server_extension(const server::ServerOptions& options);

struct PipelineRequest {
  std::string file;
  bool force = false;
};

struct RulesRequest {
  std::string file;
  std::vector<std::string> events;
  bool is_dry_run = false;
  SettingTexts settings;
};

struct LogsRequest {
  std::vector<std::string> files;
  std::vector<std::string> keywords;
  std::vector<std::string> regexes;
  bool ignores_case = false;
  std::string capture;
  std::uint64_t top = 0;
  std::vector<std::string> by;
};

struct PackCatRequest {
  std::string store;
  std::vector<std::string> names;
  /// "jsonl" or "xml" prints the files' records, and empty their bytes.
  std::string records_form;
  std::string file_field;
  SettingTexts settings;
};

struct SeismicRequest {
  std::string verb;
  std::vector<std::string> files;
  SettingTexts settings;
};

Status run_pipeline_file(const PipelineRequest& request, Session& session);
Status run_rules(const RulesRequest& request, Session& session);
Status check_rules(const RulesRequest& request, Session& session);
Status count_in_logs(const LogsRequest& request, Session& session);
Status print_packed_records(const PackCatRequest& request, Session& session);
Status run_seismic(const SeismicRequest& request, Session& session);

}  // namespace skimdex::cli
