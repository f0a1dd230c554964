#include "tests/bridge/support.h"

#include "legalizer/bridge/reports.h"
#include "legalizer/bridge/types.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Verifier.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/SourceMgr.h"

#include <fstream>
#include <limits>

namespace lanefit::test {
namespace {

/// The type that an instruction computes in; null if it only moves or casts.
llvm::Type *computedType(const llvm::Instruction &instruction) {
  using llvm::Instruction;
  if (isa<llvm::CmpInst>(instruction))
    return instruction.getOperand(0)->getType();
  if (const auto *call = dyn_cast<llvm::IntrinsicInst>(&instruction)) {
    const llvm::StringRef name = call->getCalledFunction()->getName();
    const bool moves = name.contains("vector.insert") || name.contains("vector.extract");
    if (!call->doesNotAccessMemory() || call->arg_size() == 0 || moves)
      return nullptr;
    // The start of a reduction is a lane, which the target need not have as a scalar.
    return call->getArgOperand(name.contains("vp.reduce") ? 1 : 0)->getType();
  }
  const bool computes = instruction.isBinaryOp() || instruction.isUnaryOp() ||
                        isa<llvm::PHINode, llvm::SelectInst>(instruction);
  const bool joins = instruction.isShift() || instruction.getOpcode() == Instruction::Or;
  return computes && !joins ? instruction.getType() : nullptr;
}

} // namespace

Target targetNamed(const std::string &name) {
  const std::string longDouble = std::numeric_limits<long double>::digits == 64 ? "f80" : "f128";
  // No program here changes the rounding mode or tests for exceptions, so any routine will do.
  const std::string common = R"({"version": 1, "strictRoutines": "all", "name": ")" + name +
                             R"(", "c": {"longDouble": ")" + longDouble + "\"}, ";
  if (name == "word64")
    return llvm::cantFail(Target::parse(common + R"("legal": "i64", "align": {"scalar": 8}})"));
  if (name == "words")
    return llvm::cantFail(Target::parse(common + R"(
        "legal": "i64", "align": {"scalar": 8}, "minAtomicBits": 64,
        "operations": [{"has": "Atomic*"}, {"lacks": ["*extload", "truncstore"], "types": "i64",
                                            "memory": "i{8,16,32}"}]})"));
  if (name == "small-vectors")
    return llvm::cantFail(Target::parse(common + R"(
        "legal": ["i32", "i64", "f32", "v8i8", "v4i16", "v2{i32,f32}"],
        "prefer": [{"action": "widen", "types": "v*{i8,i16}"}],
        "align": {"scalar": 8, "vector": 8}, "calls": {"maxParams": 2, "maxResults": 1}})"));
  if (name == "odd-registers")
    return llvm::cantFail(Target::parse(common + R"(
        "legal": ["i8", "i24", "v4i24"], "pointerBits": {"0": 64}, "index": "i8",
        "booleans": {"scalar": "zero-or-all-ones"}, "routines": {"__*{qi,hi,si}3": null},
        "operations": [{"has": "*"}, {"lacks": "*vp_*"}]})"));
  return llvm::cantFail(Target::load(name));
}

Target targetOf(const std::string &keys) {
  return llvm::cantFail(Target::parse(R"({"version": 1, "name": "own", )" + keys + "}"));
}

std::string contentsOf(const std::string &path) {
  const auto file = llvm::MemoryBuffer::getFile(path);
  return file ? (*file)->getBuffer().str() : "";
}

std::string printed(const llvm::Module &module) { return bridge::spelled(module); }

std::string firstIllegal(const llvm::Module &module, const Target &target) {
  for (const llvm::Function &function : module)
    for (const llvm::Instruction &instruction : instructions(function))
      if (const llvm::Type *type = computedType(instruction); type && !type->isPointerTy()) {
        const Type own = bridge::fromIR(type, module.getDataLayout());
        if (own && !own.isBool() && !target.isLegal(own.isPointer() ? own.asInt() : own))
          return bridge::spelled(instruction);
      }
  return {};
}

BridgeTest::BridgeTest() { EXPECT_FALSE(llvm::sys::fs::createUniqueDirectory("lanefit", folder)); }

BridgeTest::~BridgeTest() { EXPECT_FALSE(llvm::sys::fs::remove_directories(folder)); }

std::unique_ptr<llvm::Module> BridgeTest::parse(const std::string &ir) {
  llvm::SMDiagnostic problem;
  std::unique_ptr<llvm::Module> module = parseIR({ir, "test.ll"}, problem, context);
  if (module && !verifyModule(*module, &llvm::errs()))
    return module;
  ADD_FAILURE() << problem.getMessage().str() << ": " << problem.getLineContents().str();
  return std::make_unique<llvm::Module>("", context);
}

void BridgeTest::legalize(llvm::Module &module, const Target &target, const Options &options) {
  EXPECT_EQ(toString(legalizeModule(module, target, options)), "") << target.name();
  EXPECT_FALSE(verifyModule(module, &llvm::errs())) << target.name();
  EXPECT_EQ(firstIllegal(module, target), "") << target.name();
}

std::string BridgeTest::legalized(const std::string &ir, const std::string &target,
                                  const Options &options) {
  const std::unique_ptr<llvm::Module> module = parse(ir);
  legalize(*module, targetNamed(target), options);
  return printed(*module);
}

std::string BridgeTest::path(const std::string &name) const { return (folder + "/" + name).str(); }

std::string BridgeTest::write(const std::string &name, const std::string &text) const {
  std::ofstream(path(name)) << text;
  return path(name);
}

Outcome BridgeTest::execute(const std::vector<std::string> &command) const {
  constexpr unsigned Seconds = 300;
  const std::string out = write("stdout", "");
  const std::string errors = write("stderr", "");
  const std::vector<llvm::StringRef> words(command.begin(), command.end());
  const int status = llvm::sys::ExecuteAndWait(
      words[0], words, std::nullopt,
      {llvm::StringRef(), llvm::StringRef(out), llvm::StringRef(errors)}, Seconds);
  return {status, contentsOf(out), contentsOf(errors)};
}

std::string BridgeTest::outputOf(const llvm::Module &module, const std::string &level) const {
  // The host's own runtime library has no soft arithmetic for the floats that its hardware has.
  const Outcome builtins =
      execute({LANEFIT_CLANG, "--rtlib=compiler-rt", "-print-libgcc-file-name"});
  const Outcome built =
      execute({LANEFIT_CLANG, "--driver-mode=g++", level, "-w", "-pthread",
               write("program.ll", printed(module)), llvm::StringRef(builtins.out).trim().str(),
               "-latomic", "-o", path("program")});
  EXPECT_EQ(built.status, 0) << built.errors;
  const Outcome ran = execute({path("program")});
  EXPECT_EQ(ran.status, 0) << ran.errors;
  return ran.out;
}

void ClangTest::SetUp() {
  if (!llvm::sys::fs::can_execute(LANEFIT_CLANG))
    GTEST_SKIP() << "there is no Clang";
}

std::string ClangTest::hostHeader() {
  const std::unique_ptr<llvm::Module> host =
      parse(execute({LANEFIT_CLANG, "-S", "-emit-llvm", "-o", "-", write("empty.c", "")}).out);
  return "target datalayout = \"" + host->getDataLayoutStr() + "\"\ntarget triple = \"" +
         llvm::Triple(host->getTargetTriple()).str() + "\"\n";
}

std::unique_ptr<llvm::Module> ClangTest::compile(const std::string &source,
                                                 const std::vector<std::string> &flags) {
  std::vector<std::string> command{LANEFIT_CLANG,
                                   "-S",
                                   "-emit-llvm",
                                   "-ffp-contract=off",
                                   "-o",
                                   "-",
                                   LANEFIT_SOURCE_DIR "/tests/bridge/programs/" + source};
  llvm::append_range(command, flags);
  const Outcome compiled = execute(command);
  EXPECT_EQ(compiled.status, 0) << compiled.errors;
  return parse(compiled.out);
}

} // namespace lanefit::test
