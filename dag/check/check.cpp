// A check from end to end: what the signatures tell, then the tests, and then perhaps a proof.
#include "lanefit/check.h"

#include "dag/check/prover.h"
#include "dag/check/slots.h"
#include "dag/semantics/pieces.h"

#include <array>

namespace lanefit {
namespace eval {
namespace {

bool sameWholes(ArrayRef<Param> before, ArrayRef<Param> after, uint32_t vscale) {
  const auto early = groupParts(before);
  const auto late = groupParts(after);
  const auto typeOf = [&](const Param &param) {
    return vscale == 0 ? wholeType(param) : atVScale(wholeType(param), vscale);
  };
  return std::equal(early.begin(), early.end(), late.begin(), late.end(),
                    [&](auto a, auto b) { return typeOf(a[0]) == typeOf(b[0]); });
}

/// Whether a part with room above the top of its value lacks the extension that is demanded.
bool isUnextended(ArrayRef<Param> before, ArrayRef<Param> after) {
  for (const auto [early, late] : llvm::zip(groupParts(before), groupParts(after)))
    for (const Param &part : late)
      if (const Piece &piece = part.piece;
          early.size() == 1 && early[0].extension != Fill::Any && piece.whole &&
          piece.firstBit + piece.bits >= piece.whole.bits() && part.type.bits() > piece.bits &&
          piece.fill != early[0].extension)
        return true;
  return false;
}

/// The verdict, if it can be told without running anything.
std::optional<CheckResult> byShape(const Survey &early, const Survey &late, const DataModel &model,
                                   const CheckOptions &options) {
  const Function &first = early.program.entry;
  const Function &second = late.program.entry;
  if (conventionOf(first.attributes, first.params) !=
      conventionOf(second.attributes, second.params))
    return CheckResult{Verdict::Counterexample, "the two functions are not called in the same way"};
  for (const auto member : {&Function::params, &Function::results}) {
    if (!sameWholes(first.*member, second.*member, options.vscale))
      return CheckResult{.reason = "the two functions take or give different types"};
    if (isUnextended(first.*member, second.*member))
      return CheckResult{Verdict::Counterexample,
                         "a parameter or result does not have the extension that it demands"};
  }
  for (const Program *program : {&early.program, &late.program})
    if (!program->problem.empty())
      return CheckResult{.reason = program->problem};
  if (first.blocks.empty() && second.blocks.empty())
    return CheckResult{Verdict::Pass};
  if (first.blocks.empty() || second.blocks.empty())
    return CheckResult{.reason = "only one of the two has a body"};
  const uint32_t vscale =
      options.vscale != 0 ? options.vscale : std::min(2 * model.minVScale, model.maxVScale);
  if (!early.program.fitsInMemory(vscale) || !late.program.fitsInMemory(vscale))
    return CheckResult{.reason = "the values would take more than " + std::to_string(MostValueMiB) +
                                 " MiB"};
  return std::nullopt;
}

CheckResult byRunning(const Survey &early, const Survey &late, const DataModel &model,
                      const CheckOptions &options, const ProofOptions *proof) {
  Tester tester(early, late, model, options);
  tester.run();
  // Other modules can read a global that is not local, whatever this function does with it.
  if (const Global *changed = changedGlobal(early.program, late.program);
      changed != nullptr && tester.result.verdict != Verdict::Counterexample) {
    const Attributes &facts = changed->attributes;
    const bool isLocal = facts.has(Attr::Private) || facts.has(Attr::Internal);
    return {isLocal ? Verdict::Undecided : Verdict::Counterexample,
            "@" + changed->name + " starts with other contents"};
  }
  if (proof != nullptr && tester.result.verdict == Verdict::Pass)
    attemptProof(tester, *proof);
  return std::move(tester.result);
}

CheckResult decide(const Function &before, const Function &after, const DataModel &model,
                   const CheckOptions &options, const Module *beforeModule,
                   const Module *afterModule, const ProofOptions *proof) {
  Program first(before, beforeModule, model, options.followCalls);
  first.findHints(model);
  Program second(after, afterModule, model, options.followCalls);
  // A promoted node of the target's own is judged by the widths that it had before.
  second.ownWidths = first.ownWidths;
  for (Program *program : {&first, &second})
    fixSlotSizes(*program, options.vscale);
  const Survey early(first, model);
  const Survey late(second, model);
  if (std::optional<CheckResult> result = byShape(early, late, model, options))
    return std::move(*result);
  second.slotNames = pairByNumber(first, second);
  CheckResult result = byRunning(early, late, model, options, proof);
  if (result.verdict == Verdict::Counterexample)
    for (SlotNames &names : otherPairings(first, second)) {
      second.slotNames = std::move(names);
      if (CheckResult other = byRunning(early, late, model, options, proof);
          other.verdict != Verdict::Counterexample)
        return other;
    }
  return result;
}

} // namespace
} // namespace eval

std::string_view name(Verdict verdict) {
  static constexpr std::array<std::string_view, 4> Names{"pass", "counterexample", "undecided",
                                                         "proved"};
  return Names[static_cast<size_t>(verdict)];
}

CheckResult check(const Function &before, const Function &after, const DataModel &model,
                  const CheckOptions &options, const Module *beforeModule,
                  const Module *afterModule) {
  return eval::decide(before, after, model, options, beforeModule, afterModule, nullptr);
}

CheckResult prove(const Function &before, const Function &after, const DataModel &model,
                  const ProofOptions &proof, const CheckOptions &options,
                  const Module *beforeModule, const Module *afterModule) {
  return eval::decide(before, after, model, options, beforeModule, afterModule, &proof);
}

} // namespace lanefit
