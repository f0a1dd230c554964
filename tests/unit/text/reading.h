// Shorthands for the tests of the text format.
#pragma once

#include "lanefit/text.h"

#include "llvm/ADT/StringExtras.h"

#include <gtest/gtest.h>

namespace lanefit::test {

inline std::string written(const Module &module) {
  std::string text;
  llvm::raw_string_ostream out(text);
  writeText(out, module, DataModel());
  return text;
}

/// The module in a text that must be free of faults.
inline Module read(const std::string &text, bool shareValues = true) {
  llvm::Expected<Module> module = readModule(text, DataModel(), {}, shareValues);
  if (module)
    return std::move(*module);
  ADD_FAILURE() << llvm::toString(module.takeError()) << "\nin:\n" << text;
  return {};
}

/// A text as it is written back. Doing so once more must change nothing.
inline std::string canonical(const std::string &text, bool shareValues = true) {
  const std::string once = written(read(text, shareValues));
  EXPECT_EQ(written(read(once)), once);
  return once;
}

/// The same without a dump's two header lines.
inline std::string nodes(const std::string &text) {
  return llvm::StringRef(canonical(text)).split("nodes:\n").second.drop_back().str();
}

/// `line:column: message` of the first fault.
inline std::string fault(const std::string &text) {
  llvm::Expected<Module> module = readModule(text, DataModel());
  return module ? "no fault" : llvm::toString(module.takeError());
}

inline std::string headerText() { return "Optimized lowered selection DAG: %bb.0 'f:'\n"; }

} // namespace lanefit::test
