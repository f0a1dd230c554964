// Runs the code that dsp64cc made of the kernels, and compares it with plain C. Each buffer ends
// at a page that faults, and the simulated machine traps on a misaligned access.
#include "dsp64.h"

#include <sys/mman.h>
#include <unistd.h>

void axpy(Reg *out, Reg a, Reg x, Reg y, Reg rows);
void blend(Reg *out, Reg to, Reg a, Reg b, Reg limit);
void multiply(Reg *out, Reg to, Reg a, Reg b);
void copy(Reg *out, Reg to, Reg from);
void keepPositive(Reg *out, Reg to, Reg from);
void lookUp(Reg *out, Reg table, Reg index);

uint8_t *dspMemory;
uint32_t dspStack;

enum { Buffers = 4, Trials = 200, Untouched = 0x5a };
static uint32_t page;
static int failures;

/// The address of the last `bytes` bytes of one of the pages that lie between guard pages.
static uint32_t tail(unsigned buffer, uint32_t bytes) { return (2 * (buffer + 1) * page) - bytes; }

static uint32_t randomBits(void) {
  static uint64_t state = 1;
  state = (state * 6364136223846793005U) + 1442695040888963407U;
  return (uint32_t)(state >> 32);
}

/// Puts `bytes` at the end of a buffer, and a known pattern before them.
static uint32_t place(unsigned buffer, const void *data, uint32_t bytes) {
  memset(dspMemory + tail(buffer, page), Untouched, page);
  memcpy(dspMemory + tail(buffer, bytes), data, bytes);
  return tail(buffer, bytes);
}

/// Fills `data` with bytes that lean toward those on which carries and saturation turn.
static uint32_t placeRandom(unsigned buffer, void *data, uint32_t bytes) {
  for (uint32_t i = 0; i < bytes; ++i)
    ((uint8_t *)data)[i] = randomBits() % 4 == 0 ? 0xff : (uint8_t)randomBits();
  return place(buffer, data, bytes);
}

static void require(const char *kernel, int holds) {
  if (!holds && failures++ < 10)
    fprintf(stderr, "%s gives the wrong bytes\n", kernel);
}

/// Buffer 0 must end in these bytes, and hold nothing else that is new.
static void expect(const char *kernel, const void *data, uint32_t bytes) {
  require(kernel, memcmp(dspMemory + tail(0, bytes), data, bytes) == 0);
  for (uint32_t address = tail(0, page); address < tail(0, bytes); ++address)
    require(kernel, dspMemory[address] == Untouched);
}

static float randomFloat(void) { return (float)(int32_t)randomBits() / 65536.0F; }

static void testAxpy(void) {
  enum { Rows = 3, Count = Rows * 17 };
  float x[Count];
  float y[Count];
  const float a = randomFloat();
  for (int i = 0; i < Count; ++i) {
    x[i] = randomFloat();
    y[i] = randomFloat();
  }
  axpy(NULL, bitsOf(a), place(1, x, sizeof x), place(0, y, sizeof y), Rows);
  for (int i = 0; i < Count; ++i)
    y[i] += a * x[i];
  expect("axpy", y, sizeof y);
}

static void testBlend(void) {
  uint8_t to[64];
  uint8_t a[64];
  uint8_t b[64];
  // The kernel takes an `i8`, so the bits above it may be anything.
  const uint32_t limit = randomBits();
  blend(NULL, placeRandom(0, to, 64), placeRandom(1, a, 64), placeRandom(2, b, 64), limit);
  for (int i = 0; i < 64; ++i) {
    const int mixed = a[i] < (uint8_t)limit ? a[i] + b[i] : a[i] - b[i];
    to[i] = (uint8_t)(mixed < 0 ? 0 : mixed > 255 ? 255 : mixed);
  }
  expect("blend", to, sizeof to);
}

static void testMultiply(void) {
  uint8_t to[32];
  uint8_t a[32];
  uint8_t b[32];
  multiply(NULL, placeRandom(0, to, 32), placeRandom(1, a, 32), placeRandom(2, b, 32));
  uint32_t column = 0;
  for (int digit = 0; digit < 32; ++digit, column >>= 8) {
    for (int i = 0; i <= digit; ++i)
      column += (uint32_t)a[i] * b[digit - i];
    to[digit] = (uint8_t)column;
  }
  expect("multiply", to, sizeof to);
}

static void testCopy(void) {
  // Both start at any distance from the guard page, and so at any alignment.
  uint8_t to[14];
  uint8_t from[14];
  const uint32_t toBytes = 6 + (randomBits() % 8);
  const uint32_t fromBytes = 6 + (randomBits() % 8);
  copy(NULL, placeRandom(0, to, toBytes), placeRandom(1, from, fromBytes));
  memcpy(to, from, 6);
  expect("copy", to, toBytes);
}

static void testKeepPositive(void) {
  // The lanes that lie in the guard page are masked off.
  int16_t to[7];
  int16_t from[7];
  const uint32_t live = randomBits() % 8;
  for (uint32_t i = 0; i < 7; ++i)
    from[i] = (int16_t)(i < live ? (int32_t)(randomBits() % 2000) - 1000 : -1);
  keepPositive(NULL, placeRandom(0, to, 2 * live), place(1, from, sizeof from));
  for (uint32_t i = 0; i < live; ++i)
    if (from[i] > 0)
      to[i] = from[i];
  expect("keepPositive", to, 2 * live);
}

static void testLookUp(void) {
  int16_t table[21];
  const uint32_t index = randomBits() % 21;
  Reg parts[2];
  lookUp(parts, placeRandom(1, table, sizeof table), index);
  require("lookUp", (int64_t)withLane(parts[0], 32, 1, parts[1]) == table[index]);
}

int main(void) {
  page = (uint32_t)sysconf(_SC_PAGESIZE);
  dspMemory = mmap(NULL, tail(Buffers, 0), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (dspMemory == MAP_FAILED)
    return 2;
  for (unsigned buffer = 0; buffer < Buffers; ++buffer)
    if (mprotect(dspMemory + tail(buffer, page), page, PROT_READ | PROT_WRITE) != 0)
      return 2;
  dspStack = tail(Buffers - 1, 0);

  for (int trial = 0; trial < Trials; ++trial) {
    testAxpy();
    testBlend();
    testMultiply();
    testCopy();
    testKeepPositive();
    testLookUp();
  }
  require("the stack", dspStack == tail(Buffers - 1, 0));
  return failures != 0;
}
