#include "hand_over.h"

namespace skimdex::cli {

Status run_seismic(const SeismicRequest& /*request*/, Session& session) { hand_over(session, "skimdex-seismic"); }

}  // namespace skimdex::cli
