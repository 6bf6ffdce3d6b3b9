#include "hand_over.h"

namespace skimdex::cli {

Status Commands::seismic() { hand_over(request_, "skimdex-seismic"); }

}  // namespace skimdex::cli
