// The two kinds of text.
#pragma once

#include "dag/text/context.h"

namespace lanefit::text {

/// Finds the dumps, or else the fragments of one, in a log or a message.
Document readDumps(Context &context);

/// Whether a line starts a function or a declaration.
bool isFunctionHeader(StringRef line);
/// A fault in a function is kept in its status, and one in the data is the result.
llvm::Expected<Document> readFunctions(Context &context);

} // namespace lanefit::text
