#include "tests/property/campaign.h"

#include "targets/spec.h"
#include "tests/property/cases.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Format.h"

#include <gtest/gtest.h>

#include <atomic>
#include <thread>

namespace lanefit::property {
namespace {

/// How often a case is drawn before it counts as undecided.
constexpr int MostDraws = 24;

bool hasScalable(const Target &target) {
  return llvm::any_of(target.spec().legalTypes, std::mem_fn(&Type::isScalable));
}

/// The options that are not the default ones, as `lanefit legalize` takes them.
std::string flagsOf(const Options &options) {
  return " --unroll-limit " + std::to_string(options.unrollLimit) +
         (options.vscale == 0 ? "" : " --vscale " + std::to_string(options.vscale)) +
         (options.shareValues ? " --share-values" : "");
}

std::optional<Bench> openBench(const std::string &option, uint64_t seed, std::string_view topic) {
  Random random(seed, topic);
  const std::string json =
      option == "random" || option == "odd" ? randomTarget(random, option == "odd") : "";
  llvm::Expected<Target> target = json.empty() ? Target::load(option) : Target::parse(json);
  if (target)
    return Bench{std::move(*target), option, json, seed};
  ADD_FAILURE() << llvm::toString(target.takeError()) << "\n" << json;
  return std::nullopt;
}

size_t sizeOf(const Module &module) {
  size_t values = 0;
  for (const Function &function : module.functions)
    for (const Block &block : function.blocks)
      values += block.graph.size();
  return values;
}

void inParallel(uint64_t count, const std::function<void(uint64_t)> &work) {
  std::atomic<uint64_t> next = 0;
  const auto drain = [&] {
    for (uint64_t index = next++; index < count; index = next++)
      work(index);
  };
  std::vector<std::jthread> helpers;
  for (uint32_t i = 1; i < settings().threads && !settings().verbose; ++i)
    helpers.emplace_back(drain);
  drain();
}

} // namespace

void Campaign::forEach(uint64_t quickSeeds, uint64_t longSeeds,
                       llvm::ArrayRef<std::string_view> topics,
                       const std::function<void(const Bench &, size_t)> &visit) {
  const SeedRange seeds =
      settings().seeds.value_or(SeedRange{0, (settings().isLong ? longSeeds : quickSeeds) - 1});
  const size_t count = topics.size();
  for (const std::string &option : settings().targets) {
    const std::optional<Bench> first = openBench(option, seeds.first, topics[0]);
    if (!first)
      continue;
    inParallel((seeds.last - seeds.first + 1) * count, [&](uint64_t index) {
      const uint64_t seed = seeds.first + index / count;
      std::optional<Bench> bench =
          first->json.empty() ? first : openBench(option, seed, topics[index % count]);
      if (!bench)
        return;
      bench->seed = seed;
      visit(*bench, index % count);
    });
  }
}

/// Each case has options of its own, so that they cost no more cases. The lowest limits bring loops
/// to small types, which the checker can run.
Setup Campaign::setupOf(const Bench &bench, const std::string &filter) const {
  Random random(bench.seed, "options" + bench.option + filter);
  const uint32_t limit = random.pick({0U, 0U, 0U, 10U, 100U, 1000U});
  const DataModel &model = bench.target.model();
  const uint32_t factor = random.pick({1U, 2U, 4U}) * model.minVScale;
  const uint32_t vscale = random.oneIn(4) && !measuresSize ? factor : 0;
  const Options options{.shareValues = random.oneIn(2),
                        .unrollLimit = measuresSize ? 1000 : settings().unrollLimit.value_or(limit),
                        .vscale = settings().vscale.value_or(vscale)};
  return {.target = bench.target,
          .options = options,
          .check = {.seed = bench.seed,
                    .trials = measuresSize ? 4 : settings().trials,
                    .strict = true,
                    .vscale = options.vscale},
          .measuresSize = measuresSize,
          .checksLoops = random.oneIn(50) || !settings().types.empty()};
}

void Campaign::run(const Bench &bench, std::string_view topic, const std::string &filter,
                   llvm::function_ref<llvm::Expected<Module>(const Palette &)> draw) {
  const Setup setup = setupOf(bench, filter);
  const Palette palette{bench.target.model(),
                        hasScalable(bench.target) || setup.options.vscale != 0};
  Group example{.count = 1,
                .setup = setup,
                .target = bench.json.empty() ? bench.option : bench.json,
                .replay = "--gtest_filter=" + test + " --target=" + bench.option + " --seeds=" +
                          std::to_string(bench.seed) + filter + settings().caseOptions};
  Outcome &outcome = example.outcome;
  int draws = 0;
  do {
    llvm::Expected<Module> input = draw(palette);
    if (!input) {
      outcome = {Outcome::Kind::Failed, "generate: " + llvm::toString(input.takeError())};
    } else if (!input->functions.empty()) {
      example.input = std::move(*input);
      if (settings().verbose)
        llvm::errs() << example.replay << "\n"
                     << example.target << flagsOf(setup.options) << "\n"
                     << textOf(example.input, bench.target.model());
      outcome = audit(example.input, setup);
    } else if (draws == 0) {
      return;
    }
  } while (outcome.kind == Outcome::Kind::Undecided && ++draws < MostDraws);

  if (outcome.kind == Outcome::Kind::Undecided)
    outcome = {Outcome::Kind::Failed, "decide: " + outcome.message};
  record(std::move(example), topic);
}

void Campaign::record(Group example, std::string_view topic) {
  const std::scoped_lock lock(mutex);
  const Outcome &outcome = example.outcome;
  ++(outcome.failed() ? failed : outcome.kind == Outcome::Kind::Passed ? passed : refused);
  everPassed[std::string(topic)] |= outcome.kind == Outcome::Kind::Passed;
  if (outcome.kind == Outcome::Kind::Passed)
    return;
  if (!outcome.failed()) {
    ++refusals[outcome.signature()][std::string(topic)];
    return;
  }
  Group &group = failures[outcome.signature()][std::string(topic)];
  const uint64_t count = group.count + 1;
  // The order makes the report the same however the threads ran.
  if (count == 1 || std::pair(sizeOf(example.input), example.replay) <
                        std::pair(sizeOf(group.input), group.replay))
    group = std::move(example);
  group.count = count;
}

void Campaign::show(const Group &group) const {
  llvm::raw_ostream &out = llvm::outs();
  out << "\n=== " << group.outcome.message << "\nreplay: " << group.replay << "\n";
  if (group.input.functions.empty() || !group.setup)
    return;
  // Each cut changes the inputs that the checker draws, so it needs more to meet a fault again.
  // Other failures do not need the checker, and a cut can leave it a loop that never ends.
  Setup setup = *group.setup;
  if (group.outcome.message.starts_with("check"))
    setup.check.trials *= 4;
  else if (!group.outcome.message.starts_with("decide"))
    setup.check = {.trials = 1, .stepLimit = 100, .vscale = setup.check.vscale};
  const Module reduced = measuresSize ? group.input : reduce(group.input, setup);
  const Outcome outcome = audit(reduced, setup);
  out << "target: " << group.target << flagsOf(setup.options) << "\n"
      << textOf(reduced, setup.target.model()) << outcome.message << "\n"
      << outcome.detail;
}

void Campaign::listRefusals() const {
  constexpr size_t MostTopics = 6;
  for (const auto &[reason, byTopic] : refusals) {
    std::vector<std::pair<std::string, uint64_t>> topics(byTopic.begin(), byTopic.end());
    llvm::sort(topics, [](const auto &a, const auto &b) {
      return std::tie(b.second, a.first) < std::tie(a.second, b.first);
    });
    int64_t total = 0;
    for (const uint64_t count : llvm::make_second_range(topics))
      total += static_cast<int64_t>(count);
    llvm::outs() << llvm::format_decimal(total, 8) << "  refused: " << reason
                 << "\n          most in";
    for (const auto &[topic, count] : llvm::ArrayRef(topics).take_front(MostTopics))
      llvm::outs() << " " << topic << " (" << count << ")";
    llvm::outs() << "\n";
  }
}

void Campaign::conclude() {
  llvm::raw_ostream &out = llvm::outs();
  uint32_t shown = 0;
  for (const auto &[signature, byTopic] : failures)
    if (shown++ < settings().shown)
      show(byTopic.begin()->second);
  for (const auto &[signature, byTopic] : failures) {
    out << "\n" << signature << "\n";
    for (const auto &[topic, group] : byTopic)
      out << llvm::format_decimal(static_cast<int64_t>(group.count), 8) << "  "
          << llvm::left_justify(topic, 22) << "  " << group.replay << "\n";
  }
  out << "\n";
  listRefusals();
  out << passed << " passed, " << refused << " refused, " << failed << " failed\n";
  out.flush();

  EXPECT_EQ(failed, 0U);
  // An accepted refusal that grew to cover a whole opcode would leave it untested.
  const bool isWhole = !measuresSize && settings().types.empty() &&
                       settings().targets.size() > Target::builtins().size();
  for (const auto &[topic, hasPassed] : everPassed)
    EXPECT_TRUE(hasPassed || !isWhole) << "no case of " << topic << " passed";
}

} // namespace lanefit::property
