// `--check` on the command line.
#pragma once

#include "legalizer/bridge/tool/tool.h"

#include "llvm/Support/CommandLine.h"

namespace lanefit::tool {

/// Registers the options of `--check` for as long as it lives.
class CheckCommand {
public:
  explicit CheckCommand(llvm::cl::OptionCategory &category);
  ~CheckCommand();
  CheckCommand(const CheckCommand &) = delete;
  CheckCommand &operator=(const CheckCommand &) = delete;

  bool isWanted() const;
  cli::Status run(llvm::ArrayRef<std::string> inputs, const std::string &output,
                  const Machine &machine) const;

private:
  struct Arguments;
  std::unique_ptr<Arguments> arguments;
};

} // namespace lanefit::tool
