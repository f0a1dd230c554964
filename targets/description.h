// What a target file and the files that it extends say, before any table is worked out.
#pragma once

#include "targets/pattern.h"
#include "targets/spec.h"

#include <map>

namespace lanefit {

/// A place in a target file.
struct Where {
  std::string file;
  std::string pointer; ///< A JSON pointer, such as `/legal/3`.

  std::string str() const { return pointer.empty() ? file : file + ": " + pointer; }
  /// An error about this place.
  llvm::Error error(const std::string &message) const;
};

struct LegalType {
  Type type;
  Where where;
};

/// The action to try first on some vectors.
struct Preference {
  Action action = Action::Split;
  std::vector<TypePattern> types;
  Where where;
};

/// Gives the target some features on some types, or takes them away.
struct OperationRule {
  bool has = true;
  Features features;
  Features named;                  ///< Those that are spelled out, with no star.
  std::vector<TypePattern> types;  ///< Empty for every type.
  std::vector<TypePattern> memory; ///< For extending and truncating accesses; empty for every type.
  /// Whether the rule lists a scalar type or covers no vector. Only such a rule can take one of
  /// the `dispensableFeatures` from a scalar.
  bool aimsAtScalars = false;
  Where where;

  bool appliesTo(Type type) const { return types.empty() || matchesAny(types, type); }
  /// The features that this rule takes from a scalar although scalars have them as a rule.
  Features dispensed() const;
};

struct RoutineRule {
  NamePattern pattern;
  bool present = false;
  std::string symbol; ///< Empty if the routine keeps its usual name.
};

/// The routines whose symbols match are called with one of LLVM's calling conventions.
struct ConventionRule {
  NamePattern pattern;
  uint32_t number = 0;
};

/// In each list, a later entry overrides an earlier one.
struct Description {
  std::string name;
  std::string summary;
  std::string file;
  DataModel model;
  std::vector<LegalType> legal;
  std::vector<Preference> preferences;
  Type scalarCompare;        ///< The result of comparing scalars.
  bool fixedMasks = false;   ///< Comparing fixed vectors gives `i1` lanes, not lanes as wide.
  bool scalableMasks = true; ///< The same for scalable ones.
  bool logicalBooleans = false;
  bool logicalPointers = false;
  bool hasOneThread = false;
  Features irKeeps; ///< What stays in LLVM IR, though not in a graph.
  StrictRoutines strictRoutines = StrictRoutines::Hardware;
  bool isExact = false; ///< The file lists just what the machine has instructions for.
  Type shiftAmount;     ///< None for the type that is shifted.
  uint32_t maxAtomicBits = 0;
  uint32_t minAtomicBits = 8;
  uint32_t pairAtomicBits = 0;
  std::vector<OperationRule> operations;
  std::vector<OperationRule> preferredCalls; ///< Where a routine is preferred to inline code.
  Calls calls;
  std::vector<RoutineRule> routines;
  std::vector<ConventionRule> conventions;
  /// Routines take a 128-bit integer by its address, and return one in a vector register.
  bool int128ByReference = false;
  bool halfAsInteger = false; ///< Routines take and return an `f16` as its bits.
  std::vector<OwnNode> nodes;
  /// The file that last set each single value, by its JSON pointer.
  std::map<std::string, std::string, std::less<>> setBy;

  Where where(std::string_view pointer) const {
    const auto found = setBy.find(pointer);
    return {found == setBy.end() ? file : found->second, std::string(pointer)};
  }
};

/// The text of a target file, and what to call it.
struct TargetFile {
  std::string name;
  std::string text;
};

/// A built-in target's file, or else the file at a path, which is taken from `folder` if relative.
llvm::Expected<TargetFile> openTarget(std::string_view nameOrPath, std::string_view folder = {});

/// Reads a file and those that it extends.
llvm::Expected<Description> readDescription(const TargetFile &file);

/// Refuses types with which some input could not be legalized, or legalizing would not end.
llvm::Error checkTypes(const Description &description);
/// Refuses operation rules that leave too little, or that cannot take effect.
llvm::Error checkOperations(const TargetSpec &spec);

} // namespace lanefit
