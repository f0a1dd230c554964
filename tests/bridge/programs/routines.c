// Uses each family of library routine and of atomic access, and prints the results exactly.
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define SEQ __ATOMIC_SEQ_CST
#define APART __attribute__((noinline))

static void showBytes(const char *name, const void *value, size_t size) {
  printf("%s ", name);
  for (size_t i = 0; i < size; ++i)
    printf("%02x", ((const unsigned char *)value)[i]);
  putchar('\n');
}

#define SHOW(expression)                                                                           \
  do {                                                                                             \
    const __auto_type shown = (expression);                                                        \
    showBytes(#expression, &shown, sizeof shown);                                                  \
  } while (0)

#ifdef __SIZEOF_INT128__
typedef __int128 Widest;
typedef unsigned __int128 UnsignedWidest;
#else
typedef int64_t Widest;
typedef uint64_t UnsignedWidest;
#endif

static const UnsignedWidest Pattern = ~(UnsignedWidest)0 / 7;

#define INTEGERS(Type, first, second)                                                              \
  {                                                                                                \
    volatile Type x = (Type)(first), y = (Type)(second);                                           \
    volatile int count = 13;                                                                       \
    const Type a = x, b = y;                                                                       \
    Type product;                                                                                  \
    SHOW(x / y);                                                                                   \
    SHOW(x % y);                                                                                   \
    SHOW((a / b) ^ (a % b));                                                                       \
    SHOW(__builtin_mul_overflow(x, y, &product));                                                  \
    SHOW(product);                                                                                 \
    SHOW(y << count);                                                                              \
    SHOW(x >> count);                                                                              \
  }

APART static void integers(void) {
  INTEGERS(int32_t, -2000000011, 1237)
  INTEGERS(uint32_t, 4000000011U, 1237)
  INTEGERS(int64_t, -9000000000000000011, 50000000021)
  INTEGERS(uint64_t, 18000000000000000011U, 50000000021)
  INTEGERS(Widest, ~(Pattern), 50000000021)
  INTEGERS(UnsignedWidest, Pattern, 50000000021)
  volatile uint64_t bits = 0x00f0000123400000;
  SHOW(__builtin_clzll(bits));
  SHOW(__builtin_ctzll(bits));
  SHOW(__builtin_popcountll(bits));
}

#define CONVERSIONS(Real, Integer, number)                                                         \
  {                                                                                                \
    volatile Integer whole = (Integer)(number);                                                    \
    volatile Real real = (Real)(number) / 3;                                                       \
    SHOW((Real)whole);                                                                             \
    SHOW((Integer)real);                                                                           \
  }

#define FLOATS(Real, suffix)                                                                       \
  {                                                                                                \
    volatile Real x = (Real)1000 / 7, y = -(Real)3 / 11, nan = __builtin_nan##suffix("");          \
    volatile int power = 5;                                                                        \
    int exponent;                                                                                  \
    Real whole;                                                                                    \
    SHOW(x + y);                                                                                   \
    SHOW(x - y);                                                                                   \
    SHOW((x) * (y));                                                                               \
    SHOW(x / y);                                                                                   \
    SHOW((x < y) + 2 * (x <= y) + 4 * (x > y) + 8 * (x >= y) + 16 * (x == y) + 32 * (x != y));     \
    SHOW((x < nan) + 2 * (x >= nan) + 4 * (x != nan) + 8 * __builtin_isunordered(x, nan));         \
    SHOW((float)x);                                                                                \
    SHOW((double)x);                                                                               \
    SHOW((long double)x);                                                                          \
    SHOW(__builtin_fmod##suffix(x, y));                                                            \
    SHOW(__builtin_sqrt##suffix(x));                                                               \
    SHOW(__builtin_fma##suffix(x, y, x));                                                          \
    SHOW(__builtin_sin##suffix(y));                                                                \
    SHOW(__builtin_exp##suffix(y));                                                                \
    SHOW(__builtin_pow##suffix(x, y));                                                             \
    SHOW(__builtin_powi##suffix(y, power));                                                        \
    SHOW(__builtin_ldexp##suffix(y, power));                                                       \
    SHOW(__builtin_frexp##suffix(x, &exponent));                                                   \
    SHOW(exponent);                                                                                \
    SHOW(__builtin_modf##suffix(x, &whole));                                                       \
    SHOW(whole);                                                                                   \
    SHOW(__builtin_floor##suffix(y));                                                              \
    SHOW(__builtin_round##suffix(x));                                                              \
    SHOW(__builtin_fmin##suffix(x, y));                                                            \
    SHOW(__builtin_lround##suffix(x));                                                             \
    SHOW(__builtin_llrint##suffix(x));                                                             \
    CONVERSIONS(Real, int32_t, -2000000011)                                                        \
    CONVERSIONS(Real, uint32_t, 4000000011U)                                                       \
    CONVERSIONS(Real, int64_t, -9000000000000000011)                                               \
    CONVERSIONS(Real, uint64_t, 18000000000000000011U)                                             \
    CONVERSIONS(Real, Widest, -(Widest)(Pattern >> 2))                                             \
    CONVERSIONS(Real, UnsignedWidest, Pattern >> 1)                                                \
  }

// The argument comes in registers, and on PowerPC only its head is needed.
APART double narrowed(long double x) { return (double)x; }

APART static void floats(void) {
  FLOATS(float, f)
  FLOATS(double, )
  FLOATS(long double, l)
  volatile long double third = -1.0L / 3;
  SHOW(narrowed(third));
// The libgcc of s390x may have no routines for halves, and PowerPC has no such type.
#if !defined(__s390x__) && !defined(__powerpc__)
  volatile float first = 1000.0F / 7, second = 1000.0F / 13;
  volatile _Float16 x = (_Float16)first, y = (_Float16)second;
  SHOW((float)x);
  SHOW((double)y);
  SHOW((_Float16)(x / y));
#endif
}

#define ATOMICS(Type)                                                                              \
  {                                                                                                \
    static _Alignas(16) Type cells[3] = {7, 7, 7};                                                 \
    Type *cell = &cells[1];                                                                        \
    const Type big = (Type)(Pattern * 5);                                                          \
    Type expected = 1;                                                                             \
    __atomic_store_n(cell, big, SEQ);                                                              \
    SHOW(__atomic_load_n(cell, SEQ));                                                              \
    SHOW(__atomic_fetch_add(cell, big, SEQ));                                                      \
    SHOW(__atomic_fetch_sub(cell, 77, SEQ));                                                       \
    SHOW(__atomic_fetch_or(cell, 0x41, SEQ));                                                      \
    SHOW(__atomic_fetch_and(cell, ~(Type)0x12, SEQ));                                              \
    SHOW(__atomic_fetch_xor(cell, big, SEQ));                                                      \
    SHOW(__atomic_fetch_nand(cell, big, SEQ));                                                     \
    SHOW(__atomic_fetch_min(cell, (Type)100, SEQ));                                                \
    SHOW(__atomic_fetch_max(cell, big, SEQ));                                                      \
    SHOW(__atomic_exchange_n(cell, ~big, SEQ));                                                    \
    SHOW(__atomic_compare_exchange_n(cell, &expected, 5, 0, SEQ, SEQ));                            \
    SHOW(__atomic_compare_exchange_n(cell, &expected, 9, 0, SEQ, SEQ));                            \
    showBytes("cells", cells, sizeof cells);                                                       \
  }

APART static void atomics(void) {
  ATOMICS(int8_t)
  ATOMICS(uint16_t)
  ATOMICS(int32_t)
  ATOMICS(uint64_t)
#ifndef __powerpc__ // LLVM 22 crashes on the minimum.
  ATOMICS(Widest)
#endif
  static float single = 1.5F;
  static double wide = 2.25;
  SHOW(__atomic_fetch_add(&single, 0.1F, SEQ));
  SHOW(__atomic_fetch_sub(&wide, 0.1, SEQ));
  SHOW(single + wide);
}

APART static void bulk(void) {
  char bytes[64];
  volatile size_t size = 21;
  memset(bytes, 'a', 3 * size + 1);
  memcpy(bytes + 3, "the quick brown foxes", size);
  memmove(bytes + 9, bytes, size);
  showBytes("bytes", bytes, sizeof bytes);
}

int main(void) {
  integers();
  floats();
  atomics();
  bulk();
}
