#include "hand_over.h"

namespace skimdex::cli {

Status run_server(const server::ServerOptions& /*request*/, Session& session) { hand_over(session, "skimdex-service"); }
Status run_mount(const MountRequest& /*request*/, Session& session) { hand_over(session, "skimdex-service"); }
Status run_token_add(const TokenRequest& /*request*/, Session& session) { hand_over(session, "skimdex-service"); }
Status run_token_remove(const TokenRequest& /*request*/, Session& session) { hand_over(session, "skimdex-service"); }
Status run_token_list(const TokenRequest& /*request*/, Session& session) { hand_over(session, "skimdex-service"); }

}  // namespace skimdex::cli
