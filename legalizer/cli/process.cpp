#include "legalizer/cli/process.h"

#include "lanefit/function.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Threading.h"
#include "llvm/Support/raw_ostream.h"

#include <array>
#include <csignal>
#include <fcntl.h>
#include <mutex>
#include <spawn.h>
#include <sys/wait.h>
#include <system_error>
#include <thread>
#include <unistd.h>

extern char *
    *environ; // NOLINT(readability-redundant-declaration): not every C library declares it.

namespace lanefit::cli {
namespace {

namespace fs = llvm::sys::fs;
using Clock = std::chrono::steady_clock;

llvm::Expected<fs::TempFile> createScratch(const char *extension) {
  llvm::SmallString<128> model;
  llvm::sys::path::system_temp_directory(/*erasedOnReboot=*/true, model);
  llvm::sys::path::append(model, llvm::Twine("lanefit-%%%%%%%%.") + extension);
  return fs::TempFile::create(model, fs::owner_read | fs::owner_write);
}

/// A group of processes. Its first member is a shell that waits for this program to close a pipe,
/// and then ends them all. The system closes the pipe even if this program is killed.
class Group {
public:
  Group() = default;
  ~Group() {
    if (leader != 0) {
      kill(-leader, SIGKILL);
      waitpid(leader, nullptr, 0);
    }
    if (ends[1] >= 0)
      close(ends[1]);
  }
  Group(const Group &) = delete;
  Group &operator=(const Group &) = delete;

  /// Gives the number of an error, or zero.
  int start(llvm::ArrayRef<std::string> words, const char *output, pid_t &process) {
    // No other thread may start a process while the pipe could still be inherited.
    static std::mutex starting;
    const std::scoped_lock lock(starting);
    if (pipe(ends.data()) != 0)
      return errno;
    for (const int end : ends)
      fcntl(end, F_SETFD, FD_CLOEXEC);
    const int error =
        spawn({"/bin/sh", "-c", "read line; kill -s KILL 0"}, ends[0], "/dev/null", leader);
    close(ends[0]);
    return error != 0 ? error : spawn(words, -1, output, process);
  }

private:
  int spawn(llvm::ArrayRef<std::string> words, int input, const char *output,
            pid_t &process) const {
    std::vector<char *> arguments;
    for (const std::string &word : words)
      arguments.push_back(const_cast<char *>(word.c_str()));
    arguments.push_back(nullptr);
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    if (input >= 0)
      posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
    else
      posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, output, O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    posix_spawnattr_setpgroup(&attributes, leader);
    pid_t started = 0;
    const int error =
        posix_spawn(&started, arguments[0], &files, &attributes, arguments.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    process = error == 0 ? started : 0;
    return error;
  }

  std::array<int, 2> ends{-1, -1};
  pid_t leader = 0;
};

Ending waitUntil(pid_t process, Clock::time_point deadline) {
  int how = 0;
  std::chrono::microseconds pause{500};
  for (pid_t ended = 0; ended != process; ended = waitpid(process, &how, WNOHANG)) {
    if (ended < 0 && errno != EINTR)
      return {.status = -1};
    if (Clock::now() >= deadline) {
      kill(process, SIGKILL);
      waitpid(process, nullptr, 0);
      return {.timedOut = true};
    }
    std::this_thread::sleep_for(pause);
    pause = std::min(pause + pause / 4, std::chrono::microseconds{20'000});
  }
  return WIFSIGNALED(how) ? Ending{.signal = WTERMSIG(how)} : Ending{.status = WEXITSTATUS(how)};
}

} // namespace

ScratchFile::ScratchFile(const char *extension) : file(createScratch(extension)) {}

ScratchFile::~ScratchFile() { llvm::consumeError(file ? file->discard() : file.takeError()); }

llvm::Error ScratchFile::write(llvm::StringRef text) {
  if (!file)
    return file.takeError();
  llvm::raw_fd_ostream out(file->FD, /*shouldClose=*/false);
  out << text;
  out.flush();
  const std::error_code error = out.error();
  out.clear_error();
  return error ? llvm::createFileError(path(), error) : llvm::Error::success();
}

llvm::Expected<Ending> runBounded(llvm::ArrayRef<std::string> words,
                                  std::chrono::milliseconds limit) {
  const Clock::time_point deadline = Clock::now() + limit;
  ScratchFile output("txt");
  if (llvm::Error error = output.write(""))
    return error;
  Group group;
  pid_t process = 0;
  if (const int error = group.start(words, output.path().c_str(), process))
    return llvm::make_error<Diagnostic>("cannot run '" + words[0] +
                                        "': " + std::generic_category().message(error));
  Ending ending = waitUntil(process, deadline);
  const auto text = llvm::MemoryBuffer::getFile(output.path());
  if (!text)
    return llvm::createFileError(output.path(), text.getError());
  ending.printed = (*text)->getBuffer().str();
  return ending;
}

size_t threadCount(size_t jobs) {
  const size_t cores = llvm::hardware_concurrency().compute_thread_count();
  return jobs == 0 ? cores : std::min(jobs, cores);
}

void onThreads(size_t count, llvm::function_ref<void(size_t)> work) {
  std::vector<std::thread> others;
  for (bool starts = true; starts && others.size() + 1 < count;) {
    try {
      others.emplace_back(work, others.size() + 1);
    } catch (const std::system_error &) {
      starts = false;
    }
  }
  work(0);
  for (std::thread &thread : others)
    thread.join();
}

} // namespace lanefit::cli
