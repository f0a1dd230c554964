// What the fuzzers ask of any input. Each harness returns the promise that was broken, or nothing.
#pragma once

#include <string>
#include <string_view>

namespace lanefit::fuzz {

/// Reads a dump for a built-in target. What reads must read back when written, and must either
/// be refused or become well-typed output that reads back too.
std::string dump(std::string_view text);
/// The same for functions, which refer to each other and so are written and read as a whole.
std::string function(std::string_view text);
/// Loads a target file, and legalizes a fixed module for it.
std::string target(std::string_view json);

/// Changes a type, opcode or number in a way that often leaves the text well-typed, which changes
/// of single bytes seldom do.
std::string mutate(std::string_view text, unsigned seed);

} // namespace lanefit::fuzz
