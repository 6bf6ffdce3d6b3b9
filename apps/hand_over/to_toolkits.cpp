#include "hand_over.h"

namespace skimdex::cli {

Status run_pipeline_file(const PipelineRequest& /*request*/, Session& session) {
  hand_over(session, "skimdex-service");
}
Status run_rules(const RulesRequest& /*request*/, Session& session) { hand_over(session, "skimdex-service"); }
Status check_rules(const RulesRequest& /*request*/, Session& session) { hand_over(session, "skimdex-service"); }
Status count_in_logs(const LogsRequest& /*request*/, Session& session) { hand_over(session, "skimdex-service"); }
Status print_packed_records(const PackCatRequest& /*request*/, Session& session) {
  hand_over(session, "skimdex-service");
}

}  // namespace skimdex::cli
