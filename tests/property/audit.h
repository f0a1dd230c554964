// Everything that must hold of one legalization.
#pragma once

#include "lanefit/check.h"
#include "lanefit/legalize.h"

#include <string>

namespace lanefit::property {

/// How a case is legalized and checked.
struct Setup {
  Target target;
  Options options{};
  CheckOptions check{};
  /// Hold the output's size against the unroll limit, in place of the stages that run it.
  bool measuresSize = false;
  /// Run it all the same, if it has a loop.
  bool checksLoops = false;
};

struct Outcome {
  enum class Kind : uint8_t { Passed, Undecided, Refused, Failed };
  Kind kind = Kind::Passed;
  std::string message{}; ///< One line, which starts with the stage for a failure.
  std::string detail{};  ///< Whole lines.

  bool failed() const { return kind == Kind::Failed; }
  /// The message without its numbers and types, which failures of one cause share.
  std::string signature() const;
};

/// Legalizes a module. The output must be well-typed, conform to the target, refine the input, read
/// back from text, and stay the same when it is legalized again. A crash is a failure too.
Outcome audit(const Module &input, const Setup &setup);

/// The first type, operation or access of a function that the target does not allow; else empty.
std::string nonconformity(const Function &function, const Target &target);

/// A smaller module that fails in the same way.
Module reduce(Module input, const Setup &setup);

/// The nodes of a function, without its leaves.
size_t countNodes(const Function &function);

std::string textOf(const Module &module, const DataModel &model);

} // namespace lanefit::property
