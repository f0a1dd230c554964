// Which types a back end has.
#include "legalizer/bridge/probe/prober.h"

#include "legalizer/cli/process.h"
#include "targets/feature_names.h"

#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

#include <atomic>

namespace lanefit::probe {
namespace {

constexpr uint64_t NarrowestVector = 32;
constexpr uint64_t WidestVector = 1024;
/// This width is assumed if the command writes nothing whose size could tell.
constexpr uint64_t UsualVector = 128;

} // namespace

bool isEssential(size_t feature, Type type) {
  static const std::array Required{requiredFeatures(Type::integer(32), false),
                                   requiredFeatures(Type::f32(), false),
                                   requiredFeatures(Type::vector(Type::f32(), 2), false)};
  if (feature >= feature::of(Cond::False) && feature <= feature::of(Cond::True2))
    return type.isInt() && !type.isVector() && !type.isBool();
  return Required[type.isVector() ? 2 : type.isFloat()][feature] && !dispensableFeatures()[feature];
}

/// Drops the types that lack something of which all else is built.
void Prober::tryCore(llvm::StringRef step, llvm::ArrayRef<Type> types) {
  // A type that cannot even be loaded would fail every other trial too.
  for (const bool onlyMoves : {true, false}) {
    std::vector<Trial> trials;
    for (const Type type : types)
      for (size_t feature = 0; feature < feature::Count && isLegal(type); ++feature)
        if (isEssential(feature, type) && (feature == feature::of(Op::Load)) == onlyMoves)
          llvm::append_range(trials, trialsOf(feature, type, draft.legal));
    // Bitcasts from the new types to the old ones.
    for (const Type old : draft.legal)
      if (!onlyMoves && !llvm::is_contained(types, old))
        for (const Type type : types)
          if (isLegal(type))
            llvm::append_range(trials, trialsOf(feature::of(Op::Bitcast), old, type));
    std::erase_if(trials, [&](const Trial &trial) {
      // A logical boolean has less than the core.
      const bool isOnBooleans = trial.type.isBool() || trial.other.isBool();
      return (isOnBooleans && !logicalFeatures()[trial.feature]) || lackedByAll[trial.feature];
    });
    attempt((step + (onlyMoves ? ", moved" : ", computed on")).str(), trials);
  }
}

/// What would otherwise cost the target every type.
void Prober::findBasics() {
  const Trial access{feature::of(Op::Load), word()};
  const Fault misaligned = compiler.compile({sourceOf(access)}).fault;
  needsAlignment = misaligned.has_value();
  if (misaligned)
    draft.remarks.push_back("A misaligned access: " + *misaligned);
  for (const Op op : {Op::Freeze, Op::Call})
    if (const Fault fault = compiler.compile({sourceOf({feature::of(op), word()})}).fault) {
      draft.remarks.push_back("No " + std::string(name(op)) + ": " + *fault);
      lackedByAll.set(feature::of(op));
    }
  if (lackedByAll[feature::of(Op::Freeze)])
    draft.rules.push_back(llvm::json::Object{{"lacks", "freeze"}});
}

void Prober::findScalars() {
  for (uint32_t bits = 8; bits <= 128; bits *= 2)
    draft.legal.push_back(Type::integer(bits));
  llvm::append_range(draft.legal,
                     std::array{Type::f16(), Type::bf16(), Type::f32(), Type::f64(), Type::f128()});
  if (llvm::Triple(request.triple).isX86())
    draft.legal.push_back(Type::f80());
  tryCore("scalar types", std::vector(draft.legal));
}

/// The outcome of some arithmetic on a type. The difference between two lengths of it leaves out
/// the loads and the file's headers.
Compiler::Outcome Prober::costOf(Type type) const {
  const auto outcomeOf = [&](unsigned steps) {
    return compiler.compile({[&](llvm::Module &module) {
      return addArithmetic(module, {.type = type, .isAligned = needsAlignment}, steps);
    }});
  };
  Compiler::Outcome few = outcomeOf(2);
  if (few.fault)
    return few;
  Compiler::Outcome many = outcomeOf(66);
  many.size -= std::min(few.size, many.size);
  return many;
}

/// A back end with a legalizer of its own compiles vectors of any length. Only those are kept that
/// make less code than their pieces would, as the types of registers do.
void Prober::findVectors() {
  std::vector<Type> candidates; // Each element, and then its vectors by length.
  for (const Type element :
       {Type::integer(8), Type::integer(16), Type::integer(32), Type::integer(64), Type::f16(),
        Type::bf16(), Type::f32(), Type::f64()}) {
    if (!isLegal(element) && (element.isFloat() || element.bits() > word().bits()))
      continue;
    candidates.push_back(element);
    for (const uint32_t lanes : {2, 3, 4, 8, 16, 32, 64})
      if (const Type type = Type::vector(element, lanes); type.totalBits() >= NarrowestVector &&
                                                          type.totalBits() <= WidestVector &&
                                                          (lanes != 3 || element.bits() >= 32))
        candidates.push_back(type);
  }
  progress << "lengths of vectors: " << candidates.size() << " to measure\n";
  std::vector<Compiler::Outcome> costs(candidates.size());
  std::atomic<size_t> next = 0;
  cli::onThreads(cli::threadCount(0), [&](size_t) {
    for (size_t i = 0; (i = next++) < candidates.size();)
      costs[i] = costOf(candidates[i]);
  });

  std::vector<Type> kept;
  uint64_t least = 0; // For each lane, of the element's best type so far.
  for (const auto &[type, cost] : llvm::zip(candidates, costs)) {
    if (!type.isVector()) {
      least = cost.fault ? UINT32_MAX : cost.size;
    } else if (cost.fault) {
      draft.lose({.type = type}, "arithmetic: " + *cost.fault);
    } else if (cost.size == 0 ? type.totalBits() == UsualVector
                              : 5 * cost.size < 4 * least * type.lanes()) {
      kept.push_back(type);
      least = type.lanes() == 3 ? least : cost.size / type.lanes();
    }
  }
  // A short vector of which a longer one is kept is better widened.
  std::vector<Type> types;
  llvm::copy_if(kept, std::back_inserter(types), [&](Type type) {
    const bool isShort = type.totalBits() < 64 || type.lanes() == 3;
    return !isShort ||
           !llvm::is_contained(kept, type.withLanes(type.lanes() == 3 ? 4 : 2 * type.lanes()));
  });
  llvm::append_range(draft.legal, types);
  tryCore("vector types", types);
}

} // namespace lanefit::probe
