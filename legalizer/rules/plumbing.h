// Registers, calls, control flow and opaque nodes.
#pragma once

#include "legalizer/rules/rules.h"

namespace lanefit {

/// The same node on other operands and result types, with all its results.
Vals remake(Builder &b, const InputNode &input, llvm::ArrayRef<Type> types,
            llvm::ArrayRef<Val> args, std::optional<Payload> payload = std::nullopt);
/// The same node on other operands, with each result in its legal parts. `fillOf` says, for the
/// position of a result, what the node leaves in the spare bits of those.
Vals remakeInParts(Builder &b, const InputNode &input, llvm::ArrayRef<Val> args,
                   llvm::function_ref<Fill(size_t)> fillOf,
                   std::optional<Payload> payload = std::nullopt);

/// For the plumbing shape.
Vals lowerPlumbing(Builder &b, const InputNode &input, const Surroundings &around);

/// For an opaque node with a type that is not legal.
Vals lowerOpaque(Builder &b, const InputNode &input);

/// The legal parts of a type; refuses one that the target cannot hold.
std::vector<Part> partsOf(Builder &b, const Target &target, Type type);

/// For `call` and every terminator.
Vals lowerControl(Builder &b, const InputNode &input, const Surroundings &around);

/// For the nodes that work on the stack or on a list of variadic arguments.
Vals lowerFrameNode(Builder &b, const InputNode &input);

/// For `memcpy`, `memmove` and `memset`. Gives the chain.
Val lowerBulk(Builder &b, const InputNode &input);

/// Appends the parameters that carry the parts of one; that one itself, if its type is legal.
llvm::Error appendPartParams(const Target &target, const Param &param, std::vector<Param> &legal);

} // namespace lanefit
