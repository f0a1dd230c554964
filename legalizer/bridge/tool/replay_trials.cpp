// Choosing the inputs of a replay, and working out what the code must do on each.
#include "legalizer/bridge/tool/replay.h"

#include "dag/check/concrete.h"
#include "dag/check/report.h"
#include "dag/check/survey.h"
#include "dag/semantics/access.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <array>

namespace lanefit::tool {
namespace {

using namespace eval;

constexpr uint32_t MostAttempts = 4000;
constexpr uint64_t MostWork = 4'000'000;

uint64_t numberIn(const Bits &bits) { return bits.number().getZExtValue(); }

/// A value's bytes in memory. The bits that pad it may be anything.
Bytes bytesOf(const Datum &datum, bool bigEndian) {
  Bytes bytes = toBytes(datum.lanes, bigEndian);
  if (const uint64_t used = datum.type.bits() * datum.lanes.size() % 8; used != 0) {
    Lane &last = bigEndian ? bytes.front() : bytes.back();
    last.vague = last.vague | Bits::of(8, 0xff << used);
  }
  return bytes;
}

void writeScript(llvm::raw_ostream &out, const eval::Machine &run, const Concrete &domain,
                 bool isStrict) {
  const auto lines = [&](char command, uint64_t address, llvm::ArrayRef<Lane> bytes) {
    for (const Lane &byte : bytes)
      out << llvm::formatv("{0} {1:x-} {2:x-} {3:x-}\n", command, address++, numberIn(byte.bits),
                           numberIn(~byte.vague));
  };
  const bool bigEndian = run.model.bigEndian;
  for (const InitialByte &byte : domain.bytes.initial)
    if (byte.era == 0)
      lines('s', byte.address, Lane(Bits::of(8, byte.bits)));
  for (uint64_t i = 0; i < run.program.entry.params.size(); ++i)
    lines('s', Trials::Arguments + i * Trials::Spacing,
          toBytes(run.inputs.lookup(i).datum.lanes, bigEndian));
  for (const Write &write : run.record.writes) {
    Bytes bytes;
    run.memory.read(write.span, bytes);
    if (write.isTemporary.never())
      lines('e', numberIn(write.span.address), bytes);
  }
  for (const auto &[position, result] : run.outputs)
    lines('e', Trials::Results + position * Trials::Spacing, bytesOf(result.datum, bigEndian));
  out << llvm::formatv("c {0} {1:x-} {2:x-}\n", static_cast<int>(run.trial.rounding),
                       numberIn(run.raised), isStrict ? numberIn(~run.mayRaise) : 0);
}

std::string inputsOf(const eval::Machine &run, const Concrete &domain) {
  std::string text = llvm::join(describeInputs(run, domain.bytes.initial), "; ");
  return text.empty() ? "no input" : text;
}

} // namespace

llvm::Expected<Trials> makeTrials(const Function &function, const Module &module,
                                  const DataModel &model, llvm::ArrayRef<PlacedGlobal> globals,
                                  uint32_t vscale) {
  using enum Style;
  static constexpr std::array Styles{Edges,     Noise,  Small, Edges,  Uniform,
                                     Constants, Sparse, Full,  Corners};
  for (const Param &param : llvm::concat<const Param>(function.params, function.results))
    if (atVScale(param.type, vscale).storeBytes() > Trials::Spacing)
      return llvm::make_error<Diagnostic>(param.type.str() + " is too large to pass");
  Program program(function, &module, model);
  program.findHints(model);
  const Survey survey(program, model);
  llvm::StringMap<Datum> addresses;
  for (const PlacedGlobal &global : globals)
    addresses["@" + global.name] = {model.pointer(),
                                    {Lane(Bits::of(model.pointer().bits(), global.address))}};
  Trials trials;
  llvm::raw_string_ostream script(trials.script);
  std::string obstacle = program.problem;
  std::deque<Frame> frames;
  for (uint64_t seed = 0, work = 0; seed < MostAttempts && work < MostWork; ++seed) {
    Trial trial{
        .vscale = vscale, .byLLVM = true, .isAlone = true, .isReplayed = true, .given = &addresses};
    if (survey.strict)
      trial.rounding = static_cast<llvm::RoundingMode>(seed / Styles.size() % 4);
    placeSlots(trial, program, /*isNew=*/false);
    Concrete domain(seed,
                    Sampler(mix(seed, 0), Styles[seed % Styles.size()], vscale, survey.constants),
                    model.bigEndian);
    domain.sampler.variant = seed / Styles.size() % Sampler::CornerPairs;
    for (const PlacedGlobal &global : globals)
      for (size_t i = 0; i < global.constant.size(); ++i)
        domain.bytes.preset(0, global.address + i, Lane(Bits::of(8, global.constant[i])));
    eval::Machine run(program, model, trial, domain, frames);
    run.run(CheckOptions().stepLimit);
    work += run.work + domain.bytes.initial.size();
    if (run.stopped() || !run.record.events.empty() || !survey.opaque.empty()) {
      obstacle = run.stopped()               ? run.reason
                 : run.record.events.empty() ? "it has a node that is not known"
                                             : "it comes to " + run.record.events[0].name;
      continue;
    }
    writeScript(script, run, domain, survey.strict);
    trials.inputs.push_back(inputsOf(run, domain));
  }
  if (trials.inputs.empty())
    return llvm::make_error<Diagnostic>("the function cannot be run by itself: " + obstacle);
  return trials;
}

} // namespace lanefit::tool
