// Putting the questions of a path to a solver, the cheap ones first.
#pragma once

#include "dag/check/concrete.h"
#include "dag/check/smt.h"
#include "dag/check/symbolic.h"
#include "lanefit/check.h"

namespace lanefit::eval {

class Inquiry {
public:
  Inquiry(const Solver &solver, Deadline deadline) : solver(solver), deadline(deadline) {}

  /// The only answer that the assumptions leave to a condition, if that is easy to see.
  std::optional<bool> settle(const Path &path, const Term *test);
  /// Whether no fault of a path can happen. Each model that is found goes to `confirms`, and the
  /// inquiry ends if that accepts it.
  bool rulesOutFaults(const Path &path, llvm::function_ref<bool(const Witness &)> confirms);

  static constexpr const char *Unconfirmed =
      "the solver's model shows no difference when it is run";
  std::string failure; ///< Why the faults were not ruled out.

private:
  /// Faults that depend on the same variables, as one formula with the assumptions on those alone.
  using Question = std::vector<const Term *>;

  static std::vector<Question> slice(const Path &path, ArrayRef<const Term *> faults);
  std::vector<Answer> ask(ArrayRef<Question> questions, Precision precision);
  std::string run(const std::string &script);
  void explain(llvm::StringRef reply);
  static Witness witnessOf(const Path &path, const Query &query, llvm::StringRef reply);

  const Solver &solver;
  Deadline deadline;
  llvm::StringMap<Answer> known; ///< By the text of the query.
};

} // namespace lanefit::eval
