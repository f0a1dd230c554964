#include "dag/check/inquiry.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

#include <algorithm>

namespace lanefit::eval {
namespace {

bool isOlder(const Term *a, const Term *b) { return a->id < b->id; }

const Term *anyOf(const Term *sum, const Term *more) {
  return sum == nullptr ? more : more->pool->binary(Prim::Or, sum, more);
}

llvm::SetVector<const Term *> withoutRepeats(ArrayRef<const Term *> terms) {
  return {terms.begin(), terms.end()};
}

} // namespace

/// The lanes of a vector thus come apart, and mostly turn out to be the same question.
std::vector<Inquiry::Question> Inquiry::slice(const Path &path, ArrayRef<const Term *> faults) {
  using Variables = std::vector<const Term *>;
  // Each assumption is filed under its newest variable.
  llvm::DenseMap<const Term *, std::vector<std::pair<const Term *, Variables>>> assumptions;
  for (const Term *assumption : withoutRepeats(path.assumptions))
    if (Variables variables = variablesOf(assumption); !variables.empty())
      assumptions[variables.back()].emplace_back(assumption, variables);

  std::vector<Question> questions;
  std::map<std::vector<uint32_t>, size_t> positions;
  for (const Term *fault : withoutRepeats(faults)) {
    if (std::chrono::steady_clock::now() > path.deadline) {
      questions.push_back({fault});
      continue;
    }
    const Variables variables = variablesOf(fault);
    std::vector<uint32_t> ids;
    for (const Term *variable : variables)
      ids.push_back(variable->id);
    const auto [entry, isNew] = positions.try_emplace(std::move(ids), questions.size());
    if (!isNew) {
      questions[entry->second][0] = anyOf(questions[entry->second][0], fault);
      continue;
    }
    Question &question = questions.emplace_back(Question{fault});
    for (const Term *variable : variables)
      if (const auto found = assumptions.find(variable); found != assumptions.end())
        for (const auto &[assumption, own] : found->second)
          if (std::includes(variables.begin(), variables.end(), own.begin(), own.end(), isOlder))
            question.push_back(assumption);
  }
  return questions;
}

std::string Inquiry::run(const std::string &script) {
  const auto left = std::chrono::duration_cast<std::chrono::milliseconds>(
      deadline - std::chrono::steady_clock::now());
  if (!solver)
    failure = "it needs a solver";
  if (!solver || left.count() <= 0)
    return "";
  llvm::Expected<std::string> reply = solver(script, left);
  if (reply)
    return std::move(*reply);
  failure = toString(reply.takeError());
  return "";
}

void Inquiry::explain(llvm::StringRef reply) {
  if (!failure.empty())
    return;
  llvm::StringRef odd;
  for (const llvm::StringRef line : llvm::split(reply, '\n'))
    if (odd.empty() && line.trim() != "sat" && line.trim() != "unsat" && line.trim() != "unknown")
      odd = line.trim();
  if (!odd.empty())
    failure = "the solver says " + odd.take_front(200).str();
  else if (std::chrono::steady_clock::now() + std::chrono::milliseconds(2) >= deadline)
    failure = "the time ran out";
  else
    failure = "the solver gave no answer";
}

std::vector<Answer> Inquiry::ask(ArrayRef<Question> questions, Precision precision) {
  std::vector<const Answer *> answers;
  std::vector<llvm::StringMapEntry<Answer> *> fresh;
  for (const Question &question : questions) {
    if (std::chrono::steady_clock::now() > deadline) {
      explain("");
      return std::vector(questions.size(), Answer::Unknown);
    }
    const auto [entry, isNew] =
        known.try_emplace(Query(question, precision).text(), Answer::Unknown);
    answers.push_back(&entry->second);
    if (isNew)
      fresh.push_back(&*entry);
  }
  std::string script;
  for (const auto *entry : fresh)
    script += (script.empty() ? "" : "(reset)\n") + entry->first().str();
  const std::string reply = fresh.empty() ? "" : run(script);
  for (const auto [entry, answer] : llvm::zip(fresh, readAnswers(reply, fresh.size())))
    entry->second = answer;
  std::vector<Answer> result;
  for (const Answer *answer : answers)
    if (result.emplace_back(*answer) == Answer::Unknown)
      explain(reply);
  return result;
}

std::optional<bool> Inquiry::settle(const Path &path, const Term *test) {
  std::vector<Question> questions = slice(path, test);
  questions.push_back(questions[0]);
  questions[1][0] = test->pool->invert(test);
  const std::vector<Answer> answers = ask(questions, {});
  if (answers[0] == Answer::Unsat || answers[1] == Answer::Unsat)
    return answers[0] != Answer::Unsat;
  return std::nullopt;
}

Witness Inquiry::witnessOf(const Path &path, const Query &query, llvm::StringRef reply) {
  const llvm::DenseMap<const Term *, APInt> model = query.readModel(reply);
  const auto valueOf = [&](const Term *term) {
    const auto found = model.find(term);
    return term->is(Prim::Const)  ? term->value
           : found != model.end() ? found->second
                                  : APInt(term->width, 0);
  };
  Witness witness;
  for (const std::vector<const Term *> &lanes : path.inputs)
    llvm::transform(lanes, std::back_inserter(witness.inputs.emplace_back()), valueOf);
  for (const auto &[site, variable] : path.junk)
    if (const auto found = model.find(variable); found != model.end())
      witness.junk[site] = found->second;
  for (const Term *read : query.reads()) {
    const auto value = static_cast<uint8_t>(valueOf(read).getZExtValue());
    const bool isPoison = read->width == 1;
    if (!isPoison || value != 0)
      witness.memory.push_back(
          {*path.terms.symbolOf(read).era, valueOf(read->args[0]).getZExtValue(), value, isPoison});
  }
  return witness;
}

bool Inquiry::rulesOutFaults(const Path &path, llvm::function_ref<bool(const Witness &)> confirms) {
  failure.clear();
  std::vector<Question> open = slice(path, path.faults);
  // Without floats the second round asks the same, and is answered from memory.
  for (const bool floats : {false, true}) {
    const std::vector<Answer> answers = ask(open, {.floats = floats});
    if (!failure.empty())
      return false;
    std::vector<Question> left;
    for (const auto [question, answer] : llvm::zip(open, answers))
      if (answer != Answer::Unsat)
        left.push_back(question);
    open = std::move(left);
  }
  if (open.empty())
    return true;

  Question whole{nullptr};
  for (const Question &question : open)
    whole[0] = anyOf(whole[0], question[0]);
  llvm::append_range(whole, withoutRepeats(path.assumptions));
  for (const bool floats : {false, true}) {
    const Query query(whole, {.memory = true, .floats = floats});
    // To ask for a model where there is none is an error, after which no answer would count.
    const std::string reply = run(query.text());
    const Answer answer = readAnswers(reply, 1)[0];
    if (answer == Answer::Unknown)
      explain(reply);
    if (answer != Answer::Sat ||
        confirms(witnessOf(path, query, run(query.text() + query.modelRequest()))))
      return answer == Answer::Unsat;
    if (!query.hasFloats())
      break;
  }
  if (failure.empty())
    failure = Unconfirmed;
  return false;
}

} // namespace lanefit::eval
