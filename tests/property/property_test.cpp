#include "tests/property/campaign.h"
#include "tests/property/cases.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Regex.h"

#include <gtest/gtest.h>

namespace lanefit::property {
namespace {

std::vector<Type> chosenTypes(const std::vector<Type> &usual, const DataModel &model) {
  if (settings().types.empty())
    return usual;
  std::vector<Type> chosen;
  for (const std::string &pattern : settings().types) {
    const llvm::Regex regex("^(" + pattern + ")$");
    if (const std::optional<Type> named = model.parseType(pattern))
      chosen.push_back(*named);
    else
      llvm::copy_if(usual, std::back_inserter(chosen),
                    [&](Type type) { return regex.match(type.str()); });
  }
  return chosen;
}

/// How a test crosses forms with types.
struct Grid {
  std::vector<Type> (*types)(const DataModel &);
  uint32_t oneIn; ///< The share of the cells that a seed takes, unless the options ask for more.
  uint64_t longSeeds;
  bool measuresSize = false;
};

void runGrid(const std::string &test, const Grid &grid) {
  const bool takesAll =
      settings().isLong || !settings().opcodeOptions.empty() || !settings().types.empty();
  std::vector<std::string_view> names;
  for (const Form &form : settings().forms)
    names.push_back(form.name);
  Campaign campaign(test, grid.measuresSize);
  campaign.forEach(1, grid.longSeeds, names, [&](const Bench &bench, size_t index) {
    const Form &form = settings().forms[index];
    // The plumbing is swept in dumps, which cannot have loops.
    if (grid.measuresSize && info(form.op).shape == Shape::Plumbing)
      return;
    for (const Type type : chosenTypes(grid.types(bench.target.model()), bench.target.model())) {
      const std::string cell = " --op=" + std::string(form.name) + " --type=" + type.str();
      Random random(bench.seed, cell + bench.option);
      if (random.oneIn(grid.oneIn) || takesAll)
        campaign.run(bench, form.name, cell, [&](const Palette &palette) {
          const bool plain = random.oneIn(3) || settings().plain || grid.measuresSize;
          return sweepCase(form, type, palette, random, plain);
        });
    }
  });
  campaign.conclude();
}

using Generator = llvm::Expected<Module> (*)(llvm::ArrayRef<Form>, const Palette &, Random &);

void runRandom(const std::string &test, Generator generate, uint64_t quickSeeds,
               uint64_t longSeeds) {
  std::vector<Form> forms;
  llvm::copy_if(settings().forms, std::back_inserter(forms),
                [](const Form &form) { return info(form.op).shape != Shape::Plumbing; });
  if (forms.empty() || !settings().types.empty() || settings().plain)
    GTEST_SKIP() << "the options choose cells of the sweep";
  Campaign campaign(test);
  campaign.forEach(quickSeeds, longSeeds, {test}, [&](const Bench &bench, size_t) {
    Random random(bench.seed, test + bench.option);
    campaign.run(bench, bench.option, settings().opcodeOptions,
                 [&](const Palette &palette) { return generate(forms, palette, random); });
  });
  campaign.conclude();
}

TEST(Generator, MakesEveryForm) {
  const Target target = llvm::cantFail(Target::load("riscv64-v"));
  Random random(0);
  const Palette palette{target.model(), true};
  const std::vector<Type> spread = sweptTypes(target.model());
  for (const Form &form : computingForms())
    EXPECT_TRUE(llvm::any_of(
        spread, [&](Type type) { return planNode(form, type, palette, random).has_value(); }))
        << "no well-typed " << form.name << " was drawn";
}

TEST(Property, Sweep) {
  runGrid("Property.Sweep", {.types = sweptTypes, .oneIn = 3, .longSeeds = 20});
}

TEST(Property, Size) {
  runGrid("Property.Size", {.types = largeTypes, .oneIn = 1, .longSeeds = 1, .measuresSize = true});
}

TEST(Property, Graphs) { runRandom("Property.Graphs", randomGraph, 200, 60'000); }

TEST(Property, Functions) { runRandom("Property.Functions", randomFunctions, 30, 10'000); }

} // namespace
} // namespace lanefit::property
