#include "tests/property/refusals.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Support/Regex.h"

#include <array>
#include <string_view>

namespace lanefit::property {
namespace {

/// `words` must occur in the reason. The others are regular expressions for a whole name.
struct Row {
  std::string_view words;
  std::string_view opcodes;
  std::string_view types = ".*";
  std::string_view targets = ".*";
};

/// The operations that have no inline form.
constexpr std::string_view LibraryOnly =
    "(vp_|strict_)?f(rem|cbrt|pow|a?(sin|cos|tan)h?|atan2|sincos(pi)?|(exp|log)(2|10)?)";

constexpr std::array Accepted = {
    // A C library has these functions for f80 only where that is its long double.
    Row{.words = "no library routine",
        .opcodes = LibraryOnly,
        .types = "((nx)?v[0-9]+)?f80",
        .targets = "aarch64-.*|riscv.*|amdgpu-gfx900|nvptx64|spirv.*|dsp64|wasm32.*|random"},
    // It has them for f128 only where that is its long double, or on a 64-bit machine. A
    // pair of doubles that is not the long double uses those.
    Row{.words = "no library routine",
        .opcodes = LibraryOnly,
        .types = "((nx)?v[0-9]+)?(ppc)?f128",
        .targets = "dsp64|random"},
    // BPF links no library at all.
    Row{.words = "no library routine", .opcodes = LibraryOnly, .targets = "bpf"},
    Row{.words = "nor a library routine", .opcodes = "Atomic.*|load|store", .targets = "bpf"},
    // These integers are as wide as a buffer pointer, of which only the target knows the layout.
    Row{.words = "where the address lies",
        .opcodes = "ptradd",
        .types = "(v[0-9]+)?i(128|160|192)",
        .targets = "amdgpu-gfx900"},
    // Only strict instructions, or routines that honour it, reach the floating-point environment.
    Row{.words = "nor routines that honour them", .opcodes = "strict_.*", .targets = "random|bpf"},
    Row{.words = "routine for it that honours",
        .opcodes = LibraryOnly,
        .targets = "random|amdgpu-gfx900|nvptx64|spirv.*"},
    // The steps by which a pair of doubles rounds would raise exceptions of their own.
    Row{.words = "ppcf128 has no inline form of a strict", .opcodes = "strict_.*"},
};

bool matches(llvm::StringRef pattern, llvm::StringRef name) {
  return llvm::Regex(("^(" + pattern + ")$").str()).match(name);
}

} // namespace

Refusal refusalIn(llvm::StringRef message, llvm::StringRef target) {
  const auto [subject, reason] = message.split(", for " + target.str() + ": ");
  const auto [opcode, type] =
      subject.split("cannot legalize").second.split('\'').second.split("' on ");
  return {opcode, type, target, reason};
}

bool isAccepted(const Refusal &refusal) {
  return llvm::any_of(Accepted, [&](const Row &row) {
    return refusal.reason.contains(row.words) && matches(row.opcodes, refusal.opcode) &&
           matches(row.types, refusal.type) && matches(row.targets, refusal.target);
  });
}

} // namespace lanefit::property
