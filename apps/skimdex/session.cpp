#include "session.h"

#include <filesystem>

#include "base/fail.h"
#include "base/option_lists.h"
#include "output/file_format.h"

namespace skimdex::cli {

Session::Session(const CommonOptions& common_options, Console& own_console)
    : common(common_options),
      console(own_console),
      format(format_of_file("rows." + common.format)),
      run(console.run_options(common.threads)) {
  // A command ends before it could use an event twice.
  run.cache = {.enabled = !common.avoids_cache, .ram_bytes = 0};
  run.scheduler = common.scheduler;
  for (const std::string& library : common.libraries) {
    std::error_code ignored;
    run.libraries.push_back(std::filesystem::exists(library, ignored) ? std::filesystem::absolute(library).native()
                                                                      : library);
  }
}

RowVisitor Session::printing_with(output::RowPrinter& printer) const {
  return [this, &printer](const Rows& rows) {
    console.clear_progress();
    printer.add(rows);
  };
}

void Session::conclude(const std::string& summary) const {
  format == output::Format::kTable ? write_output("\n" + output::printable(summary, true) + "\n")
                                   : console.say(summary);
}

void Session::report_skipped(const std::vector<SkippedFile>& skipped) const {
  for (const SkippedFile& file : skipped) console.say(fmt::format("skipped {}: {}", file.address, file.cause));
}

Status Session::report_faults(const std::vector<PackFault>& faults) const {
  for (const PackFault& fault : faults) console.say(output::printable(fault.name + ": " + fault.cause));
  return faults.empty() ? Status::kDone : Status::kPartial;
}

output::Format format_of_file(const std::string& path) {
  const auto named = output::format_by_extension(path);
  return named == output::FileFormat::kCsv         ? output::Format::kCsv
         : named == output::FileFormat::kJsonLines ? output::Format::kJsonLines
                                                   : output::Format::kTable;
}

OpenOptions DatasetArgument::read_options(const Session& session) const {
  OpenOptions all = options;
  if (!analysis_file.empty()) all.analysis = read_analysis(analysis_file, session.run);
  return all;
}

Cut CutArgument::read() const {
  Cut cut(text);
  if (shard) cut.shard = shard_in(*shard, "--shard");
  if (mask || data_mask) cut.mask = read_mask(mask ? *mask : *data_mask);
  cut.masks_only_data = masks_only_data || data_mask;
  return cut;
}

Status status_of(const Dataset& dataset) {
  // A dataset's own gaps were reported when it was indexed.
  return dataset.version() == 0 && !dataset.skipped().empty() ? Status::kPartial : Status::kDone;
}

}  // namespace skimdex::cli
