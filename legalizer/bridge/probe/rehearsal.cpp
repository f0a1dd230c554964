// The last step of a probe. A back end combines operations that it compiles one at a time into some
// that it does not, so awkward functions are legalized for the draft and compiled as a user's are.
#include "legalizer/bridge/probe/prober.h"

#include "lanefit/llvm.h"
#include "legalizer/bridge/operations.h"
#include "legalizer/bridge/types.h"
#include "legalizer/cli/process.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"

#include <set>

namespace lanefit::probe {
namespace {

constexpr unsigned TypesForEach = 6;
constexpr unsigned MostPasses = 4;
constexpr unsigned MostSearches = 80;
constexpr size_t SampleSize = 24;
constexpr const char *Rehearsed = "rehearsed";

std::vector<Type> awkwardElements() {
  std::vector<Type> elements{Type::f16(), Type::bf16(), Type::f32(), Type::f64(), Type::f128()};
  for (const uint32_t bits : {1, 5, 8, 16, 20, 32, 64, 72, 128})
    elements.push_back(Type::integer(bits));
  return elements;
}

/// The types that can stand on the other side of a cast or of a change of length.
std::vector<Type> partnersOf(Type type) {
  std::vector<Type> partners;
  for (const Type element : awkwardElements()) {
    partners.push_back(type.withElement(element));
    if (type.totalBits() % element.bits() == 0 && type.totalBits() <= 32 * element.bits())
      partners.push_back(Type::vector(element, type.totalBits() / element.bits()));
  }
  if (type.isVector())
    llvm::append_range(partners, std::array{type.withLanes(2 * type.lanes()),
                                            type.withLanes((type.lanes() + 1) / 2)});
  return partners;
}

/// Each plain operation on a few types, which are taken in turn. The numbers of elements and of
/// lengths have no common factor, so every pair comes up.
std::vector<Trial> awkwardTrials() {
  constexpr std::array Lengths{3U, 0U, 8U, 2U, 5U, 1U, 16U, 7U, 4U, 11U, 6U};
  const std::vector<Type> elements = awkwardElements();
  std::vector<Trial> trials;
  size_t turn = 0;
  for (size_t feature = 0; feature < feature::Count; ++feature) {
    const Trial any{feature};
    if (any.modifier() != Flags::None || any.op() == Op::Call ||
        llvm::StringRef(any.name()).contains("vp_"))
      continue;
    const size_t end = trials.size() + TypesForEach;
    for (size_t i = 0; i < 3 * elements.size() && trials.size() < end; ++i, ++turn) {
      const Type element = elements[turn % elements.size()];
      const uint32_t lanes = Lengths[turn % Lengths.size()];
      const Type type = lanes == 0 ? element : Type::vector(element, lanes);
      if (const auto found = trialsOf(feature, type, partnersOf(type)); !found.empty())
        trials.push_back(found[turn % found.size()]);
    }
  }
  return trials;
}

/// A module like `model` that holds the trial's function, legalized. Null if lanefit refuses it.
std::unique_ptr<llvm::Module> legalized(const llvm::Module &model, const Trial &trial,
                                        const Target &target) {
  auto module = std::make_unique<llvm::Module>("", model.getContext());
  module->setTargetTriple(model.getTargetTriple());
  module->setDataLayout(model.getDataLayout());
  // Some intrinsics take no pointer outside address space 0.
  llvm::Function *function = addTrial(*module, trial);
  if (!function)
    return nullptr;
  function->setName(Rehearsed);
  return errorToBool(legalizeModule(*module, target)) ? nullptr : std::move(module);
}

Source legalizedSource(const Trial &trial, const Target &target) {
  return [=](llvm::Module &module) -> llvm::Function * {
    std::unique_ptr<llvm::Module> own = legalized(module, trial, target);
    return own && !llvm::Linker::linkModules(module, std::move(own)) ? module.getFunction(Rehearsed)
                                                                     : nullptr;
  };
}

/// The features that an instruction may stand for.
llvm::SmallVector<size_t, 3> featuresOf(const llvm::Instruction &instruction) {
  if (const auto *call = dyn_cast<llvm::IntrinsicInst>(&instruction)) {
    llvm::SmallVector<size_t, 3> found;
    for (const bool poison : {false, true})
      if (const auto *form = bridge::intrinsicForm(call->getIntrinsicID(), poison))
        found.push_back(feature::of(form->op, form->modifier));
    return found;
  }
  switch (instruction.getOpcode()) {
  case llvm::Instruction::ICmp:
  case llvm::Instruction::FCmp:
    return {feature::of(Op::SetCC)};
  case llvm::Instruction::Select:
    return {
        feature::of(instruction.getOperand(0)->getType()->isVectorTy() ? Op::VSelect : Op::Select)};
  case llvm::Instruction::InsertElement:
    return {feature::of(Op::InsertVectorElt), feature::VariableLane};
  case llvm::Instruction::ExtractElement:
    return {feature::VariableLane};
  case llvm::Instruction::ShuffleVector:
    return {feature::of(Op::VectorShuffle), feature::of(Op::ExtractSubvector),
            feature::of(Op::InsertSubvector), feature::of(Op::ConcatVectors)};
  default:
    if (const std::optional<Op> op = bridge::opFor(instruction.getOpcode()))
      return {feature::of(*op)};
    return {};
  }
}

/// What a module uses that its target could do without.
std::set<Loss> dispensableIn(const llvm::Module &module, const TargetSpec &target) {
  std::set<Loss> losses;
  for (const llvm::Function &function : module)
    for (const llvm::Instruction &instruction : instructions(function)) {
      const llvm::Value *operand =
          instruction.getNumOperands() != 0 ? instruction.getOperand(0) : &instruction;
      for (const llvm::Type *own : {instruction.getType(), operand->getType()}) {
        const Type type = bridge::fromIR(own, module.getDataLayout());
        if (!llvm::is_contained(target.legalTypes, type) || type.isPointer() || type.isBool())
          continue;
        losses.insert({.type = type});
        for (const size_t feature : featuresOf(instruction))
          if (target.features(type)[feature] && !isEssential(feature, type))
            losses.insert({feature, type});
      }
    }
  return losses;
}

} // namespace

/// The least loss after which the trial's function compiles.
std::optional<Loss> Prober::remedyFor(const Trial &trial, const Target &target) const {
  llvm::LLVMContext context;
  const std::unique_ptr<llvm::Module> model = compiler.emptyModule(context);
  std::vector<Loss> choices;
  llvm::append_range(choices, dispensableIn(*legalized(*model, trial, target), target.spec()));
  std::ranges::sort(choices, {},
                    [&](const Loss &loss) { return std::pair(weightOf(loss), loss.key()); });

  std::vector<Loss> tried;
  std::vector<Source> functions;
  for (const Loss &loss : choices) {
    Draft less = draft;
    less.lose(loss, "");
    const std::optional<Target> smaller = expectedToStdOptional(less.target());
    if (smaller && legalized(*model, trial, *smaller)) {
      tried.push_back(loss);
      functions.push_back(legalizedSource(trial, *smaller));
    }
    if (functions.size() < cli::threadCount(0) && &loss != &choices.back())
      continue;
    const std::vector<Fault> found = compiler.faults(functions);
    if (const auto works = llvm::find(found, std::nullopt); works != found.end())
      return tried[works - found.begin()];
    tried.clear();
    functions.clear();
  }
  return std::nullopt;
}

llvm::Error Prober::rehearse() {
  // The awkward functions have their operands behind parameters, where nothing can retype them.
  if (const Fault fault = compiler.compile({addReinterpretation}).fault) {
    draft.remarks.push_back("Memory cannot be read as another type than it has: " + *fault);
    return llvm::Error::success();
  }
  std::vector<Trial> trials = awkwardTrials();
  for (Trial &trial : trials)
    trial.isAligned = needsAlignment;
  llvm::Expected<Target> target = draft.target();
  if (!target)
    return target.takeError();
  // Failures take the time, and no few losses mend a back end on which nearly all fail.
  std::vector<Source> sample;
  sample.reserve(SampleSize);
  for (size_t i = 0; i < SampleSize; ++i)
    sample.push_back(legalizedSource(trials[i * trials.size() / SampleSize], *target));
  std::vector<Fault> sampled = faults("a sample of awkward functions, legalized", sample);
  std::erase(sampled, std::nullopt);
  if (4 * sampled.size() > 3 * SampleSize) {
    draft.remarks.push_back("Still fails: most awkward functions, legalized: " + *sampled[0]);
    return llvm::Error::success();
  }

  unsigned searches = 0;
  // A loss changes the code of other functions, so all are tried again after one.
  bool hasChanged = true;
  for (unsigned pass = 0; target && hasChanged && pass < MostPasses; ++pass) {
    hasChanged = false;
    std::vector<Source> functions;
    functions.reserve(trials.size());
    for (const Trial &trial : trials)
      functions.push_back(legalizedSource(trial, *target));
    const std::vector<Fault> found = faults("awkward functions, legalized", functions);
    std::vector<Trial> kept;
    for (size_t i = 0; i < trials.size() && target; ++i) {
      const Fault fault = found[i] && hasChanged
                              ? compiler.compile({legalizedSource(trials[i], *target)}).fault
                              : found[i];
      const std::string reason = trials[i].title() + ", legalized: " + fault.value_or("");
      if (!fault) {
        kept.push_back(trials[i]);
      } else if (const auto loss =
                     ++searches <= MostSearches ? remedyFor(trials[i], *target) : std::nullopt) {
        kept.push_back(trials[i]);
        draft.lose(*loss, reason);
        target = draft.target();
        hasChanged = true;
      } else {
        draft.remarks.push_back("Still fails: " + reason);
      }
    }
    trials = std::move(kept);
  }
  return target.takeError();
}

} // namespace lanefit::probe
