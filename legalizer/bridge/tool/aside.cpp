// LLVM ends the program on what a back end cannot do. These deal with that.
#include "legalizer/bridge/tool/tool.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/PrettyStackTrace.h"
#include "llvm/Support/Signals.h"

#include <array>
#include <csignal>
#include <cstdlib>
#include <fcntl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

namespace lanefit::tool {
namespace {

/// LLVM's handler has no parameter for this.
std::string fatalReason;
/// What to report when the timer runs out. A signal handler has no parameter for it either.
const char *lateReason = nullptr;

/// Counts only the time in which this process computes. Zero stops the timer.
void setTimer(std::chrono::seconds limit) {
  const itimerval timer{.it_interval = {}, .it_value = {.tv_sec = limit.count(), .tv_usec = 0}};
  setitimer(ITIMER_VIRTUAL, &timer, nullptr);
}

} // namespace

void failOnFatalErrors() {
  llvm::install_fatal_error_handler([](void *, const char *reason, bool) {
    fatalReason = reason;
    if (llvm::CrashRecoveryContext *recovery = llvm::CrashRecoveryContext::GetCurrent())
      recovery->HandleExit(1);
    llvm::errs() << "lanefit-llvm: error: LLVM stops: " << reason << '\n';
    llvm::sys::RunInterruptHandlers(); // Removes unfinished output files.
    std::_Exit(static_cast<int>(cli::Status::Failed));
  });
}

std::optional<std::string> survive(llvm::function_ref<void()> work) {
  fatalReason = "it crashes";
  const void *const notes = llvm::SavePrettyStackState();
  llvm::CrashRecoveryContext::Enable();
  const bool hasEnded = llvm::CrashRecoveryContext().RunSafely(work);
  setTimer({});
  llvm::CrashRecoveryContext::Disable();
  llvm::RestorePrettyStackState(notes);
  return hasEnded ? std::nullopt : std::optional(fatalReason);
}

void runAtMost(std::chrono::seconds limit, const std::string &reason,
               llvm::function_ref<void()> work) {
  lateReason = reason.c_str();
  struct sigaction action{};
  action.sa_handler = [](int) { llvm::report_fatal_error(lateReason, /*gen_crash_diag=*/false); };
  action.sa_flags = SA_NODEFER; // The handler never returns, which would unblock the signal.
  sigaction(SIGVTALRM, &action, nullptr);
  setTimer(limit);
  work();
  setTimer({});
}

std::optional<std::string> runAside(llvm::function_ref<std::optional<std::string>()> work) {
  constexpr unsigned MostSeconds = 120;
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0)
    return std::nullopt;
  const pid_t child = fork();
  if (child == 0) {
    // Whatever ends the copy must not flush this program's output or remove its files.
    llvm::CrashRecoveryContext::Disable();
    llvm::sys::unregisterHandlers();
    llvm::remove_fatal_error_handler();
    llvm::install_fatal_error_handler([](void *, const char *, bool) { std::_Exit(1); });
    std::atexit([] { std::_Exit(1); });
    dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
    alarm(MostSeconds);
    const std::optional<std::string> text = work();
    llvm::raw_fd_ostream(ends[1], /*shouldClose=*/true) << text.value_or("");
    std::_Exit(text ? 0 : 1);
  }
  close(ends[1]);
  llvm::SmallString<0> text;
  const bool wasRead = !llvm::errorToBool(llvm::sys::fs::readNativeFileToEOF(ends[0], text));
  close(ends[0]);
  int status = 1;
  if (child > 0)
    waitpid(child, &status, 0);
  return wasRead && status == 0 ? std::optional(text.str().str()) : std::nullopt;
}

} // namespace lanefit::tool
