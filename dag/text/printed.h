// The short way through a node's line that stands exactly as LLVM prints it, as nearly all do.
#pragma once

#include "dag/text/syntax.h"

namespace lanefit::text {

/// Does what `parseNode` does, in one pass. Declines, without a fault, a line that is spaced or
/// spelled in any other way, or has a type that the context has not seen.
bool parsePrinted(const Context &context, const NodeLine &line, NodeSyntax &node);

} // namespace lanefit::text
