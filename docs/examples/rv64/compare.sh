#!/usr/bin/env bash
# Compiles a C program with rvcc and with Clang, from unoptimized and from optimized IR, and checks
# that all print the same under qemu.
# Usage: compare.sh CLANG FOLDER-WITH-RVCC FILE.c
set -euo pipefail

clang=("$1" --target=riscv64-linux-gnu -march=rv64g -mabi=lp64d -ffp-contract=off -w)
bin=$2
source=$3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

run() {
  "${clang[@]}" -static -fuse-ld=lld "$1" -lm -latomic -o "$work/program"
  qemu-riscv64 "$work/program"
}

run "$source" >"$work/expected"
[[ -s $work/expected ]]
for level in -O0 -O2; do
  "${clang[@]}" "$level" -S -emit-llvm "$source" -o "$work/program.ll"
  "$bin/lanefit-llvm" --import "$work/program.ll" | "$bin/rvcc" >"$work/program.s"
  run "$work/program.s" | diff "$work/expected" -
done
