// The parts of a target file, as LLVM's description of a subtarget gives them.
#pragma once

#include "lanefit/data_model.h"

#include "llvm/CodeGen/TargetLowering.h"
#include "llvm/Support/JSON.h"
#include "llvm/Target/TargetMachine.h"

namespace lanefit::subtarget {

/// What LLVM knows of the machine that a function is compiled for.
struct Subtarget {
  const llvm::TargetMachine &machine;
  const llvm::Function &function;
  const llvm::Triple &triple;
  const llvm::TargetLowering &lowering;
  llvm::DataLayout layout;
};

inline std::string nameOf(llvm::EVT type) { return type.getEVTString(); }

/// The rules of `operations`, for the legal types and the width of the widest native atomic.
llvm::json::Array operationsOf(const Subtarget &subtarget, llvm::ArrayRef<llvm::MVT> legal,
                               unsigned atomicBits);

/// The key `c`, and the keys about routines that go with it.
void describeLibrary(llvm::json::Object &target, const Subtarget &subtarget);

} // namespace lanefit::subtarget
