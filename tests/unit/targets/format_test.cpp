#include "lanefit/target.h"
#include "targets/pattern.h"
#include "targets/spec.h"
#include "targets/vocabulary.h"
#include "tests/support/files.h"

#include "llvm/Support/JSON.h"

namespace lanefit {
namespace {

using test::Scratch;

/// A file that changes one thing about a small working target.
std::string variation(std::string_view members) {
  return R"({"version": 1, "extends": "dsp64", )" + std::string(members) + "}";
}

std::string errorOf(llvm::Expected<Target> target) {
  return target ? "no error" : llvm::toString(target.takeError());
}

Target parse(std::string_view members) {
  llvm::Expected<Target> target = Target::parse(variation(members), "t.json");
  if (!target)
    ADD_FAILURE() << llvm::toString(target.takeError());
  return target ? *target : llvm::cantFail(Target::load("dsp64"));
}

Type type(std::string_view text) { return Type::parse(text).value_or(Type()); }

TEST(TargetFormat, SaysWhatCallsTakeAndWhetherThereIsFreeze) {
  const Target usual = parse(R"("operations": [{"lacks": "f*"}])");
  EXPECT_TRUE(usual.spec().hasFreeze);
  EXPECT_FALSE(usual.spec().calls.legalTypesOnly);
  EXPECT_EQ(usual.spec().calls.maxParams, 0U);

  const Target narrow = parse(R"("calls": {"types": "legal", "maxParams": 5, "maxResults": 1},
                                 "operations": [{"lacks": "freeze"}])");
  EXPECT_FALSE(narrow.spec().hasFreeze);
  EXPECT_TRUE(narrow.has(Op::Freeze, type("i32")));
  EXPECT_TRUE(narrow.spec().calls.legalTypesOnly);
  EXPECT_EQ(narrow.spec().calls.maxParams, 5U);
  EXPECT_EQ(narrow.spec().calls.maxResults, 1U);
}

TEST(TargetFormat, FaultsNameTheirPlaceAndCause) {
  const std::vector<std::pair<std::string_view, std::string_view>> cases = {
      {R"("Legal": [])", "/Legal: unknown key 'Legal'; did you mean 'legal'?"},
      {R"("align": {"stak": 4})", "/align/stak: unknown key 'stak'; did you mean 'stack'?"},
      {R"("endian": "bug")", "/endian: unknown value 'bug'; did you mean 'big'?"},
      {R"("endian": 1)", "/endian: expected a string, but found 1"},
      {R"("legal": {})", "/legal: expected an array, but found an object"},
      {R"("legal": ["f32", "v2f33"])", "/legal/1: 'v2f33' is not a type; did you mean 'v2f32'?"},
      {R"("legal": ["V2F32"])", "/legal/0: 'V2F32' is not a type; did you mean 'v2f32'?"},
      {R"("legal": ["v{2,4i32"])", "/legal/0: braces must close"},
      {R"("legal": ["i20"])", "/legal/0: i20 cannot be legal: a legal integer has"},
      {R"("legal": ["i2048"])", "/legal/0: i2048 cannot be legal: a legal integer has"},
      {R"("legal": ["nxv4i24"])", "/legal/0: nxv4i24 cannot be legal: the lanes of"},
      {R"("legal": ["i512"], "shiftAmount": "i8")", "/shiftAmount: a shift amount cannot be i8"},
      {R"("legal": ["v2i64"])", "/legal/0: v2i64 cannot be legal: no legal scalar holds"},
      {R"("legal": ["nxv3i32"])", "/legal/0: nxv3i32 cannot be legal: the lane count"},
      {R"("legal": ["nxv4i1"])", "/legal/0: nxv4i1 cannot be legal: scalable vectors need"},
      {R"("legal": ["v2p1"])", "/legal/0: v2p1 cannot be legal: p1 is not"},
      {R"("illegal": "*", "legal": "i1")", "/legal: no integer of 8 bits or more is legal"},
      {R"("pointerBits": {"global": 32})", "/pointerBits/global: expected an address space"},
      {R"("pointerBits": {"7": 100})", "/pointerBits/7: expected a multiple of 8"},
      {R"("pointerBits": {"7": 160}, "stackSpace": 7)",
       "/pointerBits/7: the stack needs addresses"},
      {R"("pointerBits": {"7": 160}, "legal": "p7")",
       "/legal: p7 cannot be legal: a pointer that is"},
      {R"("minAtomicBits": 32)", "/minAtomicBits: the narrowest atomic is above the widest"},
      {R"("pairAtomicBits": 128)", "/pairAtomicBits: half of a pair cannot be i64"},
      {R"("booleans": {"i1": "logical"})",
       "/booleans/i1: logical booleans need scalar comparisons"},
      {R"("legal": "i1", "compareResult": {"scalar": "i1"}, "booleans": {"i1": "logical"},
          "operations": [{"lacks": "select", "types": "i32"}])",
       "/booleans/i1: logical booleans need 'select' on i32"},
      {R"("index": "i16")", "/index: an index cannot be i16; the legal integers for that are i32"},
      {R"("shiftAmount": "v2i32")", "/shiftAmount: a shift amount cannot be v2i32"},
      {R"("compareResult": {"scalar": "i1"})", "/compareResult/scalar: the result of a"},
      {R"("align": {"vector": 12})", "/align/vector: expected a power of two, but found 12"},
      {R"("align": {"vector": -8})", "/align/vector: expected a number from 1 to 65536"},
      {R"("vscale": {"min": 4, "max": 2})", "/vscale/max: the greatest vscale is below"},
      {R"("prefer": [{"action": "widen"}])", "/prefer/0: a preference needs 'action' and 'types'"},
      {R"("prefer": [{"action": "split", "types": []}])", "/prefer/0/types: the list of types is"},
      {R"("operations": [{"has": ["smin", "mulhi"]}])",
       "/operations/0/has/1: unknown operation 'mulhi'; did you mean 'mulhs'?"},
      {R"("operations": [{"types": "i32"}])", "/operations/0: a rule needs either"},
      {R"("operations": [{"has": "abs", "memory": "i8"}])", "/operations/0: 'memory' goes only"},
      {R"("operations": [{"lacks": "add", "types": "i32"}])",
       "/operations/0: no target can lack 'add' on these types"},
      {R"("operations": [{"lacks": "freeze", "types": "i32"}])",
       "/operations/0: a target lacks 'freeze' on all types or on none"},
      {R"("calls": {"types": "parts"})", "/calls/types: unknown value 'parts'"},
      {R"("operations": [{"lacks": "set{eq,ne}"}])", "/operations/0: i32 needs seteq"},
      {R"("routines": {"__div*": "divide"})", "/routines/__div*: a pattern can only mark"},
      {R"("routines": {"sinf": "a b"})", "/routines/sinf: a symbol has only"},
      {R"("nodes": {"add": {}})", "/nodes/add: 'add' is a generic operation"},
      {R"("nodes": {"a/b": {"newLanes": ["two"]}})", "/nodes/a~1b/newLanes/0: unknown value"},
      {R"("index": "i32", "index": "i32")", "the key 'index' is given twice"},
  };
  for (const auto &[members, start] : cases) {
    const std::string wanted = "t.json: " + std::string(start);
    EXPECT_EQ(errorOf(Target::parse(variation(members), "t.json")).substr(0, wanted.size()),
              wanted);
  }
}

TEST(TargetFormat, FaultsOfTheWholeFile) {
  const std::vector<std::pair<std::string, std::string_view>> cases = {
      {"", "t.json:1:1: not JSON"},
      {"[]", "t.json: expected an object, but found an array"},
      {"{\n  \"version\": 1,\n}", "t.json:3:1: not JSON"},
      {R"({"legal": "i64"})", "t.json: the format's version is missing"},
      {R"({"new": 0, "version": 2})", "t.json: /version: this is version 2"},
      {R"({"version": 1, "extends": "dsp46"})",
       "t.json: /extends: 'dsp46' is neither a built-in target nor a file; did you mean 'dsp64'?"},
      {std::string(100000, '['), "t.json: nested more than 16 deep"},
  };
  for (const auto &[text, start] : cases)
    EXPECT_EQ(errorOf(Target::parse(text, "t.json")).substr(0, start.size()), start);
}

TEST(TargetFormat, ReadsFilesAsEditorsSaveThem) {
  const std::string plain = "{ // One type.\n\"version\": 1, /* and */ \"legal\": [\"i64\"]\n}\n";
  std::string crlf = "\xEF\xBB\xBF";
  std::string bareCr;
  std::string utf16 = "\xFF\xFE";
  for (const char c : plain) {
    crlf += c == '\n' ? "\r\n" : std::string(1, c);
    bareCr += c == '\n' ? '\r' : c;
    utf16 += {c, '\0'};
  }
  for (const std::string &text : {plain, crlf, bareCr, utf16})
    EXPECT_EQ(errorOf(Target::parse(text)), "no error");
}

TEST(TargetFormat, ExtendsFilesBesideItself) {
  const Scratch scratch;
  scratch.file("base.json", R"({"version": 1, "pointerBits": {"0": 16}, "legal": "i{8,16}"})");
  const std::string chip = scratch.file(
      "chip.json",
      R"({"version": 1, "extends": "base.json", "illegal": "i8", "legal": "<2 x i8>"})");
  const Target target = llvm::cantFail(Target::load(chip));
  EXPECT_EQ(target.name(), "chip");
  EXPECT_EQ(target.spec().legalTypes, (std::vector{type("i16"), type("v2i8")}));
  EXPECT_EQ(target.model().indexType, type("i16"));
  EXPECT_EQ(target.spec().reason(type("i16")), scratch.path("base.json") + ": /legal");

  scratch.file("base.json", R"({"version": 1, "extends": "chip.json"})");
  EXPECT_NE(errorOf(Target::load(chip)).find("extend each other in a circle"), std::string::npos);
}

TEST(TargetFormat, LaterOperationRulesWin) {
  const Target target = parse(R"("legal": "f32", "operations": [
      {"has": ["{s,u}{min,max}", "strict_fadd"]},
      {"lacks": "umin", "types": "v*i8"},
      {"lacks": "mul"},
      {"lacks": "setu{lt,gt}", "types": "v*"},
      {"lacks": "sextload", "memory": "i8"},
      {"has": "zextload", "types": "v4i16", "memory": "i8"}])");
  const TargetSpec &spec = target.spec();
  EXPECT_TRUE(spec.hasEverywhere(Op::SMin));
  EXPECT_TRUE(spec.has(Op::UMin, type("v4i16")));
  EXPECT_FALSE(spec.has(Op::UMin, type("v8i8")));
  EXPECT_TRUE(spec.has(Op::FAdd, type("f32"), Flags::Strict));
  EXPECT_FALSE(spec.has(Op::FSub, type("f32"), Flags::Strict));
  EXPECT_TRUE(spec.has(Op::Mul, type("i32")));
  EXPECT_FALSE(spec.has(Op::Mul, type("v2i32")));
  EXPECT_TRUE(spec.hasCondition(Cond::ULT, type("i32")));
  EXPECT_FALSE(spec.hasCondition(Cond::ULT, type("v2i32")));
  EXPECT_FALSE(spec.hasEverywhere(Op::SetCC));
  EXPECT_FALSE(spec.hasExtendingLoad(Fill::Sign, type("i32"), type("i8")));
  EXPECT_TRUE(spec.hasExtendingLoad(Fill::Sign, type("i32"), type("i16")));
  EXPECT_TRUE(spec.hasExtendingLoad(Fill::Zero, type("v4i16"), type("v4i8")));
  EXPECT_FALSE(spec.hasExtendingLoad(Fill::Zero, type("v2i32"), type("v2i8")));
}

TEST(TargetFormat, OnlyARuleThatIsAimedAtScalarsTakesTheirUsualOperations) {
  const Type word = type("i32");
  const Target loose = parse(R"("operations": [{"lacks": ["mul", "select", "truncstore"]},
      {"lacks": "*_if", "types": "i32"}])");
  for (const Op op : {Op::Mul, Op::Select, Op::LoadIf})
    EXPECT_TRUE(loose.spec().has(op, word));
  EXPECT_TRUE(loose.spec().hasTruncatingStore(word, type("i8")));

