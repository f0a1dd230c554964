// The order of the steps, and what a failure costs the target.
#include "legalizer/bridge/probe/prober.h"

#include "lanefit/llvm.h"
#include "legalizer/bridge/operations.h"
#include "legalizer/bridge/subtarget/subtarget.h"
#include "targets/feature_names.h"

#include "llvm/IR/Module.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Target/TargetMachine.h"

namespace lanefit::probe {
namespace {

namespace json = llvm::json;

std::string layoutFor(const Request &request) {
  if (request.machine)
    return request.machine->createDataLayout().getStringRepresentation();
  const llvm::Triple triple(request.triple);
  const std::string bits = triple.isArch16Bit() ? "16" : triple.isArch32Bit() ? "32" : "64";
  const bool isBig = triple.getArch() != llvm::Triple::UnknownArch && !triple.isLittleEndian();
  return (isBig ? "E-p:" : "e-p:") + bits + ":" + bits;
}

/// The losses of which any one keeps a trial's operation out of legalized code.
llvm::SmallVector<Loss, 2> remediesFor(const Trial &trial, llvm::ArrayRef<Type> legal) {
  const Type type = trial.type;
  const Type other = trial.other;
  // Between two legal types, IR spells such an access just as it does a plain one and a cast.
  if (resizingAccesses()[trial.feature] && llvm::is_contained(legal, other) && !type.isVector())
    return {{.type = type}, {.type = other}};
  if (resizingAccesses()[trial.feature])
    return {{trial.feature, type, other.element()}};
  const bool isCast = info(trial.op()).shape == Shape::Cast;
  if (isCast && type.isVector() && type.isFloat() != other.isFloat() &&
      type.bits() != other.bits() && trial.modifier() == Flags::None &&
      bridge::instructionFor(trial.op()) != 0)
    return {{feature::MixedConversion, type.isFloat() ? type : other}};
  llvm::SmallVector<Loss, 2> remedies{{trial.feature, type}};
  if (isCast || trial.op() == Op::Bitcast)
    remedies.push_back({trial.feature, other});
  for (Loss &remedy : remedies)
    if (isEssential(remedy.feature, remedy.type))
      remedy.feature = Loss::WholeType;
  return remedies;
}

} // namespace

Prober::Prober(const Request &request, Compiler compiler, DataModel model,
               llvm::raw_ostream &progress)
    : request(request), compiler(std::move(compiler)), model(std::move(model)), progress(progress) {
}

llvm::Expected<std::string> Prober::run() {
  draft.remarks.push_back("Probed by compiling small functions with: " + request.command);
  draft.keys = json::Object{{"version", 1}, {"name", request.triple}};
  llvm::Error error = request.base.empty() ? findAll() : narrowBase();
  if (llvm::Error trouble = compiler.takeError()) {
    llvm::consumeError(std::move(error));
    return trouble;
  }
  if (error)
    return error;
  llvm::Expected<Target> target = draft.target();
  return target ? llvm::Expected<std::string>(draft.text()) : target.takeError();
}

llvm::Error Prober::findAll() {
  findBasics();
  findScalars();
  if (const std::string *reason = draft.reasonFor({.type = word()}))
    return llvm::make_error<Diagnostic>("the command cannot compute in " + word().str() +
                                        ", which holds its pointers: " + *reason);
  describeMachine();
  findVectors();
  findAtomicWidths();
  assumeOperations();
  if (llvm::Error error = tryOperations())
    return error;
  findCalls();
  return rehearse();
}

llvm::Error Prober::narrowBase() {
  llvm::Expected<Target> base = Target::load(request.base);
  if (!base)
    return base.takeError();
  llvm::SmallString<128> path(request.base);
  if (!llvm::is_contained(Target::builtins(), request.base))
    if (const std::error_code error = llvm::sys::fs::make_absolute(path))
      return llvm::createFileError(path, error);
  draft.keys["extends"] = path.str().str();
  draft.legal = base->spec().legalTypes;
  needsAlignment = base->model().scalarAlign != 1 || base->model().vectorAlign != 1;
  lackedByAll[feature::of(Op::Freeze)] = !base->spec().hasFreeze;
  tryCore("types", base->spec().legalTypes);
  if (llvm::Error error = tryOperations())
    return error;
  return rehearse();
}

/// The keys that no compilation can find.
void Prober::describeMachine() {
  json::Object pointers;
  for (const auto &[space, bits] : model.pointerBits)
    if (bits > 64 || isLegal(Type::integer(bits)))
      pointers[std::to_string(space)] = bits;
  draft.keys["endian"] = model.bigEndian ? "big" : "little";
  draft.keys["pointerBits"] = std::move(pointers);
  draft.keys["stackSpace"] = model.stackSpace;
  if (word().bits() > 32 && isLegal(Type::integer(32)))
    draft.keys["compareResult"] = json::Object{{"scalar", "i32"}};
  draft.keys["routines"] = json::Object{{"*", nullptr}};
  draft.keys["align"] =
      json::Object{{"scalar", needsAlignment ? 16 : 1}, {"vector", needsAlignment ? 128 : 1}};

  llvm::LLVMContext context;
  llvm::Module module("", context);
  const llvm::Function *any =
      llvm::Function::Create(llvm::FunctionType::get(llvm::Type::getVoidTy(context), false),
                             llvm::Function::ExternalLinkage, "", module);
  std::optional<json::Object> known;
  if (request.machine) {
    module.setDataLayout(request.machine->createDataLayout());
    known = expectedToStdOptional(subtarget::describe(*request.machine, *any));
  }
  if (!known) {
    draft.remarks.emplace_back(
        "LLVM knows no library for this triple. Name yours under \"routines\".");
    return;
  }
  for (const char *key : {"c", "routines", "conventions", "strictRoutines"})
    if (const json::Value *value = known->get(key))
      draft.keys[key] = *value;
  model.longDouble = *Type::parse(*known->getObject("c")->getString("longDouble"));
  (*draft.keys.getObject("align"))["stack"] = *known->getObject("align")->get("stack");
}

std::vector<Fault> Prober::faults(llvm::StringRef step, llvm::ArrayRef<Source> functions) {
  if (functions.empty())
    return {};
  // A terminal shows a running count, and a log gets one line for each step.
  const char *start = progress.is_displayed() ? "\r" : "";
  if (progress.is_displayed())
    compiler.progress = [&](size_t done, size_t all) {
      progress << start << step << ": " << done << " of " << all << " tried";
    };
  std::vector<Fault> found = compiler.faults(functions);
  compiler.progress = nullptr;
  progress << start << step << ": " << functions.size() << " of " << functions.size() << " tried, "
           << llvm::count_if(found, [](const Fault &fault) { return fault.has_value(); })
           << " failed\n";
  return found;
}

Source Prober::sourceOf(Trial trial) const {
  trial.isAligned = needsAlignment;
  return [trial](llvm::Module &module) { return addTrial(module, trial); };
}

/// How much a loss hurts, where there is a choice.
double Prober::weightOf(const Loss &loss) const {
  const Type type = loss.type;
  if (loss.feature != Loss::WholeType)
    return 1;
  if (type.isVector())
    return type.totalBits() < 128 || !llvm::isPowerOf2_32(type.lanes()) ? 50 : 100;
  if (type == word())
    return 1e9;
  return type.bits() > 64 || (type.isFloat() && type.bits() == 16) ? 10 : 1000;
}

/// Takes from the draft until it allows no trial that fails. A cast can be kept out by either of
/// its types, so the first to go is what fails most surely and is worth least.
void Prober::attempt(llvm::StringRef step, llvm::ArrayRef<Trial> trials) {
  std::vector<Source> functions;
  for (const Trial &trial : trials)
    functions.push_back(sourceOf(trial));
  const std::vector<Fault> found = faults(step, functions);
  std::map<Loss, std::vector<size_t>> covered;
  for (size_t i = 0; i < trials.size(); ++i)
    for (const Loss &remedy : remediesFor(trials[i], draft.legal))
      covered[remedy].push_back(i);
  std::vector<bool> isOpen;
  isOpen.reserve(found.size());
  for (const Fault &fault : found)
    isOpen.push_back(fault.has_value());
  const auto stillFails = [&](size_t i) -> bool { return isOpen[i]; };
  const auto gainOf = [&](const auto &entry) {
    return static_cast<double>(llvm::count_if(entry.second, stillFails)) /
           static_cast<double>(entry.second.size()) / weightOf(entry.first);
  };
  std::erase_if(covered, [&](const auto &entry) { return gainOf(entry) == 0; });
  while (llvm::is_contained(isOpen, true)) {
    const auto &[loss, positions] = *std::ranges::max_element(covered, {}, gainOf);
    const size_t example = *llvm::find_if(positions, stillFails);
    draft.lose(loss, trials[example].title() + ": " + *found[example]);
    for (const size_t i : positions)
      isOpen[i] = false;
  }
}

llvm::Expected<std::string> probe(const Request &request, llvm::raw_ostream &progress) {
  llvm::LLVMContext context;
  llvm::Module module("", context);
  module.setDataLayout(layoutFor(request));
  llvm::Expected<Compiler> compiler =
      Compiler::create(request.command, request.triple, module.getDataLayoutStr());
  if (!compiler)
    return compiler.takeError();
  return Prober(request, std::move(*compiler), dataModelOf(module), progress).run();
}

} // namespace lanefit::probe
