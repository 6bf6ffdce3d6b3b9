#include <malloc.h>

#include "commands.h"
#include "seismic/verbs.h"

namespace skimdex::cli {

Status Commands::seismic() {
  // Each piece needs the memory that the last has freed. Giving that back would cost a page fault for each 4 kB.
  ::mallopt(M_MMAP_THRESHOLD, 32 << 20);
  ::mallopt(M_TRIM_THRESHOLD, 256 << 20);
  const auto write = std::ranges::count(request_.settings, "output", &StepSettings::value_type::first) > 0
                         ? write_output_if_read
                         : write_output;
  seismic::PrintedRows rows(format_, [&](std::string_view text) {
    console_.clear_progress();
    write(text);
  });
  const bool is_whole =
      seismic::run_verb(request_.verb, {request_.items, {}, StepReader(request_.settings, ""), rows, run_});
  return is_whole ? Status::kDone : Status::kPartial;
}

}  // namespace skimdex::cli
