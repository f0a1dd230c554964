// Showing how far a long check has come.
#pragma once

#include "llvm/Support/raw_ostream.h"

#include <chrono>
#include <string>
#include <utility>

namespace lanefit::cli {

/// A count on a terminal that appears once the work has taken a while, and is wiped at the end.
class Progress {
public:
  explicit Progress(llvm::raw_ostream &out) : out(out), wanted(out.is_displayed()) {}
  ~Progress() { wipe(); }
  Progress(const Progress &) = delete;
  Progress &operator=(const Progress &) = delete;

  void show(uint64_t done, uint64_t total) {
    if (!wanted || Clock::now() < due)
      return;
    out << "\rchecked " + std::to_string(done) + " of " + std::to_string(total);
    shown = true;
    due = Clock::now() + Pause;
  }

  /// Makes room for other output.
  void wipe() {
    if (std::exchange(shown, false))
      out << "\r\x1b[K";
  }

private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds Pause{250};

  llvm::raw_ostream &out;
  bool wanted;
  bool shown = false;
  Clock::time_point due = Clock::now() + Pause;
};

} // namespace lanefit::cli
