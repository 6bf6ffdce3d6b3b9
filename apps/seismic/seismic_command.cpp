#include "commands.h"
#include "seismic/verbs.h"

namespace skimdex::cli {

Status Commands::seismic() {
  seismic::PrintedRows rows(format_, [&](std::string_view text) {
    console_.clear_progress();
    write_output(text);
  });
  const bool is_whole =
      seismic::run_verb(request_.verb, {request_.items, {}, StepReader(request_.settings, ""), rows, run_});
  return is_whole ? Status::kDone : Status::kPartial;
}

}  // namespace skimdex::cli
