// Stands in for the toolkits where SKIMDEX_WITH_TOOLKITS is off.
#include "base/fail.h"
#include "skimdex/other_programs.h"

namespace skimdex::cli {
namespace {

[[noreturn]] void refuse_toolkit() { fail(ErrorCode::kUnsupported, "this skimdex was built without its toolkits"); }

}  // namespace

server::MakeExtension server_extension(const server::ServerOptions& options) {
  if (!options.rules.empty()) refuse_toolkit();
  return nullptr;
}

Status run_pipeline_file(const PipelineRequest& /*request*/, Session& /*session*/) { refuse_toolkit(); }
Status run_rules(const RulesRequest& /*request*/, Session& /*session*/) { refuse_toolkit(); }
Status check_rules(const RulesRequest& /*request*/, Session& /*session*/) { refuse_toolkit(); }
Status count_in_logs(const LogsRequest& /*request*/, Session& /*session*/) { refuse_toolkit(); }
Status print_packed_records(const PackCatRequest& /*request*/, Session& /*session*/) { refuse_toolkit(); }
Status run_seismic(const SeismicRequest& /*request*/, Session& /*session*/) { refuse_toolkit(); }

}  // namespace skimdex::cli
