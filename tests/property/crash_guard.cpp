#include "tests/property/crash_guard.h"

#include <csetjmp>
#include <csignal>
#include <vector>

namespace lanefit::property {
namespace {

bool catching = false;
thread_local sigjmp_buf *landing = nullptr;

void onCrash(int number) {
  if (landing)
    siglongjmp(*landing, 1);
  std::signal(number, SIG_DFL);
  std::raise(number);
}

/// The stack that the handler runs on when the thread's own has overflowed.
class SpareStack {
public:
  SpareStack() {
    const stack_t stack{.ss_sp = bytes.data(), .ss_size = bytes.size()};
    sigaltstack(&stack, &previous);
  }
  ~SpareStack() { sigaltstack(&previous, nullptr); }
  SpareStack(const SpareStack &) = delete;
  SpareStack &operator=(const SpareStack &) = delete;

private:
  std::vector<char> bytes = std::vector<char>(size_t{1} << 16);
  stack_t previous{};
};

} // namespace

void catchCrashes() {
  catching = true;
  struct sigaction action{};
  action.sa_handler = onCrash;
  action.sa_flags = SA_ONSTACK | SA_NODEFER;
  for (const int number : {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP})
    sigaction(number, &action, nullptr);
}

bool survives(llvm::function_ref<void()> work) {
  if (!catching) {
    work();
    return true;
  }
  thread_local const SpareStack Spare;
  sigjmp_buf here;
  if (sigsetjmp(here, 0) != 0) {
    landing = nullptr;
    return false;
  }
  landing = &here;
  work();
  landing = nullptr;
  return true;
}

} // namespace lanefit::property
