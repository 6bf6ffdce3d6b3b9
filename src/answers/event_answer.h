#pragma once

#include "answers/answers.h"
#include "execute/executor.h"

namespace skimdex::answers {

/// Sends just the entries and branches that are wished for, and fetches none that another call is fetching.
void answer_events(execute::Executor& executor, const execute::EventCall& call, const RecordSink& sink);

}  // namespace skimdex::answers
