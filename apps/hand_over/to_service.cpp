#include "hand_over.h"

namespace skimdex::cli {

Status Commands::serve() { hand_over(request_, "skimdex-service"); }
Status Commands::mount() { hand_over(request_, "skimdex-service"); }
Status Commands::add_token() { hand_over(request_, "skimdex-service"); }
Status Commands::remove_token() { hand_over(request_, "skimdex-service"); }
Status Commands::list_tokens() { hand_over(request_, "skimdex-service"); }
Status Commands::run_pipeline() { hand_over(request_, "skimdex-service"); }
Status Commands::run_rules() { hand_over(request_, "skimdex-service"); }
Status Commands::check_rules() { hand_over(request_, "skimdex-service"); }
Status Commands::count_in_logs() { hand_over(request_, "skimdex-service"); }
Status Commands::pack_cat_as() { hand_over(request_, "skimdex-service"); }

}  // namespace skimdex::cli
