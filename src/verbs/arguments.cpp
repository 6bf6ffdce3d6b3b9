#include "verbs/arguments.h"

#include "base/fail.h"
#include "base/text.h"

namespace skimdex::verbs {

std::vector<std::string> Arguments::list(const std::string& name) const {
  return has(name) ? values.at(name) : std::vector<std::string>();
}

std::string Arguments::text(const std::string& name) const {
  return has(name) && !values.at(name).empty() ? values.at(name)[0] : "";
}

std::uint64_t Arguments::number(const std::string& name) const {
  const std::optional<std::uint64_t> given = has(name) ? count_in(text(name)) : 0;
  if (!given) fail(ErrorCode::kBadRequest, "{}{} takes a whole number, and not '{}'", prefix, name, text(name));
  return *given;
}

bool Arguments::flag(const std::string& name) const {
  const std::string given = has(name) ? lower_case(text(name)) : "false";
  if (given == "false" || given == "0") return false;
  if (given == "true" || given == "1" || given.empty()) return true;
  fail(ErrorCode::kBadRequest, "{}{} takes true or false, and not '{}'", prefix, name, given);
}

}  // namespace skimdex::verbs
