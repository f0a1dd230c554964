// The steps of a probe.
#pragma once

#include "legalizer/bridge/probe/compiler.h"
#include "legalizer/bridge/probe/draft.h"
#include "legalizer/bridge/probe/probe.h"
#include "legalizer/bridge/probe/trial.h"

namespace lanefit::probe {

class Prober {
public:
  Prober(const Request &request, Compiler compiler, DataModel model, llvm::raw_ostream &progress);
  llvm::Expected<std::string> run();

private:
  // probe.cpp
  llvm::Error findAll();
  llvm::Error narrowBase();
  void describeMachine();
  std::vector<Fault> faults(llvm::StringRef step, llvm::ArrayRef<Source> functions);
  Source sourceOf(Trial trial) const;
  double weightOf(const Loss &loss) const;
  void attempt(llvm::StringRef step, llvm::ArrayRef<Trial> trials);
  bool isLegal(Type type) const { return llvm::is_contained(draft.legal, type); }
  Type word() const { return model.pointer().asInt(); }

  // types.cpp
  void findBasics();
  void findScalars();
  void findVectors();
  Compiler::Outcome costOf(Type type) const;
  void tryCore(llvm::StringRef step, llvm::ArrayRef<Type> types);

  // operations.cpp
  void assumeOperations();
  llvm::Error tryOperations();
  void findAtomicWidths();

  // calls.cpp
  void findCalls();
  std::optional<unsigned> mostInCall(bool ofResults);

  // rehearsal.cpp
  llvm::Error rehearse();
  std::optional<Loss> remedyFor(const Trial &trial, const Target &target) const;

  const Request &request;
  Compiler compiler;
  DataModel model; ///< The byte order, the pointers and `long double`.
  llvm::raw_ostream &progress;
  Draft draft;
  bool needsAlignment = false;
  Features lackedByAll; ///< What every type needs unless none has it.
};

/// Whether a type must go if it cannot have the feature.
bool isEssential(size_t feature, Type type);

} // namespace lanefit::probe
