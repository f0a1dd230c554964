// The command line of the property tests; docs/testing.md describes it.
#pragma once

#include "tests/property/plan.h"

namespace lanefit::property {

/// Both ends are included.
struct SeedRange {
  uint64_t first = 0;
  uint64_t last = 0;
};

struct Settings {
  std::vector<Form> forms;
  std::vector<std::string> targets; ///< Names, paths, `random` or `odd`.
  std::vector<std::string> types;   ///< Empty for the usual spread.
  std::optional<SeedRange> seeds;
  std::string opcodeOptions; ///< The options that chose `forms`, to be typed again.
  std::string caseOptions;   ///< Likewise, those that change how a case is made or legalized.
  std::optional<uint32_t> unrollLimit; ///< Drawn for each case unless it is given.
  std::optional<uint32_t> vscale;      ///< Likewise.
  bool isLong = false;
  bool plain = false;
  bool verbose = false;
  uint32_t trials = 0;
  uint32_t shown = 0;
  uint32_t threads = 1;
};

const Settings &settings();

} // namespace lanefit::property
