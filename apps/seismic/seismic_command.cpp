#include <malloc.h>

#include "seismic/verbs.h"
#include "skimdex/other_programs.h"

namespace skimdex::cli {

Status run_seismic(const SeismicRequest& request, Session& session) {
  // Each piece needs the memory that the last has freed. Giving that back would cost a page fault for each 4 kB.
  ::mallopt(M_MMAP_THRESHOLD, 32 << 20);
  ::mallopt(M_TRIM_THRESHOLD, 256 << 20);
  const auto write = std::ranges::count(request.settings, "output", &StepSettings::value_type::first) > 0
                         ? write_output_if_read
                         : write_output;
  seismic::PrintedRows rows(session.format, [&](std::string_view text) {
    session.console.clear_progress();
    write(text);
  });
  const bool is_whole = seismic::run_verb(
      request.verb, {request.files, {}, pipeline::StepReader(request.settings, ""), rows, session.run});
  return is_whole ? Status::kDone : Status::kPartial;
}

}  // namespace skimdex::cli