  const Target aimed = parse(R"("operations": [
      {"lacks": ["mul", "select", "load_if"], "types": "i*"},
      {"lacks": ["truncstore", "extload"], "types": "i32", "memory": "i8"}])");
  for (const Op op : {Op::Mul, Op::Select, Op::LoadIf})
    EXPECT_FALSE(aimed.spec().has(op, word));
  EXPECT_FALSE(aimed.spec().hasTruncatingStore(word, type("i8")));
  EXPECT_FALSE(aimed.spec().hasExtendingLoad(Fill::Any, word, type("i8")));
  EXPECT_TRUE(aimed.spec().hasTruncatingStore(word, type("i16")));

  const Target scalar = parse(R"("illegal": "v*", "operations": [{"lacks": "select"}])");
  EXPECT_FALSE(scalar.spec().has(Op::Select, word));
}

TEST(TargetFormat, RareRoutinesAreAbsentUntilNamed) {
  const Target target = parse(R"("routines": {"__*bitint3": true, "__udivmodsi4": "both"},
      "operations": [{"calls": "{shl,mul}", "types": "i64"}])");
  const TargetSpec &spec = target.spec();
  EXPECT_EQ(spec.routine("__mulbitint3"), "__mulbitint3");
  EXPECT_EQ(spec.routine("__divmodbitint4"), std::nullopt);
  EXPECT_EQ(spec.routine("__udivmodsi4"), "both");
  EXPECT_TRUE(spec.prefersCall(Op::Shl, type("i64")));
  EXPECT_FALSE(spec.prefersCall(Op::Shl, type("i128")));
  EXPECT_FALSE(spec.prefersCall(Op::Srl, type("i64")));
}

