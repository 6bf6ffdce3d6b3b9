#pragma once

#include "answers/answers.h"
#include "execute/executor.h"

namespace skimdex::answers {

/// Sends only the requested entries and branches. It waits for, rather than refetches, what another call is fetching.
void answer_events(execute::Executor& executor, const execute::EventCall& call, const RecordSink& sink);

}  // namespace skimdex::answers
