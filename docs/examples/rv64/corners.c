// The corners of C and of the lp64d ABI. Each part prints what it computed, and compare.sh holds
// that against Clang's own build.
#include <alloca.h>
#include <complex.h>
#include <float.h>
#include <math.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))
typedef unsigned __int128 u128;
static volatile int one = 1;

// Values that the C library takes and gives show that both sides agree on the ABI.
APART static void say(const char *format, ...) {
  va_list list, again;
  va_start(list, format);
  va_copy(again, list);
  printf("%d: ", vsnprintf(NULL, 0, format, list));
  vprintf(format, again);
  va_end(again);
  va_end(list);
}

APART double sumAfter(int a, int b, int c, int d, int e, int f, int g, u128 h, int count, ...) {
  va_list list;
  va_start(list, count);
  double sum = a + b + c + d + e + f + g + (double)h;
  while (count-- > 0)
    sum += va_arg(list, int) * (double)va_arg(list, long double);
  va_end(list);
  return sum;
}

APART float manyFloats(float a, double b, float c, double d, float e, double f, float g, double h,
                       float i, long j, long k, long l, long m, long n, long o, long p, float q,
                       double r) {
  return a + 2 * b + 3 * c + d + e + f + g + h + 5 * i + j + k + l + m + n + o + p + 7 * q + 9 * r;
}

struct Mixed {
  float x;
  short n;
};
struct Large {
  long words[5];
};
APART struct Mixed mix(struct Mixed a, struct Large b) {
  b.words[0] += a.n;
  return (struct Mixed){a.x * 2, b.words[0] + b.words[4]};
}

static void calls(void) {
  say("%d %Lf %g %s %Lg %d %d %d %Lg %g\n", -1, 1.5L * one, 2.5, "text", powl(2, 100 * one), 4, 5,
      6, 1.0L / 3 * one, 7.0);
  say("%g\n", sumAfter(1, 2, 3, 4, 5, 6, one, (u128)one << 64, 2, 3, 1e19L, -1, 2e18L));
  say("%g\n", manyFloats(one, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18));
  struct Large large = {{one, 2, 3, 4, 5}};
  const struct Mixed mixed = mix((struct Mixed){1.25f * one, -9}, large);
  const ldiv_t parts = ldiv(-47 * one, 5);
  const double complex root = csqrt(-4.0 * one + I);
  say("%g %d %ld %ld %ld %g %g\n", mixed.x, mixed.n, large.words[0], parts.quot, parts.rem,
      creal(root), cimag(root));
}

typedef short Lanes __attribute__((ext_vector_type(8)));
typedef _Bool Mask __attribute__((ext_vector_type(8)));
struct __attribute__((packed)) Odd {
  char tag;
  long value;
  int bits : 13;
};

static void numbers(void) {
  const u128 wide = ((u128)0xfedcba9876543210 << 60) * one + 12345;
  say("%lx %lx %lx\n", (long)(wide / 1000003), (long)(wide % (77 * one)),
      (long)(wide >> (70 * one)));
  const double none = NAN * one, half = 0.5 * one;
  say("%d %d %d %d %g %g %g\n", none < half, none != half, !(half >= none), isunordered(none, half),
      fmin(none, half), copysign(3, -half), fma(half, 3, 4));
  say("%lu %d %g %g\n", (unsigned long)(3e19 * half), (int)(-7.0f * one / 2), (double)(-1UL * one),
      (float)(-3 * one));
  // C leaves this undefined, but QuickJS tests in this way whether a number is an integer.
  const double large = 3e9 * one;
  say("%d %d\n", (double)(int)large == large, FLT_ROUNDS);
  int sum;
  say("%d %d %d %x\n", __builtin_add_overflow(0x7fffffff, one, &sum), __builtin_clz(one * 999),
      __builtin_popcountl(-one * 999L), __builtin_bswap32(0x11223344 * one));
  const Lanes lanes = (Lanes){1, 2, 3, 4, 5, 6, 7, 8} * (short)(one * 9000) >> 3;
  static volatile struct Odd odd = {1, 0x1122334455667788, -5};
  odd.value += lanes[7];
  say("%lx %d %a\n", odd.value, odd.bits, (double)(float)(0.1 * one));
#if __has_builtin(__builtin_masked_load)
  short cells[8] = {-1, -2, -3, -4, -5, -6, -7, -8};
  __builtin_masked_store(__builtin_convertvector(lanes > 0, Mask), lanes, cells);
  const Lanes some =
      __builtin_masked_load(__builtin_convertvector(lanes > 2000, Mask), cells, -lanes);
  say("%d %d %d %d\n", cells[0], cells[4], some[0], some[2]);
#endif
}

