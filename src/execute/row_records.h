// Rows on their way from a server to a client.
#pragma once

#include "execute/calls.h"

namespace skimdex {

/// Without the rows before `first`. Adds about its size to `bytes`.
RowsCall::Batch batch_of(const Rows& rows, std::size_t first, std::size_t& bytes);

/// Takes the batch's numbers. Throws if its parts do not fit together.
void visit_batch(const std::vector<std::string>& names, RowsCall::Batch& batch, const RowVisitor& visitor);

}  // namespace skimdex
