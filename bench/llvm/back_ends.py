"""Counts the awkward functions that LLVM's back ends compile, alone and after lanefit.

Prints the table of docs/back-ends.md, and on standard error each function that still fails.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import awkward

GLOBAL_ISEL = "-global-isel -global-isel-abort=1 -filetype=obj"
BATCH = 8


@dataclass(frozen=True)
class BackEnd:
    triple: str
    flags: str
    target: str = ""  # It is probed if it has no built-in target.


BACK_ENDS = {
    "spirv": BackEnd("spirv64-unknown-unknown", "-O0 -filetype=obj", "spirv64"),
    "bpf": BackEnd("bpfel", "-mcpu=v3 -bpf-stack-size=8192 -filetype=obj", "bpf"),
    "nvptx": BackEnd("nvptx64-nvidia-cuda", "-mcpu=sm_80", "nvptx64"),
    "amdgpu": BackEnd("amdgcn-amd-amdhsa", "-mcpu=gfx900 -filetype=obj", "amdgpu-gfx900"),
    "aarch64-globalisel": BackEnd("aarch64-unknown-linux-gnu", GLOBAL_ISEL),
    "arm-globalisel": BackEnd("armv7-unknown-linux-gnueabihf",
                              GLOBAL_ISEL + " -disable-cgp -disable-constant-hoisting"),
    "riscv32-globalisel": BackEnd("riscv32-unknown-elf", GLOBAL_ISEL + " -mattr=+m"),
    "x86-globalisel": BackEnd("x86_64-unknown-linux-gnu", GLOBAL_ISEL),
}


class Failure(Exception):
    pass


def run(*words: str | Path, folder: str, seconds: int = 20) -> None:
    environment = os.environ | {"LLVM_DISABLE_SYMBOLIZATION": "1"}
    try:
        done = subprocess.run(words, cwd=folder, timeout=seconds, capture_output=True, text=True,
                              errors="replace", env=environment)
    except subprocess.TimeoutExpired as error:
        raise Failure("it does not end in time") from error
    if done.returncode != 0:
        raise Failure(done.stderr.strip().split("\n")[0][:160])


@dataclass(frozen=True)
class Route:
    """From IR to an object file. With no target, lanefit is left out."""

    options: argparse.Namespace
    back_end: BackEnd
    target: str = ""

    def size(self, seeds: list[int]) -> int:
        is_spirv = self.back_end.triple.startswith("spirv")
        style = ("spir_kernel", "ptr addrspace(1)") if is_spirv else ()
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "in.ll").write_text(
                f'target triple = "{self.back_end.triple}"\n'
                + "".join(awkward.function(seed, *style) for seed in seeds))
            if self.target:
                run(self.options.bridge, f"--legalize={self.target}", "in.ll", "-o", "in.ll",
                    folder=folder)
            run(self.options.llc, *self.back_end.flags.split(), "in.ll", "-o", "out", folder=folder)
            if is_spirv:
                run("spirv-val", "out", folder=folder)
            return Path(folder, "out").stat().st_size

    def faults_in(self, seeds: list[int]) -> dict[int, str]:
        try:
            self.size(seeds)
            return {}
        except Failure as failure:
            if len(seeds) == 1:
                return {seeds[0]: str(failure)}
        return {seed: why for seed in seeds for why in self.faults_in([seed]).values()}

    def faults(self, seeds: list[int]) -> dict[int, str]:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            found = pool.map(self.faults_in,
                             [seeds[i:i + BATCH] for i in range(0, len(seeds), BATCH)])
        return {seed: why for batch in found for seed, why in batch.items()}


def row(options: argparse.Namespace, name: str, folder: str) -> str:
    back_end = BACK_ENDS[name]
    target, origin = back_end.target, f"`{back_end.target}`"
    if not target:
        target, origin = str(Path(folder, name + ".json")), "Probed"
        run(options.bridge, f"--probe='{options.llc}' {back_end.flags} {{}} -o out",
            f"-mtriple={back_end.triple}", "-o", target, folder=folder, seconds=1800)
    seeds = list(range(options.count))
    plain, legalized = Route(options, back_end), Route(options, back_end, target)
    alone, after = plain.faults(seeds), legalized.faults(seeds)
    for seed, why in after.items():
        print(f"{name}: @f{seed}: {why}", file=sys.stderr)
    both = [seed for seed in seeds if seed not in alone and seed not in after]
    return (f"| {name} | {origin} | {len(seeds) - len(alone)} | {len(seeds) - len(after)} | "
            f"{legalized.size(both) / plain.size(both):.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev back-ends", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BACK_ENDS))
    parser.add_argument("--bridge", type=Path, required=True, help="lanefit-llvm")
    parser.add_argument("--llc", default="llc")
    parser.add_argument("--count", type=int, default=200, help="how many functions to generate")
    options = parser.parse_args()
    options.bridge = options.bridge.resolve()
    if unknown := set(options.names) - set(BACK_ENDS):
        parser.error(f"no back end is called {min(unknown)}")
    print(f"| Back end | Target | Alone, of {options.count} | After lanefit | Size |")
    print("|---|---|--:|--:|--:|", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        for name in options.names or BACK_ENDS:
            try:
                print(row(options, name, folder), flush=True)
            except (Failure, OSError) as failure:
                sys.exit(f"{name}: {failure}")


if __name__ == "__main__":
    main()
