#include "lanefit/function.h"

#include "llvm/Support/raw_ostream.h"

namespace lanefit {

char Diagnostic::ID = 0;

void Diagnostic::log(llvm::raw_ostream &out) const {
  if (line != 0)
    out << line << ':' << column << ": ";
  out << text;
}

std::error_code Diagnostic::convertToErrorCode() const {
  return std::make_error_code(std::errc::invalid_argument);
}

} // namespace lanefit