APART static long frames(int count) {
  char large[70000];
  _Alignas(256) char aligned[8];
  long sum = (long)aligned % 256;
  __asm__ volatile("" : "+r"(sum) : : "memory");
  for (int round = 1; round < 4; ++round) {
    char varying[count * round];
    memset(varying, round, sizeof varying);
    snprintf(large + 69000, 99, "%d %d %d %d %d %d %d", 1, 2, 3, 4, 5, 6, varying[count - 1]);
    sum += atoi(large + 69012);
  }
  snprintf(aligned, sizeof aligned, "%d", count);
  return sum + atoi(strcpy(alloca(count), aligned)) + (__builtin_frame_address(0) > (void *)large);
}

static jmp_buf escape;
APART static void leave(int depth) { depth == 0 ? longjmp(escape, 42) : leave(depth - one); }

APART static int interpret(const char *code) {
  static const void *const steps[] = {&&end, &&add, &&twice, &&again};
  int value = 1;
  goto *steps[*code++];
add:
  value += *code++;
twice:
  value *= 2;
  goto *steps[*code++];
again:
  if (value % 3 == 0)
    goto twice;
  goto *steps[*code++];
end:
  return value;
}

APART static int classify(long key) {
  switch (key) {
  case -5:
    return puts("minus five");
  case 0 ... 3:
    return 7;
  case 4:
    return one;
  case 5:
    return 11 * one;
  case 6:
    return 13;
  case 8:
    return -one;
  case 9:
    return 17;
  case 1000:
    return 19 + one;
  case 1L << 40:
    return 23;
  default:
    return key;
  }
}

APART static long countDown(long n, long sum) {
  if (n == 0)
    return sum;
  __attribute__((musttail)) return countDown(n - one, sum + n);
}

static void control(void) {
  const int kept = 5 * one;
  const int code = setjmp(escape);
  if (code == 0)
    leave(3);
  long sum = 0;
  for (long key = -7; key < 12; ++key)
    sum = sum * 3 + classify(key);
  say("%d %d %d %ld %d %ld %ld\n", code, kept, interpret("\1\5\3\2\1\1\3"), sum,
      classify(1L << 40) + classify(1000), frames(100 * one), countDown(1000000, 0));
}

static _Thread_local int own = 3, ownZero;
static atomic_long total;
static atomic_uchar small[2];
static _Atomic float real;

static void *work(void *argument) {
  for (int i = 0; i < 1000; ++i) {
    total += ++own + ownZero--;
    small[1] += 3;
    real += 1;
  }
  return argument;
}

static void threads(void) {
  pthread_t other;
  pthread_create(&other, NULL, work, NULL);
  work(NULL);
  pthread_join(other, NULL);
  static atomic_uint word = 0x80000001;
  unsigned expected = 0x80000001;
  const int swapped = atomic_compare_exchange_strong(&word, &expected, 0xf0000000);
  say("%ld %d %d %g %d %d %lx\n", total, small[0], small[1], (double)real, own, swapped,
      (unsigned long)atomic_fetch_or(&word, 1));
}

int table[4] = {1, 2, 3, 4};
int *middle = &table[2];
extern int sameTable[4] __attribute__((alias("table")));
extern int absent __attribute__((weak));
__attribute__((constructor(200))) static void second(void) { table[0] *= 10 * one; }
__attribute__((constructor(101))) static void first(void) { table[0] += one; }
__attribute__((destructor)) static void last(void) { puts("the end"); }

int main(void) {
  calls();
  numbers();
  control();
  threads();
  say("%d %d %d\n", sameTable[0], *middle, &absent == NULL);
  return 0;
}
