// Compiles C kernels with wasmcc and with LLVM's back end, from the same optimized IR. It fails
// unless both write the same bytes, and with --time it also compares their speed.
// Usage: node --no-liftoff race.mjs CLANG FOLDER_OF_WASMCC KERNELS.c [--time]
import assert from 'node:assert/strict';
import {execFileSync} from 'node:child_process';

const [clang, folder, source, option] = process.argv.slice(2);
const pipe = (input, program, ...args) => execFileSync(program, args, {input, maxBuffer: 1 << 28});
const compile = (input, ...args) =>
  pipe(input, clang, '--target=wasm32', '-msimd128', '-O2', '-w', '-o', '-', ...args);

const options = ['-fno-unroll-loops', '-fno-vectorize', '-ffreestanding'];
const ir = compile('', ...options, '-S', '-emit-llvm', source);
const text = pipe(pipe(ir, `${folder}/lanefit-llvm`, '--import', '-'), `${folder}/wasmcc`);
const [ours, theirs] = [
  pipe(text, 'wat2wasm', '-', '--output=-'),
  compile(ir, '-Xclang', '-disable-llvm-passes', '-nostdlib', '-Wl,--no-entry,--export-all',
          '-x', 'ir', '-'),
].map(bytes => new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports);

const count = 12288, room = 1 << 14, a = 1 << 18, b = a + room, d = b + room;
const input = new Uint8Array(2 * room);
for (let i = 0, state = 1; i < input.length; i++) {
  state = state * 48271 % 0x7fffffff;
  input[i] = i >= room && state % 31 == 0 ? input[i - room] : state >> 9;
}
const memoryOf = side => new Uint8Array(side.memory.buffer);
for (const side of [ours, theirs]) {
  side.memory.grow(8);
  memoryOf(side).set(input, a);
}

function written(side, name) {
  memoryOf(side).fill(0, d, d + room);
  side[name](d, a, b, count);
  return memoryOf(side).slice(d, d + room);
}

function time(kernel) {
  const start = performance.now();
  for (let i = 0; i < 40; i++)
    kernel(d, a, b, count);
  return performance.now() - start;
}

const ratios = [];
for (const name of Object.keys(ours).filter(name => typeof ours[name] == 'function')) {
  assert.deepEqual(written(ours, name), written(theirs, name), `${name} writes other bytes`);
  const rounds = Array.from({length: option == '--time' ? 60 : 0},
                            () => [ours, theirs].map(side => time(side[name])));
  const best = side => Math.min(...rounds.map(round => round[side]));
  ratios.push([name, best(0) / best(1)]);
}
assert(ratios.length > 0, 'there are no kernels');
console.log(`${ratios.length} kernels agree`);
if (option == '--time') {
  for (const [name, ratio] of ratios.sort((x, y) => x[1] - y[1]))
    console.log(name.padEnd(12), ratio.toFixed(2));
  const logs = ratios.reduce((sum, [, ratio]) => sum + Math.log(ratio), 0);
  const mean = Math.exp(logs / ratios.length);
  console.log(`${mean.toFixed(2)} times LLVM's time, as a geometric mean`);
}
