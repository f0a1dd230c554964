// The keys of a target file. docs/target-format.md and data/target.schema.json describe them.
#include "targets/description.h"

#include "dag/meanings/meanings.h"
#include "lanefit/function.h"
#include "targets/feature_names.h"
#include "targets/json_value.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

namespace lanefit {
namespace {

constexpr uint32_t FormatVersion = 1;
constexpr unsigned MostBases = 16;
constexpr uint32_t MostAlign = 1U << 16;
constexpr uint32_t MostVScale = 1U << 16;
constexpr uint32_t MostConvention = 1023;
constexpr uint32_t MostInCall = 65535;

using Item = const JsonValue &;

/// Calls `use` on each word of a list of strings, after braces are expanded.
template <typename Use>
void eachWord(Item list, Use use) {
  for (Item item : list.items()) {
    const auto words = expandBraces(item.string());
    if (!words)
      item.fail("braces must close, cannot nest, and give at most 1024 short words");
    for (const std::string &word : words.value_or(std::vector<std::string>()))
      use(word, item);
  }
}

void failType(Item item, const std::string &word) {
  item.fail("'" + word + "' is not a type" + didYouMeanType(word));
}

Type readType(Item item, const std::string &word) {
  const Type type = Type::parse(word).value_or(Type());
  if (!type.isData())
    failType(item, word);
  return type;
}

std::vector<TypePattern> readPatterns(Item list) {
  std::vector<TypePattern> patterns;
  eachWord(list, [&](const std::string &word, Item item) {
    if (const auto pattern = TypePattern::parse(word))
      patterns.push_back(*pattern);
    else
      failType(item, word);
  });
  if (patterns.empty())
    list.fail("the list of types is empty");
  return patterns;
}

Fill readBooleans(Item value) {
  return static_cast<Fill>(value.choice({"low-bit-only", "zero-or-one", "zero-or-all-ones"}));
}

Fill readFill(Item value) { return static_cast<Fill>(value.choice({"any", "zero", "sign"})); }

std::optional<Fill> readExtension(Item value) {
  const size_t chosen = value.choice({"any", "zero", "sign", "by-type"});
  return chosen == 3 ? std::nullopt : std::optional(static_cast<Fill>(chosen));
}

uint32_t readVectorAlign(Item value) {
  if (!value.isString())
    return value.powerOfTwo(1, MostAlign);
  value.choice({"element"});
  return 0;
}

/// The narrowest legal integer that has this many bits, or else the widest.
Type integerNearest(const Description &description, uint32_t bits) {
  Type best = Type::integer(0);
  for (const LegalType &legal : description.legal)
    if (const Type type = legal.type; type.isInt() && !type.isVector())
      if (best.bits() < bits ? type.bits() > best.bits()
                             : type.bits() >= bits && type.bits() < best.bits())
        best = type;
  return best;
}

class DescriptionReader {
public:
  llvm::Error readFile(const TargetFile &source, unsigned depth);
  Description finish();

private:
  void readRoot(JsonFile &file, unsigned depth);
  void readBase(JsonFile &file, Item value, unsigned depth);
  void readPointers(Item value);
  void readLegal(Item list);
  void readIllegal(Item list);
  void readPreference(Item value);
  void readCompareResult(Item value);
  void readVScale(Item value);
  void readAlign(Item value);
  void readC(Item value);
  void readCalls(Item value);
  void readOperationRule(Item value);
  static Features readKeptInIR(Item list);
  void readFeatures(Item list, OperationRule &rule);
  void readRoutines(Item value);
  void readConventions(Item value);
  void readNodes(Item value);
  void readMeanings(Item lines);

  /// Notes which file set a value that `checkTypes` may complain of.
  JsonValue noted(Item value) {
    const Where where = value.where();
    result.setBy[where.pointer] = where.file;
    return value;
  }
  bool isSet(std::string_view pointer) const { return result.setBy.contains(pointer); }

