// LLVM's attributes and linkages as lanefit's attributes.
//
// Each is honoured, carried or refused. One that lanefit has no word for is carried as `other`,
// unless it is known to promise something to an optimizer and nothing else.
#pragma once

#include "lanefit/attributes.h"

#include "llvm/IR/Attributes.h"
#include "llvm/IR/DataLayout.h"
#include "llvm/IR/GlobalValue.h"

namespace lanefit::bridge {

/// Whether a constant is an address that has a name: a global's, or a block's.
bool isSymbol(const llvm::Value &value);

/// What the linker is told of a function, global or alias.
Attributes symbolFacts(const llvm::GlobalValue &symbol);
/// Appends the convention and the attributes of a function or a call.
void addCallFacts(Attributes &facts, unsigned convention, llvm::AttributeSet attributes);
/// How a parameter or result is passed, but for its extension.
Attributes paramFacts(llvm::AttributeSet attributes, const llvm::DataLayout &layout);

/// The name of an attribute whose meaning lanefit's functions cannot have; empty if there is none.
llvm::StringRef refusedAttribute(llvm::AttributeList attributes);

} // namespace lanefit::bridge
