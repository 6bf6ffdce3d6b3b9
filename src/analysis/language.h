#pragma once

#include "expr/request_language.h"
#include "skimdex/analysis.h"

namespace skimdex::analysis {

/// The limit on a name or a label, which the result repeats for each region, variation and group.
inline constexpr std::size_t kMaxTextBytes = 300;

/// Returns whether a region is written as `signal: signal`, so that its name stands for it already.
inline bool is_its_own_name(const Analysis::Region& region) {
  return region.steps.size() == 1 && region.steps[0].text == region.name.text;
}

/// Throws unless `name` can name a region, a variation or a histogram, which `what` says for the message.
void require_name(const Analysis::Text& name, std::string_view what);

/// Returns `later`, with the analysis's tables, definitions and regions before its own definitions.
expr::RequestLanguage with_names_of(const Analysis& analysis, expr::RequestLanguage later);

}  // namespace skimdex::analysis