  Description result;
  std::string meanings; // Those of the files so far, the latest first.
  std::vector<FeatureName> features = featureNames();
};

llvm::Error DescriptionReader::readFile(const TargetFile &source, unsigned depth) {
  JsonFile file(source);
  // A later version may have other keys, so the version is the first thing to complain of.
  bool versioned = false;
  for (const auto &[key, value] : file.root().members()) {
    if (key != "version")
      continue;
    versioned = true;
    if (const uint32_t version = value.number(1, ~0U); version != FormatVersion)
      value.fail("this is version " + std::to_string(version) + " of the format, and only " +
                 std::to_string(FormatVersion) + " is known");
  }
  readRoot(file, depth);
  if (!versioned)
    file.root().fail("the format's version is missing; add \"version\": 1");
  return file.takeError();
}

void DescriptionReader::readRoot(JsonFile &file, unsigned depth) {
  std::string name = llvm::sys::path::stem(file.name()).str();
  std::string summary;
  DataModel &model = result.model;
  file.root().read({
      {"$schema", [](Item v) { v.string(); }},
      {"version", [](Item) {}},
      {"extends", [&](Item v) { readBase(file, v, depth); }},
      {"name", [&](Item v) { name = v.string(); }},
      {"description", [&](Item v) { summary = v.string(); }},
      {"kind", [&](Item v) { result.isExact = v.choice({"types", "instructions"}) == 1; }},
      {"endian", [&](Item v) { model.bigEndian = v.choice({"little", "big"}) == 1; }},
      {"pointerBits", [&](Item v) { readPointers(v); }},
      {"pointers",
       [&](Item v) { result.logicalPointers = v.choice({"addresses", "logical"}) == 1; }},
      {"stackSpace", [&](Item v) { model.stackSpace = noted(v).number(0, Type::MaxAddressSpace); }},
      {"illegal", [&](Item v) { readIllegal(v); }},
      {"legal", [&](Item v) { readLegal(v); }},
      {"prefer", [&](Item v) { llvm::for_each(v.items(), [&](Item i) { readPreference(i); }); }},
      {"booleans",
       [&](Item v) {
         v.read({{"scalar", [&](Item b) { model.scalarBooleans = readBooleans(b); }},
                 {"vector", [&](Item b) { model.vectorBooleans = readBooleans(b); }},
                 {"i1", [&](Item b) {
                    result.logicalBooleans = b.choice({"integer", "logical"}) == 1;
                  }}});
       }},
      {"compareResult", [&](Item v) { readCompareResult(v); }},
      {"shiftAmount",
       [&](Item v) {
         result.shiftAmount = v.string() == "same" ? Type() : readType(noted(v), v.string());
       }},
      {"index", [&](Item v) { model.indexType = readType(noted(v), v.string()); }},
      {"vscale", [&](Item v) { readVScale(v); }},
      {"align", [&](Item v) { readAlign(v); }},
      {"c", [&](Item v) { readC(v); }},
      {"calls", [&](Item v) { readCalls(v); }},
      {"strictRoutines",
       [&](Item v) {
         result.strictRoutines = static_cast<StrictRoutines>(v.choice({"hardware", "math", "all"}));
       }},
      {"irKeeps", [&](Item v) { result.irKeeps = readKeptInIR(v); }},
      {"threads", [&](Item v) { result.hasOneThread = v.choice({"many", "one"}) == 1; }},
      {"maxAtomicBits", [&](Item v) { result.maxAtomicBits = noted(v).powerOfTwo(0, 256); }},
      {"minAtomicBits", [&](Item v) { result.minAtomicBits = noted(v).powerOfTwo(8, 256); }},
      {"pairAtomicBits", [&](Item v) { result.pairAtomicBits = noted(v).powerOfTwo(0, 512); }},
      {"atomicExpected", [&](Item v) { model.atomicExpected = readFill(v); }},
      {"operations",
       [&](Item v) { llvm::for_each(v.items(), [&](Item i) { readOperationRule(i); }); }},
      {"routines", [&](Item v) { readRoutines(v); }},
      {"conventions", [&](Item v) { readConventions(v); }},
      {"nodes", [&](Item v) { readNodes(v); }},
      {"meanings", [&](Item v) { readMeanings(v); }},
  });
  result.name = std::move(name);
  result.summary = std::move(summary);
  result.file = file.name();
}

void DescriptionReader::readBase(JsonFile &file, Item value, unsigned depth) {
  const std::string base = value.string();
  if (depth == MostBases)
    value.fail("these files extend each other in a circle, or more than " +
               std::to_string(MostBases) + " deep");
  if (file.failed())
    return;
  llvm::Expected<TargetFile> source = openTarget(base, llvm::sys::path::parent_path(file.name()));
  if (!source)
    value.fail(llvm::toString(source.takeError()));
  else if (llvm::Error error = readFile(*source, depth + 1))
    file.fail(std::move(error));
}

void DescriptionReader::readPointers(Item value) {
  for (const auto &[key, bits] : value.members()) {
    uint32_t space = 0;
    if (llvm::to_integer(key, space, 10) && space <= Type::MaxAddressSpace)
      result.model.pointerBits[space] = noted(bits).width(8, TargetSpec::WidestRegister);
    else
      bits.fail("expected an address space from 0 to " + std::to_string(Type::MaxAddressSpace) +
                " as the key");
  }
}

void DescriptionReader::readLegal(Item list) {
  eachWord(noted(list), [&](const std::string &word, Item item) {
    const Type type = readType(item, word);
    if (llvm::any_of(result.legal, [&](const LegalType &legal) { return legal.type == type; }))
      return;
    if (result.legal.size() < TargetSpec::MaxLegalTypes)
      result.legal.push_back({type, item.where()});
    else
      item.fail("more than " + std::to_string(TargetSpec::MaxLegalTypes) + " types are legal");
  });
}

void DescriptionReader::readIllegal(Item list) {
  const std::vector<TypePattern> patterns = readPatterns(list);
  std::erase_if(result.legal, [&](const LegalType &old) { return matchesAny(patterns, old.type); });
}

void DescriptionReader::readPreference(Item value) {
  static constexpr std::array Actions = {Action::PromoteInteger, Action::Widen, Action::Split,
                                         Action::Scalarize};
  Preference preference{.action = Action::Legal, .where = value.where()};
  value.read({{"action",
               [&](Item v) {
                 preference.action = Actions[v.choice({"promote", "widen", "split", "scalarize"})];
               }},
              {"types", [&](Item v) { preference.types = readPatterns(v); }}});
  if (preference.action == Action::Legal || preference.types.empty())
    value.fail("a preference needs 'action' and 'types'");
  result.preferences.push_back(std::move(preference));
}

void DescriptionReader::readCompareResult(Item value) {
  const auto isMask = [](Item v) { return v.choice({"same-width", "i1"}) == 1; };
  value.read({{"scalar", [&](Item v) { result.scalarCompare = readType(noted(v), v.string()); }},
              {"fixed", [&](Item v) { result.fixedMasks = isMask(v); }},
              {"scalable", [&](Item v) { result.scalableMasks = isMask(v); }}});
}

void DescriptionReader::readVScale(Item value) {
  DataModel &model = result.model;
  value.read({{"min", [&](Item v) { model.minVScale = v.powerOfTwo(1, MostVScale); }},
              {"max", [&](Item v) { model.maxVScale = noted(v).powerOfTwo(1, MostVScale); }}});
}

void DescriptionReader::readAlign(Item value) {
  DataModel &model = result.model;
  value.read({{"scalar", [&](Item v) { model.scalarAlign = v.powerOfTwo(1, MostAlign); }},
              {"vector", [&](Item v) { model.vectorAlign = readVectorAlign(v); }},
              {"stack", [&](Item v) { model.stackAlign = v.powerOfTwo(1, MostAlign); }}});
}

void DescriptionReader::readC(Item value) {
  DataModel &model = result.model;
  value.read(
      {{"intBits", [&](Item v) { model.intBits = v.width(16, 64); }},
       {"longBits", [&](Item v) { model.longBits = noted(v).width(32, 64); }},
       {"longDouble",
        [&](Item v) {
          v.choice({"f64", "f80", "f128", "ppcf128"});
          model.longDouble = Type::parse(v.string()).value_or(Type());
        }},
       {"compareBits", [&](Item v) { model.compareBits = v.width(8, 64); }},
       {"extend32", [&](Item v) { model.extend32 = readExtension(v); }},
       {"int128",
        [&](Item v) { result.int128ByReference = v.choice({"value", "reference"}) == 1; }},
       {"half", [&](Item v) { result.halfAsInteger = v.choice({"float", "integer"}) == 1; }}});
}

void DescriptionReader::readCalls(Item value) {
  Calls &calls = result.calls;
  value.read({{"types", [&](Item v) { calls.legalTypesOnly = v.choice({"any", "legal"}) == 1; }},
              {"maxParams", [&](Item v) { calls.maxParams = v.number(0, MostInCall); }},
              {"maxResults", [&](Item v) { calls.maxResults = v.number(0, MostInCall); }}});
}

void DescriptionReader::readOperationRule(Item value) {
  OperationRule rule{.where = value.where()};
  unsigned lists = 0;
  std::vector<OperationRule> *rules = nullptr;
  const auto readList = [&](Item list, bool has, std::vector<OperationRule> &into) {
    ++lists;
    rules = &into;
    rule.has = has;
    readFeatures(list, rule);
  };
  value.read({{"has", [&](Item v) { readList(v, true, result.operations); }},
              {"lacks", [&](Item v) { readList(v, false, result.operations); }},
              {"calls", [&](Item v) { readList(v, true, result.preferredCalls); }},
              {"types", [&](Item v) { rule.types = readPatterns(v); }},
              {"memory", [&](Item v) { rule.memory = readPatterns(v); }}});
  if (lists != 1)
    value.fail("a rule needs either 'has', 'lacks' or 'calls'");
  if (!rule.memory.empty() && (rule.features & ~resizingAccesses()).any())
    value.fail("'memory' goes only with extload, zextload, sextload and truncstore");
  if (rule.named[feature::of(Op::Freeze)] && !rule.has && !rule.types.empty())
    value.fail("a target lacks 'freeze' on all types or on none; give it a rule with no 'types'");
  if (rules)
    rules->push_back(std::move(rule));
}

Features DescriptionReader::readKeptInIR(Item list) {
  constexpr std::array Kept{Op::Switch, Op::MemCopy, Op::MemMove, Op::MemSet, Op::Opaque};
  Features kept;
  for (Item item : list.items())
    kept.set(feature::of(Kept[item.choice({"switch", "memcpy", "memmove", "memset", "opaque"})]));
  return kept;
}

void DescriptionReader::readFeatures(Item list, OperationRule &rule) {
  eachWord(list, [&](const std::string &word, Item item) {
    const NamePattern pattern(word);
    Features found;
    for (const FeatureName &named : features)
      if (named.optIn ? word == named.name : pattern.matches(named.name))
        found.set(named.feature);
    rule.features |= found;
    if (word.find('*') == std::string::npos)
      rule.named |= found;
    if (found.any())
      return;
    std::vector<std::string_view> names;
    names.reserve(features.size());
    for (const FeatureName &named : features)
      names.push_back(named.name);
    item.fail("unknown operation '" + word + "'" + didYouMean(word, names));
  });
}

void DescriptionReader::readRoutines(Item value) {
  const auto isSymbol = [](llvm::StringRef text, llvm::StringRef marks) {
    return !text.empty() &&
           llvm::all_of(text, [&](char c) { return llvm::isAlnum(c) || marks.contains(c); });
  };
  for (const auto &[key, symbol] : value.members()) {
    const auto names = expandBraces(key).value_or(std::vector<std::string>{""});
    if (!llvm::all_of(names, [&](const std::string &name) { return isSymbol(name, "_*"); }))
      symbol.fail("'" + key + "' is not the name of a routine, or a pattern for names");
    if (symbol.isNull() || symbol.isTrue()) {
      for (const std::string &name : names)
        result.routines.push_back({NamePattern(name), symbol.isTrue(), ""});
    } else if (!isSymbol(key, "_")) {
      symbol.fail("a pattern can only mark routines absent, with null, or present, with true");
    } else if (!isSymbol(symbol.string(), "_.$@")) {
      symbol.fail("a symbol has only letters, digits, '_', '.', '$' and '@'");
    } else {
      result.routines.push_back({NamePattern(key), true, symbol.string()});
    }
  }
}

void DescriptionReader::readConventions(Item value) {
  for (const auto &[key, number] : value.members()) {
    const auto symbols = expandBraces(key);
    if (!symbols)
      number.fail("'" + key + "' is not a symbol, or a pattern for symbols");
    for (const std::string &symbol : symbols.value_or(std::vector<std::string>()))
      result.conventions.push_back({NamePattern(symbol), number.number(0, MostConvention)});
  }
}

void DescriptionReader::readNodes(Item value) {
  for (const auto &[name, facts] : value.members()) {
    OwnNode node{.name = name};
    const auto readBits = [&](Item list) {
      for (Item v : list.items())
        node.newBits.push_back(
            static_cast<NewBits>(v.choice({"unfit", "any", "zero", "sign", "either", "keep"})));
    };
    const auto readLanes = [&](Item list) {
      for (Item v : list.items())
        node.newLanes.push_back(static_cast<Pad>(v.choice({"any", "zero", "one"})));
    };
    facts.read({{"newBits", readBits}, {"newLanes", readLanes}});
    if (llvm::any_of(features, [&](const FeatureName &named) { return named.name == node.name; }))
      facts.fail("'" + name + "' is a generic operation, not a node of the target's own");
    std::erase_if(result.nodes, [&](const OwnNode &old) { return old.name == node.name; });
    result.nodes.push_back(std::move(node));
  }
}

void DescriptionReader::readMeanings(Item lines) {
  std::string text;
  for (Item line : lines.items())
    text += std::string(line.string()) + '\n';
  meanings.insert(0, text);
  auto read = std::make_shared<Meanings>();
  if (llvm::Error error = read->read(meanings))
    return lines.fail(llvm::toString(std::move(error)));
  result.model.meanings = std::move(read);
}

/// Fills in the values that follow the width of a pointer unless a file gives them.
Description DescriptionReader::finish() {
  DataModel &model = result.model;
  const uint32_t addressBits = model.pointer().bits();
  const Type word = integerNearest(result, addressBits);
  if (!isSet("/index"))
    model.indexType = word;
  if (!isSet("/compareResult/scalar"))
    result.scalarCompare = word;
  if (!isSet("/c/longBits"))
    model.longBits = std::clamp(std::bit_ceil(addressBits), 32U, 64U);
  if (!isSet("/maxAtomicBits"))
    result.maxAtomicBits = std::min(std::bit_floor(addressBits), 256U);
  if (!isSet("/vscale/max"))
    model.maxVScale = model.minVScale;
  for (LegalType &legal : result.legal)
    if (legal.type.isPointer())
      legal.type = legal.type.withElement(model.pointer(legal.type.addressSpace()));
  // An address that the file makes wider than every integer needs a register of its own.
  for (const auto &[space, bits] : model.pointerBits) {
    const std::string key = "/pointerBits/" + std::to_string(space);
    const auto holds = [&, bits = bits](const LegalType &legal) {
      return !legal.type.isVector() &&
             (legal.type.isInt() ? legal.type.bits() >= bits
                                 : legal.type.isPointer() && legal.type.bits() == bits);
    };
    if (isSet(key) && !model.hasWidePointers(space) && llvm::none_of(result.legal, holds) &&
        result.legal.size() < TargetSpec::MaxLegalTypes)
      result.legal.push_back({model.pointer(space), result.where(key)});
  }
  for (OperationRule &rule : result.operations)
    rule.aimsAtScalars =
        llvm::any_of(rule.types, [](const TypePattern &listed) { return listed.isScalar(); }) ||
        llvm::none_of(result.legal, [&](const LegalType &legal) {
          return legal.type.isVector() && rule.appliesTo(legal.type);
        });
  return std::move(result);
}

} // namespace

llvm::Expected<Description> readDescription(const TargetFile &file) {
  DescriptionReader reader;
  if (llvm::Error error = reader.readFile(file, 0))
    return error;
  return reader.finish();
}

} // namespace lanefit
