// A subtarget's C types, and its library routines.
#include "legalizer/bridge/subtarget/parts.h"

#include "dag/semantics/routines.h"
#include "legalizer/bridge/subtarget/subtarget.h"

#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/CodeGen/TargetLowering.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

#include <map>
#include <set>

namespace lanefit::subtarget {
namespace {

namespace json = llvm::json;
using Names = std::vector<std::string>;

/// Only front ends know `long double`, so it is told from the triple.
const char *longDoubleOf(const llvm::Triple &triple) {
  using llvm::Triple;
  if (triple.isX86() && triple.isAndroid())
    return triple.isArch64Bit() ? "f128" : "f64";
  if (triple.isX86())
    return triple.isWindowsMSVCEnvironment() ? "f64" : "f80";
  if (triple.isAArch64())
    return triple.isOSDarwin() || triple.isOSWindows() ? "f64" : "f128";
  if (triple.isPPC())
    return triple.isOSLinux() && !triple.isMusl() ? "ppcf128" : "f64";
  const bool isQuad = triple.isRISCV() || triple.isLoongArch() || triple.isSystemZ() ||
                      triple.isWasm() || triple.isMIPS64() || triple.isSPARC() || triple.isVE();
  return isQuad ? "f128" : "f64";
}

/// The symbol for each of LLVM's library calls; empty where there is none.
Names symbolsOf(const llvm::TargetLowering &lowering) {
  Names names;
  for (unsigned call = 0; call < llvm::RTLIB::UNKNOWN_LIBCALL; ++call) {
    const char *name = lowering.getLibcallName(static_cast<llvm::RTLIB::Libcall>(call));
    // On Arm64EC, LLVM puts this mark on the symbols of calls in IR too.
    names.emplace_back(llvm::StringRef(name).ltrim('#'));
  }
  return names;
}

/// Empty if LLVM lacks the back end.
Names symbolsOf(llvm::StringRef triple) {
  auto machine = expectedToStdOptional(machineFor(triple));
  if (!machine)
    return {};
  llvm::LLVMContext context;
  llvm::Module module("", context);
  const llvm::Function *any =
      llvm::Function::Create(llvm::FunctionType::get(llvm::Type::getVoidTy(context), false),
                             llvm::Function::ExternalLinkage, "any", module);
  return symbolsOf(*(*machine)->getSubtargetImpl(*any)->getTargetLowering());
}

/// The routines have their usual names on x86 Linux, where each width has some of its own.
Names usualSymbols() {
  Names names = symbolsOf("x86_64-unknown-linux-gnu");
  for (const auto &[name, other] : llvm::zip(names, symbolsOf("i686-unknown-linux-gnu")))
    if (name.empty())
      name = other;
  return names;
}

/// Whether lanefit would call a routine on this machine unless it were told not to.
bool isExpected(const eval::Routine &routine, const DataModel &model) {
  return model.longDouble == Type::f80() ||
         (routine.operandType != Type::f80() && routine.resultType != Type::f80());
}

/// Whether one routine can stand in for another under its name.
bool isSameRoutine(const eval::Routine &usual, const std::optional<eval::Routine> &own) {
  // Comparisons under other names tend to give other numbers.
  if (!own)
    return usual.form == eval::Routine::Form::Plain;
  return own->form == usual.form && own->op == usual.op && own->operandType == usual.operandType;
}

/// LLVM takes both results of a combined division from registers on AVR, under the names of the
/// routines that elsewhere store the remainder. They are then ARM's routines, renamed.
void renameCombinedDivisions(json::Object &routines) {
  for (const std::string sign : {"", "u"}) {
    routines["__aeabi_" + sign + "idivmod"] = "__" + sign + "divmodsi4";
    for (const char *mode : {"qi4", "hi4", "si4"})
      routines.erase("__" + sign + "divmod" + mode);
  }
}

json::Object routinesOf(const Subtarget &subtarget, const DataModel &model) {
  const Names own = symbolsOf(subtarget.lowering);
  const Names usual = usualSymbols();
  const std::set<std::string> isOwn(own.begin(), own.end());
  const std::set<std::string> isUsual(usual.begin(), usual.end());
  json::Object routines;
  for (const auto &[symbol, name] : llvm::zip(own, usual)) {
    const std::optional<eval::Routine> known = eval::findRoutine(symbol, model);
    const std::optional<eval::Routine> routine = eval::findRoutine(name, model);
    const bool isNew = !symbol.empty() && !isUsual.contains(symbol);
    const bool isReplaced = routine && isExpected(*routine, model) && !isOwn.contains(name);
    if (isReplaced && symbol.empty())
      routines[name] = nullptr;
    else if (isReplaced && isNew && isSameRoutine(*routine, known))
      routines[name] = symbol;
    else if (known && isNew)
      routines[symbol] = true;
  }
  if (subtarget.triple.getArch() == llvm::Triple::avr)
    renameCombinedDivisions(routines);
  // Of the machines of 32 bits, glibc has the math functions for `_Float128` on this one.
  if (subtarget.triple.getArch() == llvm::Triple::x86 && subtarget.triple.isOSGlibc())
    routines["*f128"] = true;
  return routines;
}

/// The routines that are not called as C's functions are, of which `sin` is one.
json::Object conventionsOf(const llvm::TargetLowering &lowering) {
  const llvm::CallingConv::ID usual = lowering.getLibcallCallingConv(llvm::RTLIB::SIN_F32);
  const Names symbols = symbolsOf(lowering);
  json::Object conventions;
  for (unsigned call = 0; call < symbols.size(); ++call) {
    if (symbols[call].empty())
      continue;
    const auto own = lowering.getLibcallCallingConv(static_cast<llvm::RTLIB::Libcall>(call));
    if (own != usual && own != llvm::CallingConv::C)
      conventions[symbols[call]] = own;
  }
  return conventions;
}

/// Without registers for halves, LLVM passes their bits, unless the back end makes the call itself.
/// Apple's library for x86 is older than those registers.
bool passesHalfAsInteger(const Subtarget &subtarget) {
  const llvm::TargetLowering &lowering = subtarget.lowering;
  if (lowering.isTypeLegal(llvm::MVT::f16))
    return subtarget.triple.isX86() && subtarget.triple.isOSDarwin();
  return !lowering.isOperationCustom(llvm::ISD::FP16_TO_FP, llvm::MVT::f32);
}

} // namespace

void describeLibrary(json::Object &target, const Subtarget &subtarget) {
  const llvm::Triple &triple = subtarget.triple;
  const llvm::TargetLowering &lowering = subtarget.lowering;
  const llvm::TargetLibraryInfoImpl functions(triple);
  const llvm::TargetLibraryInfo library(functions);
  DataModel model;
  model.intBits = library.getIntSize();
  model.longBits =
      triple.isOSWindows() ? 32 : std::max(32U, subtarget.layout.getPointerSizeInBits());
  model.longDouble = *Type::parse(longDoubleOf(triple));
  const bool extendsUnsignedBySign = library.getExtAttrForI32Param(false) == llvm::Attribute::SExt;
  target["c"] = json::Object{
      {"intBits", model.intBits},
      {"longBits", model.longBits},
      {"longDouble", model.longDouble.str()},
      {"compareBits", llvm::MVT(lowering.getCmpLibcallReturnType()).getFixedSizeInBits()},
      {"extend32", extendsUnsignedBySign ? "sign" : "by-type"},
      {"int128",
       triple.isOSWindows() && triple.getArch() == llvm::Triple::x86_64 ? "reference" : "value"},
      {"half", passesHalfAsInteger(subtarget) ? "integer" : "float"}};
  // LLVM names routines for BPF, but refuses to call them, since a program links no library.
  target["routines"] = triple.isBPF() ? json::Object{{"*", nullptr}} : routinesOf(subtarget, model);
  if (json::Object conventions = conventionsOf(lowering); !conventions.empty())
    target["conventions"] = std::move(conventions);
}

} // namespace lanefit::subtarget
