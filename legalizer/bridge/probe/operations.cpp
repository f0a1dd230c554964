// Which operations a back end has on its types.
#include "legalizer/bridge/probe/prober.h"

#include "targets/description.h"
#include "targets/feature_names.h"
#include "targets/support.h"

namespace lanefit::probe {
namespace {

namespace json = llvm::json;

/// What can stand on a type in legalized IR.
Features featuresInIR(const TargetSpec &target, Type type) {
  return target.features(type) | target.description().irKeeps;
}

bool allows(const TargetSpec &target, const Trial &trial) {
  if (trial.feature == feature::TruncatingStore)
    return target.hasTruncatingStore(trial.type, trial.other);
  if (resizingAccesses()[trial.feature])
    return target.hasExtendingLoad(
        static_cast<Fill>(trial.feature - feature::extendingLoad(Fill::Any)), trial.type,
        trial.other);
  const uint32_t bits = trial.type.bits();
  const bool onlyMoves = trial.op() == Op::AtomicLoad || trial.op() == Op::AtomicStore;
  if (info(trial.op()).shape == Shape::Atomic &&
      ((bits < target.minAtomicBits && !onlyMoves) || bits > target.maxAtomicBits))
    return false;
  const bool isCast = info(trial.op()).shape == Shape::Cast;
  return featuresInIR(target, trial.type)[trial.feature] &&
         (!isCast || (target.features(trial.other)[trial.feature] &&
                      hasConversionWidths(target, trial.type, trial.other)));
}

/// Plain operations on scalars come first, and the rest in the order in which they build on those.
unsigned rankOf(const Trial &trial) {
  return (trial.type.isVector() ? 1 : 0) + (trial.modifier() == Flags::None ? 0 : 1);
}

} // namespace

/// Gives the draft all that has a trial. Left out is what lanefit does as well as any back end
/// without it: `vp_` forms, and accesses and conversions that would need types which are not legal.
void Prober::assumeOperations() {
  json::Array names;
  for (size_t feature = 0; feature < feature::MaskedResize; ++feature) {
    const Trial any{feature};
    const bool isTried = llvm::any_of(
        draft.legal, [&](Type type) { return !trialsOf(feature, type, draft.legal).empty(); });
    if (isTried && !coreFeatures()[feature] && any.op() != Op::Call &&
        !resizingAccesses()[feature] && !llvm::StringRef(any.name()).contains("vp_") &&
        any.op() != Op::Histogram)
      names.push_back(std::string(any.name()));
  }
  draft.rules.push_back(json::Object{{"has", std::move(names)}});
  draft.rules.push_back(json::Object{{"lacks", json::Array{"narrow_saturation", "masked_resize"}}});
}

llvm::Error Prober::tryOperations() {
  constexpr std::array Steps{"operations on scalars", "operations on vectors, and strict ones",
                             "other forms of operations on vectors"};
  for (unsigned rank = 0; rank < Steps.size(); ++rank) {
    llvm::Expected<Target> target = draft.target();
    if (!target)
      return target.takeError();
    std::vector<Trial> trials;
    for (size_t feature = 0; feature < feature::Count; ++feature)
      for (const Type type : draft.legal) {
        if (rankOf({feature, type}) != rank || isEssential(feature, type) ||
            !(featuresInIR(target->spec(), type)[feature] || resizingAccesses()[feature]))
          continue;
        // Failures take the time, and what fails on a scalar, or in its plain form, will again.
        const Trial alone{feature, type};
        const std::string *reason = draft.reasonFor({feature, type.element()});
        if (!reason && alone.modifier() != Flags::None)
          reason = draft.reasonFor({feature::of(alone.op()), type});
        if (reason && request.base.empty())
          draft.lose({feature, type}, *reason);
        else
          llvm::copy_if(trialsOf(feature, type, draft.legal), std::back_inserter(trials),
                        [&](const Trial &trial) { return allows(target->spec(), trial); });
      }
    // A type that is lost with its accesses need not be tried further.
    const auto isAccess = [](const Trial &trial) { return resizingAccesses().test(trial.feature); };
    std::vector<Trial> accesses;
    llvm::copy_if(trials, std::back_inserter(accesses), isAccess);
    attempt("accesses that extend or truncate", accesses);
    std::erase_if(trials, [&](const Trial &trial) {
      return isAccess(trial) || !isLegal(trial.type) || draft.reasonFor({.type = trial.other});
    });
    attempt(Steps[rank], trials);
    // That key would keep an operation which a rule takes away.
    if (llvm::any_of(trials, [&](const Trial &trial) {
          return target->spec().description().irKeeps[trial.feature] &&
                 draft.reasonFor({trial.feature, trial.type});
        }))
      draft.keys["irKeeps"] = json::Array();
  }
  return llvm::Error::success();
}

/// Every other update can be made of a compare-and-swap, so that decides.
void Prober::findAtomicWidths() {
  std::vector<Source> functions;
  for (uint32_t bits = 8; bits <= 128; bits *= 2)
    functions.push_back(sourceOf({feature::of(Op::AtomicCmpSwap), Type::integer(bits)}));
  const std::vector<Fault> found = faults("widths of atomics", functions);
  uint32_t least = 0;
  uint32_t most = 0;
  for (uint32_t i = 0, bits = 8; i < found.size(); ++i, bits *= 2) {
    if (!found[i] && least == 0)
      least = bits;
    if (!found[i] && isLegal(Type::integer(bits)))
      most = bits;
  }
  draft.keys["maxAtomicBits"] = most;
  draft.keys["minAtomicBits"] = most == 0 ? 8 : least;
}

} // namespace lanefit::probe
