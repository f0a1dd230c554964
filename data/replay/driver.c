// The program that `lanefit-llvm --replay` links with LLVM's code. It follows a script whose lines
// each have a letter and three hexadecimal numbers:
//
//   s ADDRESS BYTE MASK    sets a byte
//   e ADDRESS BYTE MASK    says that the bits of MASK must end up so
//   c ROUNDING FLAGS MASK  makes the call, and compares memory and the float exceptions
//
// It prints the first difference after a `#`. Bytes near those that are named must not change.
#define _DEFAULT_SOURCE
#include <fenv.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void lanefit_call(void);

enum { BlockBytes = 256, MostBlocks = 4096, ChunkBytes = 65536, Filler = 0xa5 };

static struct Block {
  uintptr_t start;
  unsigned char wanted[BlockBytes], mask[BlockBytes];
} blocks[MostBlocks];
static uintptr_t chunks[MostBlocks];
static unsigned blockCount, chunkCount, call, callsMade;

static void report(const char *kind, unsigned long long detail, unsigned got, unsigned wanted) {
  printf("#%s %x %llx %x %x\n", kind, call, detail, got, wanted);
  fflush(stdout);
  _exit(0);
}

static void onSignal(int number) { report("signal", (unsigned)number, 0, 0); }

static int map(uintptr_t chunk) {
  for (unsigned i = 0; i < chunkCount; ++i)
    if (chunks[i] == chunk)
      return 1;
  void *got =
      mmap((void *)chunk, ChunkBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (got == (void *)chunk && chunk != 0) {
    chunks[chunkCount++] = chunk;
    return 1;
  }
  if (got != MAP_FAILED)
    munmap(got, ChunkBytes);
  return 0;
}

// Null if the address cannot be had.
static struct Block *blockAt(uintptr_t address) {
  const uintptr_t start = address - address % BlockBytes;
  for (unsigned i = blockCount; i-- > 0;)
    if (blocks[i].start == start)
      return &blocks[i];
  if (blockCount == MostBlocks || !map(start - start % ChunkBytes))
    return NULL;
  struct Block *block = &blocks[blockCount++];
  block->start = start;
  memset((void *)start, Filler, BlockBytes);
  memset(block->wanted, Filler, BlockBytes);
  memset(block->mask, 0xff, BlockBytes);
  return block;
}

static void callAndCompare(unsigned rounding, unsigned flags, unsigned mask) {
  static const int Modes[] = {FE_TOWARDZERO, FE_TONEAREST, FE_UPWARD, FE_DOWNWARD};
  static const int Flags[] = {FE_INVALID, FE_DIVBYZERO, FE_OVERFLOW, FE_UNDERFLOW, FE_INEXACT};
  fesetround(Modes[rounding % 4]);
  feclearexcept(FE_ALL_EXCEPT);
  lanefit_call();
  unsigned raised = 0;
  for (unsigned i = 0; i < 5; ++i)
    raised |= fetestexcept(Flags[i]) ? 1U << i : 0;
  ++callsMade;
  for (const struct Block *block = blocks; block != blocks + blockCount; ++block)
    for (unsigned i = 0; i < BlockBytes; ++i) {
      const unsigned char got = ((unsigned char *)block->start)[i];
      if ((got ^ block->wanted[i]) & block->mask[i])
        report("byte", block->start + i, got, block->wanted[i]);
    }
  if ((raised ^ flags) & mask)
    report("flags", 0, raised, flags);
}

int main(int argc, char **argv) {
  FILE *script = argc == 2 ? fopen(argv[1], "r") : NULL;
  if (script == NULL)
    return 2;
  static char stack[1 << 16];
  sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
  const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
  for (unsigned i = 0; i < 4; ++i)
    sigaction(signals[i], &(struct sigaction){.sa_handler = onSignal, .sa_flags = SA_ONSTACK},
              NULL);

  char command = 0;
  unsigned long long address = 0;
  unsigned byte = 0, mask = 0;
  for (int isPossible = 1;
       fscanf(script, " %c %llx %x %x", &command, &address, &byte, &mask) == 4;) {
    if (command == 'c') {
      if (isPossible)
        callAndCompare((unsigned)address, byte, mask);
      for (blockCount = 0; chunkCount != 0;)
        munmap((void *)chunks[--chunkCount], ChunkBytes);
      isPossible = 1;
      ++call;
      continue;
    }
    struct Block *block = blockAt(address);
    isPossible &= block && blockAt(address - BlockBytes) && blockAt(address + BlockBytes);
    if (!isPossible)
      continue;
    block->wanted[address % BlockBytes] = (unsigned char)byte;
    block->mask[address % BlockBytes] = (unsigned char)mask;
    if (command == 's')
      *(unsigned char *)(uintptr_t)address = (unsigned char)byte;
  }
  call = callsMade;
  report("done", 0, 0, 0);
}
