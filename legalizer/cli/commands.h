// The commands, and what they share.
#pragma once

#include "legalizer/cli/program.h"
#include "legalizer/cli/settings.h"

namespace lanefit::cli {

/// What a command is given: its options, and the targets that they name.
struct Invocation {
  Console &console;
  Settings settings;
  std::vector<Target> targets;

  const Target &target() const { return targets.front(); }
};

Status legalizeCommand(Invocation &call);
Status checkCommand(Invocation &call);
Status runCommand(Invocation &call);
Status typesCommand(Invocation &call);
Status targetsCommand(Invocation &call);

/// The payload of an error.
Diagnostic toDiagnostic(llvm::Error error);

/// Prints an error that has no place in an input, and gives back the status.
Status complain(Console &console, const Diagnostic &diagnostic, Status status = Status::Failed);
inline Status complain(Console &console, llvm::Error error, Status status = Status::Failed) {
  return complain(console, toDiagnostic(std::move(error)), status);
}
inline Status wrongUsage(Console &console, std::string text, std::string note = {}) {
  return complain(console, Diagnostic(std::move(text), 0, 0, std::move(note)), Status::Usage);
}

/// Text from an input, with the characters that would steer a terminal replaced.
std::string printable(std::string_view text);
/// Text that JSON can hold.
std::string validUtf8(std::string_view text);

/// Whether the next type of such a step is only what lanes are computed in, not what holds them.
constexpr bool endsSteps(Action action) {
  return action == Action::SoftPromoteHalf || action == Action::ScalarizeScalable;
}

/// `1 block` or `2 blocks`.
std::string counted(uint64_t count, std::string_view noun);

} // namespace lanefit::cli
