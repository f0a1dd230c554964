#!/usr/bin/env bash
# consume.sh WAY SOURCE BUILD: uses lanefit in one way from a temporary folder.
set -euo pipefail

way=$1 source=$2 build=$3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}

fail() { echo "$*" >&2; exit 1; }
skip() { echo "$*" >&2; exit 77; }

# Installs into prefix/ by way of another place, so that a path which was built in shows.
install_and_move() {
  cmake --install "$build" --prefix "$work/first" >/dev/null
  mv first prefix
  if grep -rlF -e "$source" -e "$build" -e "$work/first" --include='*.cmake' --include='*.pc' prefix; then
    fail "these files name the checkout or the first prefix"
  fi
}

# The program of an installed tree, with a built-in target and with an installed target file.
try_program() {
  local target kernels=$source/data/examples/kernels.dag
  "$1/bin/lanefit" --version
  for target in dsp64 "$1/share/lanefit/targets/aarch64-sve.json"; do
    "$1/bin/lanefit" legalize -t "$target" -o legal.dag "$kernels"
    grep -q 'function @axpy' legal.dag
  done
  [[ -f $1/share/lanefit/target.schema.json ]] || fail "the schema is not installed"
  [[ -n ${LANEFIT_BRIDGE:-} ]] || return 0
  "$1/bin/lanefit-llvm" --legalize=dsp64 "$source/tests/install/bridged/sum.ll" >legal.ll
  grep -q 'add <4 x i16>' legal.ll
  [[ $(find "$1" -name 'lanefit-plugin.*') ]] || fail "the pass plugin is not installed"
}

case $way in
package)
  install_and_move
  try_program prefix
  cmake -S prefix/share/doc/lanefit/examples -B out "-DCMAKE_PREFIX_PATH=$work/prefix" -DLLVM_DIR="$LLVM_DIR"
  cmake --build out
  ctest --test-dir out --output-on-failure --no-tests=error
  if [[ -n ${LANEFIT_BRIDGE:-} ]]; then
    cmake -S "$source/tests/install/bridged" -B bridged "-DCMAKE_PREFIX_PATH=$work/prefix" -DLLVM_DIR="$LLVM_DIR"
    cmake --build bridged
    bridged/bridged "$source/tests/install/bridged/sum.ll" >legal.ll
    grep -q 'add <4 x i16>' legal.ll
  fi
  ;;
pkg_config)
  command -v pkg-config >/dev/null || skip "pkg-config is missing"
  install_and_move
  PKG_CONFIG_PATH=$(dirname "$(find "$work/prefix" -name lanefit.pc)")
  export PKG_CONFIG_PATH
  read -ra flags < <(pkg-config --cflags --libs lanefit)
  "$CC" -std=c99 -pedantic -Wall -Werror prefix/share/doc/lanefit/examples/first.c "${flags[@]}" -o first
  LD_LIBRARY_PATH=$(pkg-config --variable=libdir lanefit) ./first >nodes
  [[ $(grep -c '^fmul v4f32$' nodes) == 2 ]] || fail "the C program printed: $(cat nodes)"
  ;;
fetch)
  command -v git >/dev/null || skip "git is missing"
  # A repository of the sources as they are now, committed or not. It has no tests to build.
  mkdir lanefit
  cp -R "$source"/{CMakeLists.txt,LICENSE,dag,targets,legalizer,data} lanefit
  cp -R "$source/tests/install/fetched" consumer
  unset GIT_DIR GIT_INDEX_FILE GIT_WORK_TREE
  git -C lanefit -c init.defaultBranch=main init -q
  git -C lanefit add .
  git -C lanefit -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false commit -qm Snapshot
  git -C lanefit tag snapshot

  # This one build also serves to test threads under ThreadSanitizer, wherever that runs.
  sanitizer=-fsanitize=thread
  if ! { echo 'int main() {}' | "$CXX" $sanitizer -x c++ - -o probe && ./probe; }; then
    echo "ThreadSanitizer does not run here; the threads are tested without it" >&2
    sanitizer=
  fi
  cmake -S consumer -B out "-DREPOSITORY=file://$work/lanefit" -DLLVM_DIR="$LLVM_DIR" \
    -DCMAKE_CXX_FLAGS="$sanitizer"
  cmake --build out --target threads
  TSAN_OPTIONS=halt_on_error=1 out/threads "$source/data/examples/kernels.dag"
  ;;
archives)
  cpack --config "$build/CPackConfig.cmake" -G TGZ -B "$work/packed"
  mkdir unpacked
  tar -xzf packed/lanefit-*.tar.gz -C unpacked --strip-components=1
  try_program unpacked
  { command -v dpkg-shlibdeps && command -v file; } >/dev/null || skip "the tools for a .deb are missing"
  cpack --config "$build/CPackConfig.cmake" -G DEB -B "$work/packed"
  dpkg-deb --extract packed/lanefit_*.deb deb
  try_program deb/usr
  ;;
*) fail "unknown way: $way" ;;
esac
