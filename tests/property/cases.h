// The inputs that the property tests legalize.
#pragma once

#include "tests/property/plan.h"

namespace lanefit::property {

/// Every form that the sweep covers: those that compute, and the plumbing that carries values.
const std::vector<Form> &sweptForms();

/// One node of a form on a type, between its inputs and outputs. If `plain`, those are parameters
/// and results. The module is empty if the form does not apply to the type.
llvm::Expected<Module> sweepCase(const Form &form, Type focus, const Palette &palette,
                                 Random &random, bool plain);

/// One block of nodes of the given forms, which feed each other.
llvm::Expected<Module> randomGraph(llvm::ArrayRef<Form> forms, const Palette &palette,
                                   Random &random);

/// Functions with branches, loops and calls around such nodes.
llvm::Expected<Module> randomFunctions(llvm::ArrayRef<Form> forms, const Palette &palette,
                                       Random &random);

/// The JSON text of a target with arbitrary types, booleans, endianness, alignment and operations.
/// An odd one has registers of any number of bytes, and addresses of any other.
std::string randomTarget(Random &random, bool isOdd);

} // namespace lanefit::property
