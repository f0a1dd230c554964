// Reads the blocks of a function.
#pragma once

#include "dag/text/graph_reader.h"

namespace lanefit::text {

/// Removes a parameter or result: `name: type signext [part ...]`. The name may be missing.
bool takeParam(Context &context, StringRef &text, Param &param, StringRef &name);

/// Removes a list of them in parentheses. It may span lines and hold comments.
bool takeParams(Context &context, StringRef &text, std::vector<Param> &params,
                std::vector<StringRef> &names);

/// What the body of a function is read against.
struct FunctionText {
  StringRef header;
  std::vector<StringRef> paramNames;
  std::vector<NodeLine> lines; ///< Labels and nodes.
  bool hasBody = false;
};

/// Gives the function at a position its blocks. Every signature must be in the module already.
bool readBody(Context &context, GraphReader &graphs, const FunctionText &text, Module &module,
              const llvm::StringMap<uint32_t> &positions, size_t position);

} // namespace lanefit::text
