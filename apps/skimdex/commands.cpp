#include "commands.h"

#include <filesystem>
#include <set>

namespace skimdex::cli {

Commands::Commands(const Request& request, Console& console)
    : request_(request),
      console_(console),
      format_(row_format(request)),
      run_(console.run_options(request.threads)),
      by_(split_lists(request.by)) {
  // A verb that runs once for each group would say the same again and again.
  run_.on_notice = [tell = run_.on_notice, is_repeated = !by_.empty(),
                    told = std::set<std::string>()](std::string_view notice) mutable {
    if (!is_repeated || told.emplace(notice).second) tell(notice);
  };
  // A command ends before it could use an event twice.
  run_.cache = {.enabled = !request.avoids_cache, .ram_bytes = 0};
  run_.scheduler = request.scheduler;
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

std::vector<Cell> Commands::cells_of(const Labels& group) const {
  std::vector<Cell> cells;
  cells.reserve(by_.size());
  for (const std::string& name : by_) cells.push_back(text_cell(group.at(name)));
  return cells;
}

void Commands::for_each_group(const Dataset& dataset, const Cut& cut,
                              const std::function<void(const Cut&, const std::vector<Cell>&)>& work) {
  Cut own = cut;
  for (const Labels& group : dataset.groups(by_, cut)) {
    own.labels = group;
    work(own, cells_of(group));
  }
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
