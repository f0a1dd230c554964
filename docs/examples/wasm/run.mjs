// Runs the kernels that wasmcc compiled, and holds each against plain JavaScript.
// Usage: node run.mjs kernels.wasm
import assert from 'node:assert/strict';
import {readFileSync} from 'node:fs';

const {instance} = await WebAssembly.instantiate(readFileSync(process.argv[2]));
const kernels = instance.exports;
const memory = kernels.memory.buffer;
const size = 256, a = kernels.__heap_base.value, b = a + size, out = b + size;
const view = (Type, at) => new Type(memory, at, size / Type.BYTES_PER_ELEMENT);
const range = count => [...Array(count).keys()];

for (let round = 0, state = 1; round < 100; round++) {
  const input = new Uint8Array(memory, a, 2 * size);
  input.forEach((_, i) => input[i] = (state = Math.imul(state, 1664525) + 1013904223) >>> 24);
  const [x8, y8, result] = [a, b, out].map(at => view(Uint8Array, at));
  const [x16, y16] = [a, b].map(at => view(Int16Array, at));

  kernels.blend(out, a, b, size);
  assert.deepEqual(result, x8.map((x, i) => (x * 77 + y8[i] * 179) >> 8));

  const by = round % 32;
  result.fill(7);
  kernels.quantize(out, a, by);
  const clamped = range(12).map(i => Math.min(Math.max(view(Int32Array, a)[i] >> by, 0), 255));
  assert.deepEqual([...result.slice(0, 13)], [...clamped, 7]);

  assert.equal(kernels.dot(a, b), range(16).reduce((sum, i) => (sum + x16[i] * y16[i]) | 0, 0));
  assert.equal(kernels.below(a, b), range(24).reduce((bits, i) => bits | (x8[i] < y8[i]) << i, 0));
  assert.equal(kernels.pick(a, round % 8), x16[round % 8] / 2);

  const [x, y] = view(BigUint64Array, a), times = round % 4;
  const [low, high] = kernels.power(x, y, times).map(half => BigInt.asUintN(64, half));
  assert.equal(high << 64n | low, BigInt.asUintN(128, (x * y) ** [1n, 2n, 4n, 1n][times]));
}
// A jump table, and a function that the legalizer made for two wide products.
assert.deepEqual(range(9).map(i => kernels.days(i - 1)), [0, 0, 31, 28, 31, 30, 0, 30, 0]);
assert.equal(kernels.cube(-(3n ** 39n)), (-(3n ** 39n) << 20n) ** 3n >> 192n);
// A name is only text, and a copy of no bytes may be given any addresses.
const copy = kernels['copy ("any" size)'];
copy(-1, -1, 0);
copy(out, a, size);
assert.deepEqual(view(Uint8Array, out), view(Uint8Array, a));
// The module's data is in place, its constructor has run, and a callee gets its own copy.
assert.equal(view(Int32Array, kernels.scale.value)[0], 7);
assert.deepEqual([kernels.apply(0, 1), kernels.apply(1, 2)], [-280, -700]);
view(Int32Array, a)[0] = 5;
assert.equal(kernels.keeps(a), 5);
console.log('all kernels agree');
