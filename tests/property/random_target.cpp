#include "tests/property/cases.h"

#include "dag/formats.h"
#include "lanefit/target.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/JSON.h"

#include <bit>

namespace lanefit::property {
namespace {

using llvm::json::Array;
using llvm::json::Object;

/// Writes one description. The loader may yet find that its choices do not fit together.
class TargetWriter {
public:
  TargetWriter(Random &random, bool isOdd)
      : random(random), isOdd(isOdd),
        word(isOdd ? random.pick({8U, 8U, 16U, 24U, 24U, 32U, 40U, 48U, 64U, 72U, 256U, 512U})
                   : random.pick({32U, 64U})) {}
  std::string write();

private:
  void addScalars();
  void addVectors(bool scalable);
  void addStrayVectors(bool scalable);
  Array operations();
  void addScalarRules(Array &rules);
  void addVectorRules(Array &rules);
  Array someOperations(uint32_t oneIn);
  Array someOfCore();
  Array someSimd();
  Array preferences();
  Object routines();
  Object cTypes();
  void addAtomics(Object &description);
  std::string legalInteger();

  Random &random;
  bool isOdd; ///< Its registers have any number of bytes, and its addresses any other.
  uint32_t word;
  std::vector<Type> legal;
};

void TargetWriter::addScalars() {
  if (isOdd) {
    legal.push_back(Type::integer(word));
    for (const uint32_t bits : {1U, 8U, 16U, 24U, 32U, 48U, 64U})
      if (bits < word && random.oneIn(3))
        legal.push_back(Type::integer(bits));
  } else {
    for (const uint32_t bits : {1U, 8U, 16U, 32U, 64U, 128U})
      if (bits == word || random.oneIn(bits == 128 ? 12 : bits == 1 ? 4 : 2))
        legal.push_back(Type::integer(bits));
  }
  if (!random.oneIn(isOdd ? 2 : 4))
    for (const FloatFormat &format :
         llvm::make_filter_range(FloatFormats, std::not_fn(&FloatFormat::isPair)))
      if (format.bits == 32 || format.bits == 64 ? !random.oneIn(4) : random.oneIn(4))
        legal.push_back(format.type());
}

void TargetWriter::addVectors(bool scalable) {
  std::vector<uint32_t> sizes{random.pick({32U, 64U, 128U, 128U, 256U, 512U})};
  if (random.oneIn(2))
    sizes.push_back(sizes[0] * 2);
  if (!scalable && random.oneIn(6))
    sizes.push_back(sizes[0] / 4 * 3);
  const bool hasMasks = random.oneIn(scalable ? 1 : 3);
  const auto add = [&](Type type) {
    if (!llvm::is_contained(legal, type))
      legal.push_back(type);
  };
  for (const Type lane : {Type::integer(8), Type::integer(16), Type::integer(32), Type::integer(64),
                          Type::f16(), Type::bf16(), Type::f32(), Type::f64()}) {
    if (lane.isFloat() && !llvm::is_contained(legal, lane))
      continue;
    for (const uint32_t size : sizes) {
      if (size % lane.bits() != 0 || (isOdd && lane.bits() > word) ||
          random.oneIn(scalable ? 12 : 4))
        continue;
      add(Type::vector(lane, size / lane.bits(), scalable));
      if (hasMasks)
        add(Type::vector(Type::integer(1), size / lane.bits(), scalable));
    }
  }
  for (const uint32_t bits : {24U, 40U, 48U}) {
    if (!isOdd || scalable || bits > word || random.oneIn(2))
      continue;
    const uint32_t lanes = random.pick({2U, 4U, 8U});
    add(Type::vector(Type::integer(bits), lanes));
    if (hasMasks)
      add(Type::vector(Type::integer(1), lanes));
  }
}

/// Registers of no common size, so that an element may have gaps among its lane counts.
void TargetWriter::addStrayVectors(bool scalable) {
  for (uint32_t left = 1 + random.below(5); left != 0; --left) {
    const Type lane = random.pick(legal).element();
    const Type type = Type::vector(lane, 1U << random.below(5), scalable);
    // Scalable vectors of 4-bit floats are refused most operations.
    if (!llvm::is_contained(legal, type) && !(scalable && lane.bits() == 4))
      legal.push_back(type);
  }
}

std::string TargetWriter::legalInteger() {
  for (;;)
    if (const Type type = random.pick(legal); type.isInt() && !type.isVector())
      return type.str();
}

/// Names of operations and other features that a target may have or lack.
Array TargetWriter::someOperations(uint32_t oneIn) {
  Array names{"ctpop"};
  for (const Form &form : computingForms())
    if (form.modifier == Flags::None && !info(form.op).core && !form.name.starts_with("transfer") &&
        form.op != Op::SplatVector && form.op != Op::StepVector && form.op != Op::VScale &&
        random.oneIn(oneIn * 8))
      names.push_back(std::string(form.name));
  for (const char *family :
       {"*vp_*", "strict_*", "masked_*", "vecreduce_*", "Atomic*", "masked_resize",
        "compressed_access", "indexed_access", "{s,u}{min,max}", "mulh*", "*_carry",
        "{s,u}{div,rem}", "*_subvector", "*_inreg"})
    if (random.oneIn(oneIn))
      names.push_back(family);
  return names;
}

/// Operations of the core that a vector may lack.
Array TargetWriter::someOfCore() {
  Array names;
  for (const char *op : {"mul",
                         "sra",
                         "shl",
                         "srl",
                         "add",
                         "sub",
                         "and",
                         "or",
                         "xor",
                         "vselect",
                         "select",
                         "setcc",
                         "vector_shuffle",
                         "insert_vector_elt",
                         "truncate",
                         "*_extend",
                         "fadd",
                         "fdiv",
                         "sint_to_fp",
                         "fp_to_sint"})
    if (random.oneIn(4))
      names.push_back(op);
  names.push_back(random.pick({"setu{lt,le,gt,ge}", "set{ne,le,ge}", "seto*"}));
  return names;
}

/// The instructions of real SIMD units.
Array TargetWriter::someSimd() {
  Array names{"any_true"};
  for (const Form &form : computingForms())
    if (info(form.op).pattern != LanePattern::None && random.oneIn(2))
      names.push_back(std::string(form.name));
  return names;
}

/// What small machines lack, and the opcodes that a target has only by naming them.
void TargetWriter::addScalarRules(Array &rules) {
  for (const char *lacking : {"mul", "select", "{load,store}_if"})
    if (random.oneIn(8))
      rules.push_back(Object{{"lacks", lacking}, {"types", Array{"i*", "f*", "p*"}}});
  const bool hasNarrow =
      llvm::is_contained(legal, Type::integer(8)) || llvm::is_contained(legal, Type::integer(16));
  if (!hasNarrow && random.oneIn(3))
    rules.push_back(
        Object{{"lacks", random.pick({"{{,s,z}extload,truncstore}", "{{,s,z}extload,truncstore}",
                                      "{,s,z}extload", "truncstore"})},
               {"types", "i*"},
               {"memory", random.pick({"i{8,16}", "i{8,16}", "i8", "i16", "i32"})}});
  if (random.oneIn(8))
    rules.push_back(Object{{"calls", Array{"mul", "shl", "srl", "sra"}}, {"types", "i{64,128}"}});
  for (const char *named : {"switch", "jump_table", "mem{cpy,move,set}"})
    if (random.oneIn(4))
      rules.push_back(Object{{"has", named}});
}

/// What a SIMD unit has, and the forms of operand that it lacks.
void TargetWriter::addVectorRules(Array &rules) {
  rules.push_back(Object{{"has", someSimd()}, {"types", "v*"}});
  for (const char *form :
       {"variable_lane", "variable_splice", "variable_rotate", "odd_inreg", "narrow_saturation",
        "mixed_copysign", "mixed_conversion", "two_source_shuffle", "{one,two}_source_shuffle",
        "zip_shuffle", "unzip_shuffle"})
    if (random.oneIn(3))
      rules.push_back(Object{{"lacks", form}});
  if (random.oneIn(2))
    rules.push_back(Object{{"lacks", Array{"shl", "srl", "sra"}}, {"types", "v*"}});
}

Array TargetWriter::operations() {
  Array rules;
  if (random.oneIn(2)) {
    rules.push_back(Object{{"has", "*"}});
    rules.push_back(Object{{"lacks", someOperations(3)}});
  } else if (!random.oneIn(4)) {
    rules.push_back(Object{{"has", someOperations(3)}});
  }
  if (random.oneIn(3))
    rules.push_back(Object{{random.pick({"has", "lacks"}), Array{"*extload", "truncstore"}},
                           {"types", Array{"v*", "nxv*", "f*"}}});
  if (random.oneIn(4))
    rules.push_back(Object{{"lacks", random.pick({"sextload", "{s,z}extload"})}});
  if (random.oneIn(3))
    rules.push_back(Object{{"lacks", someOfCore()},
                           {"types", Array{random.pick({"v*", "v*i8", "v*i64", "v*f32"})}}});
  if (random.oneIn(4))
    rules.push_back(Object{{"lacks", Array{"set{ne,le,ge,ule,uge,one,ueq}"}}});
  addScalarRules(rules);
  if (random.oneIn(2))
    addVectorRules(rules);
  // Real machines have an operation on some types and not on others.
  for (const Type type : legal)
    if (type.isVector() && random.oneIn(6))
      rules.push_back(Object{{"lacks", someOfCore()}, {"types", type.str()}});
    else if (random.oneIn(6))
      rules.push_back(Object{{"has", someSimd()}, {"types", type.str()}});
    else if (random.oneIn(4))
      rules.push_back(
          Object{{random.pick({"has", "lacks"}), someOperations(2)}, {"types", type.str()}});
  return rules;
}

Array TargetWriter::preferences() {
  Array list;
  for (const char *types : {"v*i1", "v*{i8,i16}", "v*{i32,f32}", "v1*"})
    if (random.oneIn(3))
      list.push_back(Object{{"action", random.pick({"promote", "widen", "split", "scalarize"})},
                            {"types", Array{types}}});
  return list;
}

Object TargetWriter::routines() {
  Object names;
  if (random.oneIn(4))
    names["__{mul,div,udiv,mod,umod}{si,di,ti}3"] = nullptr;
  if (random.oneIn(4))
    names["__addtf3"] = "__quad_add";
  for (const char *optional : {"__*bitint*", "__*divmod*", "__aeabi_*"})
    if (random.oneIn(6))
      names[optional] = true;
  for (const char *family : {"mem*", "__{add,sub,mul,div}?f3", "__fix*", "__float*",
                             "__{extend,trunc}*", "__{eq,ne,lt,le,gt,ge,unord}?f2"})
    if (random.oneIn(12))
      names[family] = nullptr;
  return names;
}

Object TargetWriter::cTypes() {
  return Object{{"longDouble", random.pick({"f64", "f80", "f128", "ppcf128"})},
                {"intBits", random.pick({16, isOdd ? 24 : 32, 32, 32})},
                {"longBits", random.pick({32, 64})},
                {"int128", random.pick({"value", "value", "value", "reference"})},
                {"half", random.pick({"float", "integer"})},
                {"compareBits", random.pick({8U, 32U, 32U, std::min(word, 64U)})},
                {"extend32", random.pick({"by-type", "sign", "zero", "any"})}};
}

void TargetWriter::addAtomics(Object &description) {
  const uint32_t widest = random.pick({0U, 32U, std::min(std::bit_floor(word), 256U)});
  description["maxAtomicBits"] = widest;
  description["threads"] = random.pick({"many", "many", "one"});
  description["atomicExpected"] = random.pick({"zero", "sign", "any"});
  if (widest != 0 && random.oneIn(3))
    description["minAtomicBits"] = random.pick({16U, 32U, widest});
  if (widest != 0 && random.oneIn(4))
    description["pairAtomicBits"] = 2 * word;
}

std::string TargetWriter::write() {
  addScalars();
  if (isOdd ? random.oneIn(3) : !random.oneIn(6))
    addVectors(false);
  // An index of a byte cannot count the lanes of a scalable vector.
  const bool scalable = word > 8 && random.oneIn(isOdd ? 10 : 5);
  if (scalable)
    addVectors(true);
  if (random.oneIn(4))
    addStrayVectors(scalable);
  Array types;
  for (const Type type : legal)
    types.push_back(type.str());
  if (!scalable && random.oneIn(8))
    types.push_back("p{0,1,3}");

  const auto booleans = [&] {
    return random.pick({"low-bit-only", "zero-or-one", "zero-or-all-ones"});
  };
  const uint32_t leastVScale = scalable ? random.pick({1U, 2U}) : 1;
  const bool hasMasks = llvm::any_of(
      legal, [](Type type) { return type.isBool() && type.isVector() && !type.isScalable(); });
  // The checker needs 16 bits for its inputs, its stack and its globals.
  const uint32_t address =
      isOdd ? random.pick({16U, 24U, 32U, 64U, std::max(word, 16U), std::max(word, 16U)}) : word;
  Object description{
      {"version", 1},
      {"name", "random"},
      {"endian", random.pick({"little", "big"})},
      {"pointerBits", Object{{"0", address}, {"3", random.pick({isOdd ? 16U : 32U, address})}}},
      {"legal", std::move(types)},
      {"prefer", preferences()},
      {"booleans", Object{{"scalar", booleans()}, {"vector", booleans()}}},
      {"compareResult", Object{{"scalar", legalInteger()},
                               {"fixed", hasMasks ? "i1" : "same-width"},
                               {"scalable", random.pick({"i1", "i1", "i1", "same-width"})}}},
      {"shiftAmount", random.oneIn(2) ? "same" : legalInteger()},
      {"index", !isOdd     ? random.pick({"i32", "i64"})
                : scalable ? Type::integer(word).str()
                           : legalInteger()},
      {"vscale", Object{{"min", leastVScale}, {"max", scalable ? 8 * leastVScale : 1}}},
      {"align", Object{{"scalar", random.pick({1, 1, 2, 4, 8})},
                       {"vector", random.pick({1, 1, 4, 16})},
                       {"stack", random.pick({16, 16, 8, 4, 1})}}},
      {"c", cTypes()},
      {"stackSpace", random.pick({0, 0, 0, 3})},
      {"operations", operations()},
      {"routines", routines()},
      {"strictRoutines", random.pick({"hardware", "math", "all", "all"})}};
  addAtomics(description);
  if (random.oneIn(5))
    (*description.getObject("align"))["vector"] = "element";
  if (random.oneIn(4))
    description["calls"] =
        Object{{"maxParams", random.pick({2, 5})}, {"maxResults", random.pick({1, 2})}};
  if (!scalable && llvm::is_contained(legal, Type::integer(1)) && random.oneIn(3)) {
    (*description.getObject("booleans"))["i1"] = "logical";
    (*description.getObject("compareResult"))["scalar"] = "i1";
  }
  std::string text;
  llvm::raw_string_ostream(text) << llvm::json::Value(std::move(description));
  return text;
}

} // namespace

std::string randomTarget(Random &random, bool isOdd) {
  constexpr int Attempts = 200;
  std::string text;
  for (int attempt = 0; attempt < Attempts; ++attempt) {
    text = TargetWriter(random, isOdd).write();
    if (!llvm::errorToBool(Target::parse(text).takeError()))
      break;
  }
  return text;
}

} // namespace lanefit::property
