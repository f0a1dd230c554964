// Auditing one function that a test spells out.
#pragma once

#include "tests/property/audit.h"

namespace lanefit::property {

std::vector<Target> builtins();
/// One target, from the members of its JSON object.
std::vector<Target> onlyTarget(const std::string &members);

/// Audits a function on each of the targets that can hold its types. `;` separates the lines of
/// `body`.
void expectRight(const std::string &signature, std::string body,
                 const std::vector<Target> &targets = builtins(), const Options &options = {});

} // namespace lanefit::property
