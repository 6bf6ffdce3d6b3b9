#include "commands.h"

#include <filesystem>

namespace skimdex::cli {

Commands::Commands(const Request& request, Console& console)
    : request_(request), console_(console), format_(row_format(request)), run_(console.run_options(request.threads)) {
  // A command ends before it could use an event twice.
  run_.cache = {.enabled = !request.avoids_cache, .ram_bytes = 0};
  for (const std::string& library : request.libraries) {
    std::error_code ignored;
    run_.libraries.push_back(std::filesystem::exists(library, ignored) ? std::filesystem::absolute(library).native()
                                                                       : library);
  }
}

Status Commands::status_of(const Dataset& dataset) {
  // A dataset's own gaps were reported when it was indexed.
  return dataset.version() == 0 && !dataset.skipped().empty() ? Status::kPartial : Status::kDone;
}

RowVisitor Commands::printing_with(RowPrinter& printer) {
  return [this, &printer](const Rows& rows) {
    console_.clear_progress();
    printer.add(rows);
  };
}

void Commands::conclude(const std::string& summary) {
  format_ == Format::kTable ? write_output("\n" + printable(summary, true) + "\n") : console_.say(summary);
}

}  // namespace skimdex::cli
