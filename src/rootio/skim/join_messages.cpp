#include "rootio/skim/join_messages.h"

#include "base/fail.h"
#include "base/text.h"

namespace skimdex::rootio {

std::string join_error_text(std::string_view branch, std::string_view first_form, std::string_view first_file,
                            std::string_view second_form, std::string_view second_file) {
  return fmt::format("branch {} cannot be joined: it is {} in {}, but {} in {}", branch, first_form, first_file,
                     second_form, second_file);
}

void JoinChanges::add_notices(std::string_view tree, std::vector<std::string>& notices) const {
  if (!widened.empty()) {
    notices.push_back(fmt::format("{}: the files differ in types, so widened {}", tree, join_some(widened)));
  }
  if (filled_branches.empty()) return;
  notices.push_back(fmt::format("{}: filled in zeros or empty values for {}, absent from {}", tree,
                                join_some(std::vector(filled_branches.begin(), filled_branches.end())),
                                join_some(std::vector(filled_files.begin(), filled_files.end()), 3)));
}

}  // namespace skimdex::rootio
