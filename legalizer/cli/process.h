// Running other programs, and working on several threads.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FileSystem.h"

#include <chrono>
#include <string>

namespace lanefit::cli {

/// A temporary file that goes with this object, or with the process if a signal ends that.
class ScratchFile {
public:
  explicit ScratchFile(const char *extension);
  ~ScratchFile();
  ScratchFile(const ScratchFile &) = delete;
  ScratchFile &operator=(const ScratchFile &) = delete;

  /// Must succeed before anything else is called.
  llvm::Error write(llvm::StringRef text);
  const std::string &path() { return file->TmpName; }

private:
  llvm::Expected<llvm::sys::fs::TempFile> file;
};

/// How a program ended.
struct Ending {
  std::string printed; ///< On both streams.
  int status = 0;
  int signal = 0; ///< The one that ended it, if any.
  bool timedOut = false;

  bool isClean() const { return status == 0 && signal == 0 && !timedOut; }
};

/// Runs the program whose path is the first word, with no input. Neither it nor any process that it
/// starts outlives the call, or this program, however that ends.
llvm::Expected<Ending> runBounded(llvm::ArrayRef<std::string> words,
                                  std::chrono::milliseconds limit);

/// How many threads serve a request for `jobs`: no more than there are cores. Zero asks for all.
size_t threadCount(size_t jobs);

/// Calls `work(0)` on this thread, and beside it `work(1)` to `work(count - 1)` on as many others
/// as the system will start. So each call must go on until no work is left.
void onThreads(size_t count, llvm::function_ref<void(size_t)> work);

} // namespace lanefit::cli
