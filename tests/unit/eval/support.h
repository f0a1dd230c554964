// Runs and checks functions that are given as text.
#pragma once

#include "lanefit/check.h"
#include "lanefit/text.h"

#include "llvm/ADT/StringExtras.h"

#include <gtest/gtest.h>

namespace lanefit::test {

/// The text's last function is the one that is run or checked.
inline Module parse(const std::string &text, const DataModel &model) {
  llvm::Expected<Module> module = readModule(text, model);
  if (module)
    return std::move(*module);
  ADD_FAILURE() << toString(module.takeError()) << "\n" << text;
  return {{Function{}}};
}

/// All that a run shows, on one line: results, writes, exceptions in braces, and `trap`.
inline std::string outcome(const Module &module, const DataModel &model,
                           const RunOptions &options) {
  llvm::Expected<RunResult> result = run(module.functions.back(), model, options, &module);
  if (!result)
    return "error: " + toString(result.takeError());
  if (!result->trap.empty())
    return "trap";
  std::vector<std::string> shown;
  for (const Binding &value : result->results)
    shown.push_back(value.value);
  for (const Binding &write : result->writes)
    shown.push_back(write.name + ": " + write.value);
  if (!result->exceptions.empty())
    shown.push_back("{" + result->exceptions + "}");
  return llvm::join(shown, " | ");
}

/// A function of one block. `;` separates the lines of `body`.
inline std::string function(const std::string &signature, std::string body) {
  std::replace(body.begin(), body.end(), ';', '\n');
  return "function @f" + signature + " {\n" + body + "\n}\n";
}

} // namespace lanefit::test