TEST(TargetFormat, NoStarStandsForANewOperationOrAForm) {
  const Type lanes = type("v4i16");
  const Target all = parse(R"("operations": [{"has": "*"}, {"lacks": "*_shuffle"}])");
  EXPECT_FALSE(all.has(Op::ShlScalar, lanes));
  EXPECT_FALSE(all.has(Op::Switch, type("i32")));
  EXPECT_TRUE(all.spec().features(lanes)[feature::TwoSourceShuffle]);
  EXPECT_FALSE(all.spec().has(Op::PackSSatS, Type()));
  EXPECT_TRUE(parse(R"("operations": [{"has": "{shl,srl}_scalar"}])").has(Op::ShlScalar, lanes));
}

TEST(TargetFormat, TheVocabularyListsWhatCanOccur) {
  std::map<std::string, std::vector<Type>> listed;
  for (const VocabularyEntry &entry : vocabulary(parse(R"("legal": "f32", "operations": [
      {"has": ["smin", "fsqrt", "vecreduce_add"]}, {"lacks": "mul", "types": "v*"}])")
                                                     .spec()))
    EXPECT_TRUE(listed.emplace(entry.name, entry.types).second) << entry.name;
  EXPECT_EQ(listed["mul"], std::vector{type("i32")});
  EXPECT_EQ(listed["fsqrt"], std::vector{type("f32")});
  EXPECT_EQ(listed["setolt"], std::vector{type("f32")});
  EXPECT_EQ(listed["truncstore:i8"], std::vector{type("i32")});
  EXPECT_EQ(listed["vecreduce_add"], (std::vector{type("v8i8"), type("v4i16"), type("v2i32")}));
  EXPECT_FALSE(listed.contains("smax"));
  EXPECT_FALSE(listed.contains("zero_extend"));

  std::map<std::string, bool> onlyInDumps;
  for (const VocabularyEntry &entry : vocabulary(parse(R"("legal": "f32")").spec()))
    onlyInDumps[entry.name] = entry.onlyInDumps;
  EXPECT_TRUE(onlyInDumps.at("CopyToReg"));
  EXPECT_FALSE(onlyInDumps.at("call"));
}

