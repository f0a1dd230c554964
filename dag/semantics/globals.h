// The data of a module, as a run sees it.
//
// A function may be called at any time, so a check knows the contents of constants only. A run
// that starts the program also has what its variables start with.
#pragma once

#include "dag/data.h"
#include "dag/semantics/value.h"
#include "lanefit/data_model.h"

#include "llvm/ADT/StringSet.h"

#include <optional>

namespace lanefit::eval {

class Machine;
class Program;
struct Trial;

/// The most bytes that the variables of a program may spell out, if it is to be run.
constexpr uint64_t MostRunDataMiB = 16;

/// The globals that a program can reach.
class Globals {
public:
  Globals(const Module *module, const DataModel &model, bool startsProgram);

  /// Notes that the program takes the address of a symbol. Appends the names of all that this
  /// leads to and that are no globals of the module, such as the functions in a table.
  void reach(llvm::StringRef name, std::vector<std::string> &others);
  /// What a symbol stands for, after any aliases.
  llvm::StringRef resolve(llvm::StringRef name, int64_t &offset) const {
    return index ? index->resolve(name, offset) : name;
  }
  /// The definition of a global that was reached.
  const Global *find(llvm::StringRef name) const;
  /// Whether a symbol is a function of the module or the label of a block. Only a run asks.
  bool isCode(llvm::StringRef name) const { return code.contains(name); }

  struct Entry {
    const Global *global;
    bool isKnown; ///< It gets a place of its own, and its contents.
    bool isFixed; ///< Besides, it has bounds and cannot be written.
  };
  const DataModel &model;
  std::vector<Entry> reached;
  uint64_t knownBytes = 0;
  /// What runs before the entry function, in order.
  std::vector<const Function *> constructors;

private:
  const Module *module;
  bool startsProgram;
  std::optional<DataIndex> index; // Made for the first symbol.
  llvm::StringSet<> seen;
  llvm::StringSet<> code;
  uint64_t fixedBytes = 0;
};

/// Gives the known globals of a program their addresses.
void placeGlobals(Trial &trial, const Program &program, bool isNew);
/// Puts their contents in place, and runs the constructors.
void startProgram(Machine &machine);

/// The address of a global, a function or a block.
Bits symbolAddress(Machine &machine, llvm::StringRef symbol, Type type);
/// An address that is an input, but for that no two share one. `symbol` is empty if it has none.
Bits outsideAddress(Machine &machine, const std::string &input, llvm::StringRef symbol, Type type);

/// Gives each `byval` parameter of the function that has just been called a copy of its own.
void copyByValue(Machine &machine, llvm::MutableArrayRef<Datum> arguments);

/// A number for all that attributes say on how a call is made; zero if they say nothing.
uint64_t conventionOf(const Attributes &attributes, ArrayRef<Param> params);

/// The first global that both programs reach, and that starts with other contents in the second.
const Global *changedGlobal(const Program &before, const Program &after);

} // namespace lanefit::eval
