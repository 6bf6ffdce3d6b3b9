#pragma once

#include "request.h"

namespace skimdex::cli {

enum class Status : std::uint8_t { kDone = 0, kFailed = 1, kBadRequest = 2, kPartial = 3 };

class Commands {
 public:
  Commands(const Request& request, Console& console);

  Status count();
  Status select();
  Status duplicates();
  Status compare();

  Status skim();
  Status pick();
  Status warm_cache();
  Status show_cache();
  Status clear_cache();

  Status cutflow();
  Status overlap();
  Status hist();

  Status explain();
  Status info();
  Status profiles();

  Status index();
  Status remove();
  Status relocate();
  Status compact();
  Status check();
  Status trust();
  Status sample();

  Status pack_add();
  Status pack_list();
  Status pack_cat();
  Status pack_extract();
  Status pack_remove();
  Status pack_compact();
  Status pack_check();
  Status pack_rebuild();

  /// `skimdex` hands these over to `skimdex-service`, so that no other command loads their libraries.
  Status serve();
  Status mount();
  Status add_token();
  Status remove_token();
  Status list_tokens();
  Status run_pipeline();
  Status run_rules();
  Status check_rules();
  Status count_in_logs();
  Status pack_cat_as();
  /// And this to `skimdex-seismic`.
  Status seismic();

 private:
  [[nodiscard]] Dataset open() const {
    return Dataset::open(request_.dataset, {request_.tree, request_.profile}, run_);
  }
  [[nodiscard]] Cut cut() const { return cut_of(request_, request_.cut); }
  static Status status_of(const Dataset& dataset);
  static std::string summary_of(const DatasetInfo& info);
  Status status_with(const std::vector<PackFault>& faults);
  Status tell_of(const PackReport& report, std::string_view deed);
  Status preview_index();
  /// Calls `work` with the cut of each group of --by, and the cells that its rows start with.
  void for_each_group(const Dataset& dataset, const Cut& cut,
                      const std::function<void(const Cut&, const std::vector<Cell>&)>& work);
  [[nodiscard]] std::vector<Cell> cells_of(const Labels& group) const;
  RowVisitor printing_with(RowPrinter& printer);
  /// Prints the rows that `verb` gives, in the format asked for, which may be "ids".
  void print_rows(const Dataset& dataset, const RowPrinter::Sink& sink,
                  const std::function<void(const std::vector<std::string>& columns, const RowVisitor&)>& verb);
  /// Under a table, or beside other formats on stderr.
  void conclude(const std::string& summary);
  void report(const SkimReport& skim, const std::string& output);
  void report(const std::vector<SkippedFile>& skipped);

  const Request& request_;
  Console& console_;
  Format format_;
  RunOptions run_;
  std::vector<std::string> by_;
};

}  // namespace skimdex::cli