TEST(TargetFormat, OnlyAStarIsSpecialInAName) {
  EXPECT_TRUE(matchesName("a*[b]?\\*", "a.x[b]?\\"));
  EXPECT_FALSE(matchesName("a?", "ab"));
  EXPECT_FALSE(matchesName("[a]", "a"));
  EXPECT_TRUE(matchesName("{a,b}", "{a,b}"));
}

TEST(TargetFormat, RoutinesAndOwnNodes) {
  const Target target = parse(R"("routines": {"__*di3": null, "__divdi3": "__aeabi_ldiv"},
      "nodes": {"DSP::QDIV": {"newBits": ["sign"], "newLanes": ["any", "one"]}})");
  const TargetSpec &spec = target.spec();
  EXPECT_EQ(spec.routine("__moddi3"), std::nullopt);
  EXPECT_EQ(spec.routine("__divdi3"), "__aeabi_ldiv");
  EXPECT_EQ(spec.routine("sinf"), "sinf");
  EXPECT_EQ(target.model().usualRoutineNames.at("__aeabi_ldiv"), "__divdi3");
  const OwnNode *node = spec.ownNode("DSP::QDIV");
  ASSERT_NE(node, nullptr);
  EXPECT_EQ(node->newBits, std::vector{NewBits::Sign});
  EXPECT_EQ(node->newLanes, (std::vector{Pad::Any, Pad::One}));
  EXPECT_EQ(spec.ownNode("DSP::QMUL"), nullptr);
}

/// Adds the keys of an object in the schema, as JSON that leads to each with `@` for its value.
void collectKeys(const llvm::json::Object &schema, const std::string &around,
                 std::vector<std::string> &found) {
  const auto within = [&](const std::string &inner) {
    return std::string(around).replace(around.find('@'), 1, inner);
  };
  if (const auto *items = schema.getObject("items"))
    collectKeys(*items, within("[@]"), found);
  if (const auto *values = schema.getObject("additionalProperties"))
    collectKeys(*values, within(R"({"x": @})"), found);
  if (const auto *properties = schema.getObject("properties"))
    for (const auto &[key, value] : *properties) {
      found.push_back(within("{\"" + key.str() + "\": @}"));
      collectKeys(*value.getAsObject(), std::string(found.back()), found);
    }
}

TEST(TargetFormat, TheLoaderReadsEveryKeyOfTheSchema) {
  const llvm::json::Value schema = llvm::cantFail(
      llvm::json::parse(test::readFile(LANEFIT_SOURCE_DIR "/data/target.schema.json")));
  std::vector<std::string> files;
  collectKeys(*schema.getAsObject(), "@", files);
  ASSERT_GT(files.size(), 40U);
  for (std::string &file : files) {
    // No key takes a boolean, so a key that is known complains of its value.
    file.replace(file.find('@'), 1, "true");
    EXPECT_NE(errorOf(Target::parse(file)).find("but found true"), std::string::npos) << file;
  }
}

} // namespace
} // namespace lanefit
