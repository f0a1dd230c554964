// What can be said of instruction selection without knowing any instruction. A back end says what
// its instructions do by choosing them: if what it selects for one conversion starts with the very
// instructions that it selects for others, then the one rests on the others.
#pragma once

#include "legalizer/bridge/tool/tool.h"

#include "llvm/CodeGen/ValueTypes.h"

#include <map>
#include <set>
#include <vector>

namespace lanefit::tool {

/// A cast between legal types with the same lanes.
struct Conversion {
  unsigned opcode; ///< Of the DAG.
  llvm::MVT::SimpleValueType from;
  llvm::MVT::SimpleValueType to;

  auto operator<=>(const Conversion &) const = default;
  /// Such as `fp_to_sint from v4f32 to v4i64`.
  std::string str() const;
};

/// A way to read the instructions of a conversion as those of simpler ones in turn.
struct Reading {
  std::vector<Conversion> steps;
  /// If not, unknown instructions follow, which take nothing but the result of the last step.
  bool isComplete = false;

  /// Such as `as fp_to_sint to v4i32, then sign_extend to v4i64`.
  std::string str() const;
};

/// A conversion that is right if one of its readings is.
struct Composition {
  Conversion whole;
  std::vector<Reading> readings;

  /// A function that does the conversion, as text.
  std::string meaning() const;
  /// One that follows a reading. Unknown instructions are right unless they are given poison.
  std::string meaning(const Reading &reading) const;
};

/// The conversions that reach the selector of one subtarget.
class Conversions {
public:
  /// Takes note of those in a DAG that has had its last phase.
  void collect(const llvm::SelectionDAG &dag);
  /// Compiles each by itself, and the simpler ones beside it. No other compilation may be running.
  /// If the back end gives up on them, there are none.
  std::vector<Composition> decompose(const Machine &machine) const;
  /// The first function in which a conversion was seen.
  const std::string &functionWith(const Conversion &cast) const { return seen.at(cast); }

private:
  std::map<Conversion, std::string> seen;
  unsigned addressSpace = 0; ///< One that the back end can store to.
  std::set<llvm::MVT::SimpleValueType> legalTypes;
  std::string triple;
  std::string attributes; ///< Those of a function that choose its subtarget, as IR spells them.
};

} // namespace lanefit::tool
