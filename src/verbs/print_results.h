// How the command line shows the results that are more than a row for each group. See Verb::print.
#pragma once

#include "verbs/verb.h"

namespace skimdex::verbs {

void print_cutflows(const ByGroup<Json>& results, const Arguments& arguments, Report& report);
void print_overlaps(const ByGroup<Json>& results, const Arguments& arguments, Report& report);
void print_histograms(const ByGroup<Json>& results, const Arguments& arguments, Report& report);
void print_explanation(const ByGroup<Json>& results, const Arguments& arguments, Report& report);

}  // namespace skimdex::verbs
