// All of a module's text but its functions: globals, aliases, constructors and assembly.
#pragma once

#include "dag/text/context.h"

namespace lanefit::text {

/// Whether a line starts one of those.
bool isDataHeader(StringRef line);

/// Reads them into a module.
class DataReader {
public:
  DataReader(Context &context, Module &module) : context(context), module(module) {}

  /// Reads the one at the start of `text`, and leaves what follows its last word. `symbol`
  /// receives the name that it defines, if any.
  bool read(StringRef &text, std::string &symbol);

private:
  bool readGlobal(StringRef &text, Global &global);
  bool readAlias(StringRef &text, Alias &alias);
  bool readRoutine(StringRef &text, Initializer &routine);
  bool takeItem(StringRef &text, Global &global);
  bool takeTyped(StringRef &text, Global &global);
  bool takeSymbol(StringRef &text, std::string &name);
  bool takeAddend(StringRef &text, int64_t &addend);
  bool grow(StringRef at, Global &global, uint64_t bytes);
  bool append(StringRef at, Global &global, StringRef bytes);

  Context &context;
  Module &module;
  uint64_t stored = 0; // The bytes of all globals so far.
};

} // namespace lanefit::text
