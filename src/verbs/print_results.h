// How the command line shows the results that are more than a row for each group. See Verb::print.
#pragma once

#include "verbs/verb.h"

namespace skimdex::verbs {

void print_cutflows(const Results& results, const Arguments& arguments, Report& report);
void print_overlaps(const Results& results, const Arguments& arguments, Report& report);
void print_histograms(const Results& results, const Arguments& arguments, Report& report);
void print_fill(const Results& results, const Arguments& arguments, Report& report);
void print_explanation(const Results& results, const Arguments& arguments, Report& report);

}  // namespace skimdex::verbs
