// Inputs for the benchmarks, and the measurement that they share.
#pragma once

#include "lanefit/legalize.h"

#include <benchmark/benchmark.h>

#include <string>

namespace lanefit::bench {

/// A function that loads two values of a type, applies `count` operations to them and stores one.
std::string arithmetic(const std::string &type, unsigned count);
/// A function that loads `x` of a type, runs the lines of `body`, and stores their value `r`.
std::string unary(const std::string &type, const std::string &body);
/// A function that loads `values` values in its first block and adds them up `blocks` blocks later.
std::string longLived(unsigned values, unsigned blocks);
/// A function of `count` conditional updates of a value, all of which read two from the first
/// block.
std::string diamonds(const std::string &type, unsigned count);
/// An LLVM dump of `blocks` blocks, each with `count` operations on `v17f32`.
std::string dump(unsigned blocks, unsigned count);
/// A dump of blocks as most of a real program's are: short, and legal but for the `i1` that they
/// branch on.
std::string branchingBlocks(unsigned blocks);

/// These end the program on an error, which would be a fault of the benchmark.
Target loadTarget(const std::string &name);
Function readFunction(const std::string &text, const Target &target);

/// Times legalizing, and reports nodes per second and the bytes that each output node takes.
void measure(benchmark::State &state, const std::string &target, const std::string &text);

} // namespace lanefit::bench
