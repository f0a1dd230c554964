// Linking LLVM's code with the driver, and running it.
#include "legalizer/bridge/tool/replay.h"

#include "legalizer/cli/process.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Program.h"
#include "llvm/Target/TargetMachine.h"

#include <array>
#include <csignal>

namespace lanefit::tool {
namespace {

using llvm::StringRef;
using llvm::Triple;
using Words = std::vector<std::string>;

constexpr std::chrono::seconds Limit{60};
constexpr const char *Driver =
#include "replay_driver.inc"
    ;

/// How to build for an architecture and run the result, by the names that Debian uses.
struct Platform {
  Triple::ArchType architecture;
  const char *triple;
  const char *debian;
  const char *qemu;
  const char *cpu = "";    ///< For qemu, up to the length of a vector.
  uint32_t vectorUnit = 0; ///< That length for each unit of vscale.
};

constexpr std::array<Platform, 13> Platforms{{
    {Triple::x86_64, "x86_64-linux-gnu", "amd64", "x86_64", "max"},
    {Triple::x86, "i686-linux-gnu", "i386", "i386", "max"},
    {Triple::aarch64, "aarch64-linux-gnu", "arm64", "aarch64",
     "max,sve-default-vector-length=", 16},
    {Triple::arm, "arm-linux-gnueabihf", "armhf", "arm", "max"},
    {Triple::thumb, "arm-linux-gnueabihf", "armhf", "arm", "max"},
    {Triple::riscv64, "riscv64-linux-gnu", "riscv64", "riscv64",
     "rv64,zba=true,zbb=true,zbs=true,v=true,vext_spec=v1.0,vlen=", 64},
    {Triple::systemz, "s390x-linux-gnu", "s390x", "s390x", "max"},
    {Triple::ppc, "powerpc-linux-gnu", "powerpc", "ppc"},
    {Triple::ppc64le, "powerpc64le-linux-gnu", "ppc64el", "ppc64le", "power10"},
    {Triple::mips, "mips-linux-gnu", "mips", "mips"},
    {Triple::mipsel, "mipsel-linux-gnu", "mipsel", "mipsel"},
    {Triple::mips64el, "mips64el-linux-gnuabi64", "mips64el", "mips64el"},
    {Triple::loongarch64, "loongarch64-linux-gnu", "loong64", "loongarch64"},
}};

llvm::Error cannotRun(const llvm::Twine &text) { return llvm::make_error<Diagnostic>(text.str()); }

llvm::Expected<Words> runnerFor(const Platform &platform, uint32_t vscale) {
  if (platform.architecture == Triple(LLVM_HOST_TRIPLE).getArch())
    return Words();
  const std::string name = std::string("qemu-") + platform.qemu;
  const llvm::ErrorOr<std::string> qemu = llvm::sys::findProgramByName(name);
  if (!qemu)
    return cannotRun("there is no " + name + "; install qemu-user");
  std::string cpu = platform.cpu;
  // No vector of 64 bits is allowed beside the scalable ones.
  if (platform.vectorUnit != 0)
    cpu += std::to_string(platform.vectorUnit * std::max(vscale, platform.vectorUnit / 32));
  return cpu.empty() ? Words{*qemu} : Words{*qemu, "-cpu", cpu};
}

llvm::Error link(const Platform &platform, const std::string &object,
                 llvm::ArrayRef<PlacedGlobal> globals, const std::string &program) {
  const std::string version = std::to_string(LLVM_VERSION_MAJOR);
  llvm::ErrorOr<std::string> clang = llvm::sys::findProgramByName("clang-" + version);
  if (!clang)
    clang = llvm::sys::findProgramByName("clang");
  if (!clang)
    return cannotRun("there is no Clang to link it; install clang-" + version + " and lld-" +
                     version);
  cli::ScratchFile source("c");
  cli::ScratchFile code("o");
  if (llvm::Error error = joinErrors(source.write(Driver), code.write(object)))
    return error;
  Words words{*clang,         std::string("--target=") + platform.triple,
              "-O1",          "-static",
              "-fuse-ld=lld", source.path(),
              code.path(),    "-lm",
              "-o",           program};
  // The C library asks for this, and LLD does not grant it unless it is told to.
  if (Triple(platform.triple).isMIPS())
    words.emplace_back("-Wl,-z,execstack");
  for (const PlacedGlobal &global : globals)
    words.push_back(llvm::formatv("-Wl,--defsym={0}={1:x}", global.name, global.address));
  // Each of the two run-time libraries has routines that the other lacks.
  std::string complaint;
  for (const char *library : {"--rtlib=libgcc", "--rtlib=compiler-rt"}) {
    words.emplace_back(library);
    llvm::Expected<cli::Ending> ending = cli::runBounded(words, Limit);
    if (!ending || ending->isClean())
      return ending.takeError();
    if (const StringRef printed = ending->printed; complaint.empty())
      complaint = printed.substr(printed.find("error: ")).split('\n').first.str();
  }
  return cannotRun(
      llvm::formatv("it does not link ({0}); that needs lld-{1}, libc6-dev-{2}-cross and "
                    "libgcc-12-dev-{2}-cross, or a later GCC's",
                    complaint, version, platform.debian));
}

std::string placeOf(uint64_t address) {
  if (address < Trials::Results || address >= Trials::Results + 256 * Trials::Spacing)
    return llvm::formatv("the byte at {0:x}", address);
  const uint64_t position = (address - Trials::Results) / Trials::Spacing;
  return llvm::formatv("byte {0} of {1}", address % Trials::Spacing,
                       position == 0 ? "the result" : "result " + std::to_string(position));
}

} // namespace

llvm::Expected<std::string> runTrials(const Trials &trials, const std::string &object,
                                      llvm::ArrayRef<PlacedGlobal> globals,
                                      const std::string &triple, uint32_t vscale) {
  const Triple wanted(triple);
  const auto *platform = llvm::find_if(
      Platforms, [&](const Platform &row) { return row.architecture == wanted.getArch(); });
  if (platform == Platforms.end() || !wanted.isOSBinFormatELF())
    return cannotRun("code for " + triple + " cannot be run here");
  Words words;
  if (llvm::Error error = runnerFor(*platform, vscale).moveInto(words))
    return error;
  cli::ScratchFile program("out");
  cli::ScratchFile script("txt");
  if (llvm::Error error = joinErrors(program.write(""), script.write(trials.script)))
    return error;
  if (llvm::Error error = link(*platform, object, globals, program.path()))
    return error;
  words.insert(words.end(), {program.path(), script.path()});
  llvm::Expected<cli::Ending> ending = cli::runBounded(words, Limit);
  if (!ending)
    return ending.takeError();

  llvm::SmallVector<StringRef> fields;
  StringRef(ending->printed).rtrim().rsplit('#').second.split(fields, ' ');
  std::array<uint64_t, 4> numbers{};
  for (size_t i = 1; i < fields.size() && i <= numbers.size(); ++i)
    (void)fields[i].getAsInteger(16, numbers[i - 1]);
  const auto [call, detail, got, expected] = numbers;
  if (fields[0] == "done" && call != 0)
    return "";
  if (fields[0] == "signal" && detail == SIGILL)
    return cannotRun("the machine lacks an instruction that the code uses");
  if (ending->timedOut)
    return cannotRun(llvm::formatv("the code did not end within {0} seconds", Limit.count()));
  if (!ending->isClean() || fields[0] == "done" || call >= trials.inputs.size())
    return cannotRun("the driver did not run: " + StringRef(ending->printed).split('\n').first);
  const std::string what =
      fields[0] == "signal" ? "the code faults"
      : fields[0] == "flags"
          ? llvm::formatv("the exceptions are {0:x} and must be {1:x}", got, expected).str()
          : llvm::formatv("{0} is {1:x2} and must be {2:x2}", placeOf(detail), got, expected).str();
  return what + ", on " + trials.inputs[call];
}

} // namespace lanefit::tool
