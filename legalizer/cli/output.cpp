#include "legalizer/cli/output.h"

#include "lanefit/function.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace lanefit::cli {

namespace fs = llvm::sys::fs;

namespace {

/// A device, a pipe or an open descriptor cannot be replaced, only written to. Nor can a link
/// whose file has no name: the link itself would be lost.
bool isStream(const std::string &path) {
  llvm::SmallString<128> real;
  return path.starts_with("/dev/std") || path.starts_with("/dev/fd/") ||
         (fs::exists(path) && !fs::is_regular_file(path)) ||
         (fs::is_symlink_file(path) && fs::real_path(path, real));
}

/// One spelling for all the paths of a file that need not exist yet.
std::string placeOf(const std::string &path) {
  llvm::SmallString<128> place;
  const llvm::StringRef folder = llvm::sys::path::parent_path(path);
  if (fs::real_path(folder.empty() ? "." : folder, place))
    return path;
  llvm::sys::path::append(place, llvm::sys::path::filename(path));
  return place.str().str();
}

} // namespace

Output::~Output() {
  if (file) {
    file->flush();
    file->clear_error();
  }
  if (temporary)
    llvm::consumeError(temporary->discard());
}

llvm::Error Output::open(const std::string &path) {
  if (!path.empty() && path != "-" && path != "/dev/stdout") {
    name = "'" + path + "'";
    if (const std::error_code error = isStream(path) ? openDirectly(path) : openTemporary(path))
      return cannotWrite(name, error);
    out = failable = file.get();
  }
  // Left alone, the stream would make a system call for each page.
  constexpr size_t BufferBytes = 1 << 16;
  if (failable != nullptr && !failable->is_displayed())
    failable->SetBufferSize(BufferBytes);
  return llvm::Error::success();
}

std::error_code Output::openDirectly(const std::string &path) {
  std::error_code error;
  file = std::make_unique<llvm::raw_fd_ostream>(path, error, fs::OF_Append);
  return error;
}

std::error_code Output::openTemporary(const std::string &path) {
  const llvm::ErrorOr<fs::perms> permissions = fs::getPermissions(path);
  if (permissions && !fs::can_write(path))
    return std::make_error_code(std::errc::permission_denied);
  // Through a symbolic link, it is the file behind it that is replaced.
  llvm::SmallString<128> real;
  destination = fs::real_path(path, real) ? path : real.str().str();
  // In the model of a temporary file every '%' is a wildcard, so no folder that has one will do.
  llvm::SmallString<128> model(llvm::sys::path::parent_path(destination));
  if (model.str().contains('%'))
    llvm::sys::path::system_temp_directory(/*erasedOnReboot=*/true, model);
  llvm::sys::path::append(model, ".lanefit-%%%%%%%%%%%%");
  llvm::Expected<fs::TempFile> made = fs::TempFile::create(model);
  if (!made)
    return llvm::errorToErrorCode(made.takeError());
  const int descriptor = temporary.emplace(std::move(*made)).FD;
  file = std::make_unique<llvm::raw_fd_ostream>(descriptor, /*shouldClose=*/false);
  return permissions ? fs::setPermissions(descriptor, *permissions) : std::error_code();
}

llvm::Error Output::commit() {
  out->flush();
  if (!file)
    return llvm::Error::success();
  std::error_code error = file->error();
  if (!error && temporary) {
    error = llvm::errorToErrorCode(temporary->keep(destination));
    temporary.reset();
  }
  return error ? cannotWrite(name, error) : llvm::Error::success();
}

llvm::Error writeFile(const std::string &path, llvm::ArrayRef<std::string> inputs,
                      llvm::function_ref<llvm::Error(llvm::raw_ostream &)> write) {
  Output output(llvm::outs());
  if (llvm::Error error = output.open(path))
    return error;
  const uint64_t start = output.stream().tell();
  llvm::Error failure = write(output.stream());
  if (failure && output.stream().tell() == start)
    return failure;
  if (failure && replacesAny(path, inputs))
    return joinErrors(
        std::move(failure),
        llvm::make_error<Diagnostic>("'" + path + "' is also an input, and is left as it was"));
  return joinErrors(std::move(failure), output.commit());
}

llvm::Error cannotWrite(const std::string &name, std::error_code error) {
  return llvm::make_error<Diagnostic>("cannot write " + name + ": " + error.message());
}

bool replacesAny(const std::string &path, llvm::ArrayRef<std::string> files) {
  if (path.empty() || path == "-" || isStream(path))
    return false;
  return llvm::any_of(files, [&](const std::string &file) {
    return fs::equivalent(file == "-" ? "/dev/stdin" : file, path) ||
           (!file.empty() && placeOf(file) == placeOf(path));
  });
}

llvm::Error requireDistinct(llvm::ArrayRef<std::string> outputs,
                            llvm::ArrayRef<std::string> inputs) {
  for (size_t i = 0; i < outputs.size(); ++i)
    if (replacesAny(outputs[i], inputs) || replacesAny(outputs[i], outputs.take_front(i)))
      return llvm::make_error<Diagnostic>("the output would replace '" + outputs[i] +
                                          "', which this command also uses");
  return llvm::Error::success();
}

} // namespace lanefit::cli
