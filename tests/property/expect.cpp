#include "tests/property/expect.h"

#include "lanefit/text.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace lanefit::property {

std::vector<Target> builtins() {
  std::vector<Target> all;
  for (const std::string &name : Target::builtins())
    all.push_back(llvm::cantFail(Target::load(name)));
  return all;
}

std::vector<Target> onlyTarget(const std::string &members) {
  return {llvm::cantFail(Target::parse(R"({"version": 1, )" + members + "}"))};
}

void expectRight(const std::string &signature, std::string body, const std::vector<Target> &targets,
                 const Options &options) {
  std::replace(body.begin(), body.end(), ';', '\n');
  const std::string text = "function @f" + signature + " {\n" + body + "\n}\n";
  for (const Target &target : targets) {
    if (text.find("nxv") != std::string::npos && target.model().maxVScale == 1)
      continue;
    llvm::Expected<Module> input = readModule(text, target.model());
    ASSERT_TRUE(bool(input)) << llvm::toString(input.takeError()) << "\n" << text;
    const Outcome outcome = audit(
        *input, {.target = target, .options = options, .check = {.trials = 48, .strict = true}});
    EXPECT_EQ(outcome.kind, Outcome::Kind::Passed)
        << target.name() << ": " << outcome.message << "\n"
        << text << outcome.detail;
  }
}

} // namespace lanefit::property
