// What the checker needs to know of one function before it starts.
#pragma once

#include "dag/semantics/program.h"
#include "dag/semantics/unknowns.h"

#include <map>

namespace lanefit::eval {

struct Survey {
  Survey(const Program &program, const DataModel &model);

  const Program &program;
  uint64_t scalableLanes = 0;
  /// The most lanes of a reduction in which, on most inputs, most lanes do not count.
  Type searched;
  bool scalable = false;
  bool strict = false;
  bool loweredCalls = false;
  bool poisonLeaves = false;
  bool atomics = false;
  bool opaqueIntegers = false;
  bool computes = false; ///< Whether a result is defined may depend on the inputs.
  std::vector<APInt> constants;
  std::vector<APInt> rounded;
  /// The opaque nodes with one signature.
  struct Opaque {
    std::string_view name;
    Reach reach;
    size_t count = 0;
  };
  std::map<uint64_t, Opaque> opaque;

private:
  void add(const Plan &plan, Value node, const DataModel &model);
};

/// Finds the opaque nodes that cannot be paired. Gives the reason for which they leave a check
/// undecided; it is empty if there are none.
std::string findUnknowns(const Survey &early, const Survey &late, bool byLLVM, Unknowns &unknowns);

/// Whether a float that was read from seven digits might not be the one that the other side has.
/// One whose low bits are zero, such as 0.5, does not count here.
bool hasUnsharedGuess(const Survey &one, const Survey &other);

} // namespace lanefit::eval
