// The machine dsp64, simulated in C. The code that dsp64cc emits includes this.
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/// A register holds an `i32`, a `v8i8`, a `v4i16` or a `v2i32`, with lane 0 in the low bits.
typedef uint64_t Reg;

/// Addresses are 32-bit offsets from here. The host provides the memory and the stack.
extern uint8_t *dspMemory;
/// A multiple of 8. The stack grows down.
extern uint32_t dspStack;

/// Lane `index` of a register, zero-extended. An index out of range gives some lane.
static inline uint64_t lane(Reg reg, unsigned bits, uint64_t index) {
  return reg >> (index * bits % 64) & (UINT64_MAX >> (64 - bits));
}

static inline int64_t signedLane(Reg reg, unsigned bits, uint64_t index) {
  const uint64_t sign = (uint64_t)1 << (bits - 1);
  return (int64_t)(lane(reg, bits, index) ^ sign) - (int64_t)sign;
}

static inline Reg withLane(Reg reg, unsigned bits, uint64_t index, uint64_t value) {
  return reg ^ (lane(reg, bits, index) ^ lane(value, bits, 0)) << (index * bits % 64);
}

/// The machine traps on an access that is not aligned to its size.
static inline uint8_t *accessed(Reg address, unsigned bytes) {
  if ((uint32_t)address % bytes != 0) {
    fprintf(stderr, "dsp64: %u bytes at %#x are misaligned\n", bytes, (unsigned)address);
    abort();
  }
  return dspMemory + (uint32_t)address;
}

static inline Reg load(Reg address, unsigned bytes) {
  const uint8_t *const from = accessed(address, bytes);
  Reg value = 0;
  for (unsigned i = 0; i < bytes; ++i)
    value = withLane(value, 8, i, from[i]);
  return value;
}

static inline void store(Reg address, unsigned bytes, Reg value) {
  uint8_t *const to = accessed(address, bytes);
  for (unsigned i = 0; i < bytes; ++i)
    to[i] = (uint8_t)lane(value, 8, i);
}

// The run-time library. A routine takes the parts of its arguments, low bits first, and writes
// those of its results to `out`. A real one would come from compiler-rt.

static inline float floatOf(Reg reg) {
  const union {
    uint32_t bits;
    float number;
  } both = {(uint32_t)reg};
  return both.number;
}

static inline Reg bitsOf(float number) {
  const union {
    float number;
    uint32_t bits;
  } both = {number};
  return both.bits;
}

static inline void libAddsf3(Reg *out, Reg a, Reg b) { *out = bitsOf(floatOf(a) + floatOf(b)); }
static inline void libMulsf3(Reg *out, Reg a, Reg b) { *out = bitsOf(floatOf(a) * floatOf(b)); }

static inline void libMuldi3(Reg *out, Reg aLow, Reg aHigh, Reg bLow, Reg bHigh) {
  const uint64_t product = withLane(aLow, 32, 1, aHigh) * withLane(bLow, 32, 1, bHigh);
  out[0] = lane(product, 32, 0);
  out[1] = lane(product, 32, 1);
}
