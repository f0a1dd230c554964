// SIMD kernels for race.mjs. Each reads about n bytes at a and b, and writes to d.
// clang-format off
#define TYPE(t, c) typedef c t; LANES(t, 2) LANES(t, 4) LANES(t, 8) LANES(t, 16) LANES(t, 32)
#define LANES(t, l) typedef t t##x##l __attribute__((ext_vector_type(l), aligned(1)));
TYPE(u8, unsigned char) TYPE(u16, unsigned short) TYPE(u32, unsigned) TYPE(u64, unsigned long long)
TYPE(i8, signed char) TYPE(i16, short) TYPE(i32, int) TYPE(i64, long long)
TYPE(f32, float) TYPE(f64, double)
typedef _Bool m8 __attribute__((ext_vector_type(8)));
typedef _Bool m16 __attribute__((ext_vector_type(16)));
typedef _Bool m32 __attribute__((ext_vector_type(32)));

#define TO __builtin_convertvector
#define MIN __builtin_elementwise_min
#define MAX __builtin_elementwise_max
#define SHUFFLE __builtin_shufflevector
#define AS(t, p) ((t *)(p))
#define A(t) (*AS(t, a + i))
#define B(t) (*AS(t, b + i))
#define D(t) (*AS(t, d + i))
#define PRAGMA(text) _Pragma(#text)
#define DEFINE(name) void name(u8 *restrict d, const u8 *restrict a, const u8 *restrict b, int n)

// Vector code, run on each `step` bytes.
#define KERNEL(name, step, ...) DEFINE(name) { for (int i = 0; i < n; i += step) { __VA_ARGS__; } }
// A scalar loop, which the compiler makes into vectors of `lanes` lanes.
#define LOOP(name, lanes, count, before, after, ...) DEFINE(name) { \
  before; \
  PRAGMA(clang loop vectorize_width(lanes) interleave_count(1)) \
  for (int j = 0; j < (count); j++) { __VA_ARGS__; } \
  after; \
}

KERNEL(alpha, 16,
  u16x16 x = TO(A(u8x16), u16x16), y = TO(B(u8x16), u16x16), t = x * y + (u16)128;
  D(u8x16) = TO((t + (t >> 8)) >> 8, u8x16))
KERNEL(div255, 16, D(u8x16) = TO(TO(A(u8x16), u16x16) * TO(B(u8x16), u16x16) / (u16)255, u8x16))
KERNEL(addsat, 16,
  D(u8x16) = TO(MIN(TO(A(u8x16), u16x16) + TO(B(u8x16), u16x16), (u16x16)255), u8x16))
KERNEL(subsat16, 16,
  D(i16x8) = TO(MAX(MIN(TO(A(i16x8), i32x8) - TO(B(i16x8), i32x8), (i32x8)32767), (i32x8)-32768),
      i16x8))
KERNEL(q15, 16,
  D(i16x8) = TO(MIN((TO(A(i16x8), i32x8) * TO(B(i16x8), i32x8) + 0x4000) >> 15, (i32x8)32767),
      i16x8))
KERNEL(mulhi, 16, D(u16x8) = TO(TO(A(u16x8), u32x8) * TO(B(u16x8), u32x8) >> 16, u16x8))
KERNEL(mulhi32, 16, D(i32x4) = TO(TO(A(i32x4), i64x4) * TO(B(i32x4), i64x4) >> 32, i32x4))
KERNEL(avg, 16, D(u8x16) = TO((TO(A(u8x16), u16x16) + TO(B(u8x16), u16x16) + (u16)1) >> 1, u8x16))
KERNEL(avgfloor, 16, D(u8x16) = TO((TO(A(u8x16), u16x16) + TO(B(u8x16), u16x16)) >> 1, u8x16))
KERNEL(sad, 16,
  D(u32) = __builtin_reduce_add(TO(__builtin_elementwise_abs(TO(A(u8x16), i32x16) - TO(B(u8x16),
      i32x16)), u32x16)))
KERNEL(hsum8, 16, D(u32) = __builtin_reduce_add(TO(A(u8x16), u32x16)))
KERNEL(hmax8, 16, D(u8) = __builtin_reduce_max(A(u8x16)))
KERNEL(hmin16, 32, D(i16) = __builtin_reduce_min(A(i16x16)))
KERNEL(hxor, 32, D(u32) = __builtin_reduce_xor(A(u32x8)))
KERNEL(dot8, 16, D(i32) = __builtin_reduce_add(TO(A(i8x16), i32x16) * TO(B(i8x16), i32x16)))
KERNEL(u8tof, 64, D(f32x16) = TO(A(u8x16), f32x16) * (1.0f / 255))
KERNEL(ftou8, 64,
  f32x16 x = TO(A(i32x16), f32x16) * 2e-7f;
  x = x < 0 ? 0 : x;
  x = x > 255 ? 255 : x;
  D(u8x16) = TO(x, u8x16))
KERNEL(ftoi16, 32, D(i16x8) = TO(TO(A(i32x8), f32x8) * 1e-5f, i16x8))
KERNEL(i16tof, 32, D(f32x8) = TO(A(i16x8), f32x8))
KERNEL(dtof, 32, D(f32x4) = TO(TO(A(i32x4), f64x4) * 0.37, f32x4))
KERNEL(dtoi, 32, D(i32x4) = TO(TO(A(i32x4), f64x4) * 0.37, i32x4))
KERNEL(u64tod, 16, D(f64x2) = TO(A(u64x2), f64x2))
KERNEL(i64tof, 32, D(f32x4) = TO(A(i64x4), f32x4))
KERNEL(trunc64, 64, D(u8x8) = TO(A(u64x8), u8x8))
KERNEL(trunc32, 64, D(u8x16) = TO(A(u32x16) >> 3, u8x16))
KERNEL(trunc3216, 32, D(u16x8) = TO(A(u32x8), u16x8))
KERNEL(trunc6432, 32, D(u32x4) = TO(A(u64x4) >> 7, u32x4))
KERNEL(trunc4, 16, D(u8x4) = TO(A(u32x4), u8x4))
KERNEL(sext864, 64, D(i64x8) = TO(A(i8x8), i64x8))
KERNEL(zext832, 64, D(u32x16) = TO(A(u8x16), u32x16))
KERNEL(zext4, 16, D(u32x4) = TO(A(u8x4), u32x4) + B(u32x4))
KERNEL(packs32, 64, D(i8x16) = TO(MAX(MIN(A(i32x16) >> 22, (i32x16)127), (i32x16)-128), i8x16))
KERNEL(packuu, 32, D(u8x16) = TO(MIN(A(u16x16), (u16x16)255), u8x16))
KERNEL(shl8v, 16, D(u8x16) = A(u8x16) << (B(u8x16) & (u8)7))
KERNEL(sra16v, 16, D(i16x8) = A(i16x8) >> (B(i16x8) & (i16)15))
KERNEL(srl32v, 16, D(u32x4) = A(u32x4) >> (B(u32x4) & 31))
KERNEL(shl64v, 16, D(u64x2) = A(u64x2) << (B(u64x2) & 63))
KERNEL(srlconst, 16, D(u32x4) = A(u32x4) >> (u32x4){1, 9, 17, 3})
KERNEL(rot32, 16, u32x4 x = A(u32x4) + B(u32x4); D(u32x4) = x << 7 | x >> 25)
KERNEL(rot16, 16, u32x4 x = A(u32x4) ^ B(u32x4); D(u32x4) = x << 16 | x >> 16)
KERNEL(rot64, 16, u64x2 x = A(u64x2) ^ B(u64x2); D(u64x2) = x << 40 | x >> 24)
KERNEL(rotvar, 16, u32x4 x = A(u32x4), s = B(u32x4) & 31; D(u32x4) = x << s | x >> (-s & 31))
KERNEL(bswap16, 16, u16x8 x = A(u16x8); D(u16x8) = x << 8 | x >> 8)
KERNEL(bitrev, 16, D(u32x4) = __builtin_elementwise_bitreverse(A(u32x4)))
KERNEL(bitrev8, 16, D(u8x16) = __builtin_elementwise_bitreverse(A(u8x16)))
KERNEL(popc64, 16, D(u64x2) = __builtin_elementwise_popcount(A(u64x2)))
KERNEL(popc16, 16, D(u16x8) = __builtin_elementwise_popcount(A(u16x8)))
KERNEL(clz32, 16, D(u32x4) = __builtin_elementwise_clzg(A(u32x4), (u32x4)32))
KERNEL(ctz32, 16, D(u32x4) = __builtin_elementwise_ctzg(A(u32x4), (u32x4)32))
KERNEL(clz64, 16, D(u64x2) = __builtin_elementwise_clzg(A(u64x2), (u64x2)64))
KERNEL(ctz64, 16, D(u64x2) = __builtin_elementwise_ctzg(A(u64x2), (u64x2)64))
KERNEL(clz16, 16, D(u16x8) = __builtin_elementwise_clzg(A(u16x8), (u16x8)16))
KERNEL(div8, 16, D(u8x16) = A(u8x16) / (B(u8x16) | (u8)1))
KERNEL(rem16, 16, D(i16x8) = A(i16x8) % ((B(i16x8) & (i16)1023) + (i16)1))
KERNEL(div32, 16, D(u32x4) = A(u32x4) / (B(u32x4) | 1))
KERNEL(div7s, 16, D(i32x4) = A(i32x4) / 7)
KERNEL(mod3b, 16, D(u8x16) = A(u8x16) % (u8)3)
KERNEL(div64c, 16, D(u64x2) = A(u64x2) / 1000)
KERNEL(sdiv64c, 16, D(i64x2) = A(i64x2) / 10)
KERNEL(mul64, 16, D(u64x2) = A(u64x2) * B(u64x2))
KERNEL(mul8c, 16, D(u8x16) = A(u8x16) * (u8)37)
KERNEL(mul3264, 16, u64x2 x = A(u64x2) ^ B(u64x2); D(u64x2) = (x & 0xffffffff) * (x >> 32))
KERNEL(min64u, 16, D(u64x2) = MIN(A(u64x2), B(u64x2)))
KERNEL(max64s, 16, D(i64x2) = MAX(A(i64x2), B(i64x2)))
KERNEL(addsat32, 16, D(i32x4) = __builtin_elementwise_add_sat(A(i32x4), B(i32x4)))
KERNEL(subsatu32, 16, D(u32x4) = __builtin_elementwise_sub_sat(A(u32x4), B(u32x4)))
KERNEL(addsatu64, 16, D(u64x2) = __builtin_elementwise_add_sat(A(u64x2), B(u64x2)))
KERNEL(absdiff, 16, u8x16 x = A(u8x16), y = B(u8x16); D(u8x16) = x > y ? x - y : y - x)
KERNEL(upper, 16, u8x16 x = A(u8x16); D(u8x16) = x >= (u8)'a' & x <= (u8)'z' ? x - (u8)32 : x)
KERNEL(selmix, 64, D(u8x16) = TO(A(i32x16) > B(i32x16), i8x16) ? A(u8x16) : B(u8x16))
KERNEL(selwide, 64, D(u32x16) = TO(A(u8x16) > B(u8x16), i32x16) ? A(u32x16) : B(u32x16))
KERNEL(mask32, 32, D(u8) = __builtin_bit_cast(u8, TO(A(i32x8) > B(i32x8), m8)))
KERNEL(mask32b, 32, D(u32) = __builtin_bit_cast(u32, TO(A(u8x32) < (u8)48, m32)))
KERNEL(unmask, 16, D(u8x16) = TO(__builtin_bit_cast(m16, A(u16)), i8x16) ? B(u8x16) : (u8x16)0)
KERNEL(count, 16,
  D(u8) = __builtin_popcount(__builtin_bit_cast(u16, TO(A(u8x16) == B(u8x16), m16))))
KERNEL(alleq, 32, D(u8) = __builtin_reduce_and(A(i32x8) == B(i32x8)) != 0)
KERNEL(zip, 32,
  D(u8x32) = SHUFFLE(A(u8x16), B(u8x16),
      0,16,1,17,2,18,3,19,4,20,5,21,6,22,7,23,8,24,9,25,10,26,11,27,12,28,13,29,14,30,15,31))
KERNEL(unzip, 32, u16x16 x = A(u16x16); D(u16x8) = x.even - x.odd)
KERNEL(reverse, 32, u32x8 x = A(u32x8); D(u32x8) = SHUFFLE(x, x, 7,6,5,4,3,2,1,0))
KERNEL(transp, 64,
  f32x16 x = A(f32x16);
  D(f32x16) = SHUFFLE(x, x, 0,4,8,12,1,5,9,13,2,6,10,14,3,7,11,15))
KERNEL(prefix, 16,
  u32x4 x = A(u32x4), z = 0;
  x += SHUFFLE(z, x, 0,4,5,6);
  x += SHUFFLE(z, x, 0,1,4,5);
  D(u32x4) = x)
KERNEL(cmul, 32,
  f32x8 x = TO(A(i32x8), f32x8), y = TO(B(i32x8), f32x8), r;
  r.even = x.even * y.even - x.odd * y.odd;
  r.odd = x.even * y.odd + x.odd * y.even;
  D(f32x8) = r)
KERNEL(fround, 16, D(f32x4) = __builtin_elementwise_floor(TO(A(i32x4), f32x4) * 1e-6f))
KERNEL(copysign, 16, D(f32x4) = __builtin_elementwise_copysign(TO(A(i32x4), f32x4), B(f32x4)))
KERNEL(bf16, 32, u32x8 x = A(u32x8); D(u16x8) = TO((x + 0x7fff + (x >> 16 & 1)) >> 16, u16x8))
KERNEL(rgb565, 32,
  u32x8 x = A(u32x8);
  D(u16x8) = TO((x >> 8 & 0xf800) | (x >> 5 & 0x7e0) | (x >> 3 & 31), u16x8))
KERNEL(nibbles, 32,
  u8x16 x = A(u8x16);
  u8x32 r;
  r.even = x >> 4;
  r.odd = x & (u8)15;
  D(u8x32) = r + (r > (u8)9 ? (u8x32)87 : (u8x32)48))
KERNEL(lookup, 16,
  u8x16 t = B(u8x16), x = A(u8x16) & (u8)15, r;
  _Pragma("unroll") for (int k = 0; k < 16; k++) r[k] = t[x[k]];
  D(u8x16) = r)
KERNEL(splatld, 16, D(u32x4) = A(u32x4) * B(u32))
KERNEL(half8, 8, D(u8x8) = TO((TO(A(u8x8), u16x8) * (u16)3 + TO(B(u8x8), u16x8)) >> 2, u8x8))
KERNEL(premul, 16,
  u8x16 x = A(u8x16);
  u16x16 w = TO(x, u16x16) * TO(SHUFFLE(x, x, 3,3,3,3,7,7,7,7,11,11,11,11,15,15,15,15), u16x16);
  D(u8x16) = TO((w + (u16)255) >> 8, u8x16))
KERNEL(bgra, 32,
  u8x32 x = A(u8x32);
  D(u8x32) = SHUFFLE(x, x,
      2,1,0,3,6,5,4,7,10,9,8,11,14,13,12,15,18,17,16,19,22,21,20,23,26,25,24,27,30,29,28,31))
KERNEL(rgb2rgba, 16,
  u8x16 x = A(u8x16), f = 255;
  D(u8x16) = SHUFFLE(x, f, 0,1,2,16,3,4,5,16,6,7,8,16,9,10,11,16))
KERNEL(lerp32, 64,
  i32x16 x = TO(A(u8x16), i32x16), y = TO(B(u8x16), i32x16);
  D(u8x16) = TO(x + ((y - x) * 1234 >> 12), u8x16))
KERNEL(sqdiff, 16,
  i32x16 t = TO(A(u8x16), i32x16) - TO(B(u8x16), i32x16);
  D(i32) = __builtin_reduce_add(t * t))
KERNEL(madd8, 16,
  i16x16 t = TO(A(u8x16), i16x16) * TO(B(i8x16), i16x16);
  D(i16x8) = __builtin_elementwise_add_sat(t.even, t.odd))
KERNEL(widemul, 32, D(u64x4) = TO(A(u32x4), u64x4) * TO(B(u32x4), u64x4))
KERNEL(wideadd, 32, D(i32x8) = TO(A(i16x8), i32x8) + TO(B(i16x8), i32x8))
KERNEL(mulc16, 32, D(i32x8) = TO(A(i16x8), i32x8) * 181)
KERNEL(mulc8, 32, D(u16x16) = TO(A(u8x16), u16x16) * (u16)200)
KERNEL(mulhic, 16, D(i16x8) = TO(TO(A(i16x8), i32x8) * 23170 >> 16, i16x8))
KERNEL(narrowsra, 32, D(i16x8) = TO(A(i32x8) >> 16, i16x8))
KERNEL(narrowsra8, 32, D(i8x16) = TO(A(i16x16) >> (i16)9, i8x16))
KERNEL(narrowadd, 64, D(u16x16) = TO(A(u32x16) + B(u32x16), u16x16))
KERNEL(pack64, 32,
  D(i32x4) = TO(MAX(MIN(A(i64x4) >> 20, (i64x4)2147483647), (i64x4)-2147483648ll), i32x4))
KERNEL(packu32, 32, D(u16x8) = TO(MIN(A(u32x8) >> 12, (u32x8)65535), u16x8))
KERNEL(abs64, 16, D(i64x2) = __builtin_elementwise_abs(A(i64x2)))
KERNEL(cmp64u, 32, D(i32x4) = TO(A(u64x4) < B(u64x4), i32x4))
KERNEL(sign, 16, i32x4 x = A(i32x4); D(i32x4) = (x < 0) - (x > 0))
KERNEL(sra8, 16, D(i8x16) = A(i8x16) >> (i8)3)
KERNEL(sra64v, 16, D(i64x2) = A(i64x2) >> (B(i64x2) & 63))
KERNEL(shl16v, 16, D(u16x8) = A(u16x8) << (B(u16x8) & (u16)15))
KERNEL(shlc8, 16, D(u8x16) = A(u8x16) << (u8x16){0,1,2,3,4,5,6,7,0,1,2,3,4,5,6,7})
KERNEL(srlc16, 16, D(u16x8) = A(u16x8) >> (u16x8){10,4,6,0,10,4,6,0})
KERNEL(shlc64, 16, D(u64x2) = A(u64x2) << (u64x2){3, 40})
KERNEL(rot8, 16, u8x16 x = A(u8x16); D(u8x16) = x << 3 | x >> 5)
KERNEL(rotby8, 16, u32x4 x = A(u32x4); D(u32x4) = x << 8 | x >> 24)
KERNEL(funnel, 16, D(u32x4) = A(u32x4) << 5 | B(u32x4) >> 27)
KERNEL(bswap64, 32,
  u64x4 x = A(u64x4);
  _Pragma("unroll") for (int k = 0; k < 4; k++) x[k] = __builtin_bswap64(x[k]);
  D(u64x4) = x)
KERNEL(parity, 16, D(u32x4) = __builtin_elementwise_popcount(A(u32x4)) & 1)
KERNEL(hamming, 32,
  D(u32) = __builtin_reduce_add(__builtin_elementwise_popcount(A(u64x4) ^ B(u64x4))))
KERNEL(ctz16, 16, D(u16x8) = __builtin_elementwise_ctzg(A(u16x8), (u16x8)16))
KERNEL(clz8, 16, D(u8x16) = __builtin_elementwise_clzg(A(u8x16), (u8x16)8))
KERNEL(bitrev64, 16, D(u64x2) = __builtin_elementwise_bitreverse(A(u64x2)))
KERNEL(murmur, 16,
  u32x4 h = A(u32x4);
  h ^= h >> 16;
  h *= 0x85ebca6b;
  h ^= h >> 13;
  h *= 0xc2b2ae35;
  D(u32x4) = h ^ h >> 16)
KERNEL(splitmix, 16,
  u64x2 h = A(u64x2);
  h = (h ^ h >> 30) * 0xbf58476d1ce4e5b9;
  D(u64x2) = h ^ h >> 31)
KERNEL(mod10, 16, D(u16x8) = A(u16x8) % (u16)10)
KERNEL(sdiv8c, 16, D(i8x16) = A(i8x16) / (i8)7)
KERNEL(sdivp2, 16, D(i32x4) = A(i32x4) / 16)
KERNEL(sdivp264, 16, D(i64x2) = A(i64x2) / 16)
KERNEL(divvec, 16, D(u32x4) = A(u32x4) / (u32x4){1000, 100, 10, 3})
KERNEL(div16vec, 16, D(u16x8) = A(u16x8) / (u16x8){1000, 100, 10, 3, 5, 7, 9, 11})
KERNEL(mod64, 32, D(u64x4) = A(u64x4) % 1000000007)
KERNEL(modmul, 16, D(u32x4) = TO(TO(A(u32x4), u64x4) * TO(B(u32x4), u64x4) % 998244353, u32x4))
KERNEL(utof, 32, D(f32x8) = TO(A(u32x8), f32x8))
KERNEL(utod, 32, D(f64x4) = TO(A(u32x4), f64x4))
KERNEL(stod64, 16, D(f64x2) = TO(A(i64x2), f64x2))
KERNEL(dtoi64, 16, D(i64x2) = TO(TO(A(i32x2), f64x2) * 1e6, i64x2))
KERNEL(ftod, 32, D(f64x4) = TO(TO(A(i32x4), f32x4), f64x4) * 3)
KERNEL(b2d, 64, D(f64x8) = TO(A(u8x8), f64x8))
KERNEL(ftou16, 32, D(u16x8) = TO(TO(A(u16x8), f32x8) * 0.7f, u16x8))
KERNEL(dsel, 32, f64x4 x = TO(A(i32x4), f64x4); D(i32x4) = TO(x > 5.0, i32x4) ? A(i32x4) : B(i32x4))
KERNEL(fsum, 32,
  f32x8 x = TO(A(i32x8), f32x8);
  f32x4 t = x.lo + x.hi;
  D(f32) = t.x + t.y + t.z + t.w)
KERNEL(fne, 16, f32x4 x = A(f32x4), y = B(f32x4); D(i32x4) = (x < y) | (x > y))
KERNEL(isnan, 32, f32x8 x = A(f32x8); D(u8) = __builtin_bit_cast(u8, TO(x != x, m8)))
KERNEL(norm, 16,
  f32x4 x = TO(A(i16x4), f32x4), s = x * x;
  s += s.yxwz;
  s += s.zwxy;
  D(f32x4) = x / __builtin_elementwise_sqrt(s + 1))
KERNEL(matvec, 16,
  f32x4 x = TO(A(i16x4), f32x4);
  f32x16 m = TO(*(i32x16 *)b, f32x16);
  D(f32x4) = m.lo.lo * x.x + m.lo.hi * x.y + m.hi.lo * x.z + m.hi.hi * x.w)
KERNEL(first, 16,
  D(u8) = __builtin_ctz(0x10000 | __builtin_bit_cast(u16, TO(A(u8x16) == (u8)10, m16))))
KERNEL(mask16, 32, D(u16) = __builtin_bit_cast(u16, TO(A(i16x16) < B(i16x16), m16)))
KERNEL(mask64, 64, D(u8) = __builtin_bit_cast(u8, TO(A(i64x8) < B(i64x8), m8)))
KERNEL(maskand, 64,
  D(u16) = __builtin_bit_cast(u16, TO(A(i32x16) < B(i32x16), m16) & TO(A(u8x16) > (u8)9, m16)))
KERNEL(anyf, 64, D(u8) = __builtin_reduce_or(A(f32x16) > B(f32x16)) != 0)
KERNEL(unmask32, 32, D(i32x8) = TO(__builtin_bit_cast(m8, A(u8)), i32x8) ? A(i32x8) : B(i32x8))
KERNEL(unmask01, 32, D(u8x32) = TO(__builtin_bit_cast(m32, A(u32)), u8x32))
KERNEL(hmul, 16, D(u32) = __builtin_reduce_mul(A(u32x4)))
KERNEL(hsum16, 16, D(u16) = __builtin_reduce_add(A(u16x8)))
KERNEL(hsumb, 16, D(u8) = __builtin_reduce_add(A(u8x16)))
KERNEL(hsum64, 16, D(u64) = __builtin_reduce_add(TO(A(u32x4), u64x4)))
KERNEL(hmax64, 32, D(u64) = __builtin_reduce_max(A(u64x4)))
KERNEL(hor8, 32, D(u8) = __builtin_reduce_or(A(u8x32)))
KERNEL(median, 16,
  u8x16 x = A(u8x16), y = B(u8x16), z = *(u8x16 *)(a + i + 1);
  D(u8x16) = MAX(MIN(x, y), MIN(MAX(x, y), z)))
KERNEL(slide, 16,
  D(u8x16) = A(u8x16) - SHUFFLE(B(u8x16), A(u8x16),
      15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30))
KERNEL(deint4, 64,
  u8x32 x = A(u8x32), y = *(u8x32 *)(a + i + 32);
  u8x32 e = SHUFFLE(x.even, y.even,
      0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31);
  D(u8x16) = e.even + e.odd)
KERNEL(vec3, 16,
  typedef float f3 __attribute__((ext_vector_type(3), aligned(1)));
  f3 x = TO(A(i32x4), f32x4).xyz, y = TO(B(i32x4), f32x4).xyz;
  D(f3) = x.yzx * y.zxy - x.zxy * y.yzx;
  d[i + 12] = d[i + 13] = d[i + 14] = d[i + 15] = 0)
KERNEL(small2, 8, D(u32x2) = A(u32x2) * B(u32x2) + 5)
KERNEL(small4, 4, D(u8x4) = __builtin_elementwise_add_sat(A(u8x4), B(u8x4)))
KERNEL(small16, 8, D(i16x4) = TO(TO(A(i16x4), i32x4) * TO(B(i16x4), i32x4) >> 15, i16x4))
KERNEL(insvar, 16, u32x4 x = A(u32x4); x[b[i] & 3] = 0; D(u32x4) = x)
KERNEL(extvar, 16, D(u32) = (A(u32x4) * 3)[b[i] & 3])
KERNEL(bits4, 32,
  u8x16 x = A(u8x16);
  D(i16x16) = (TO(x & (u8)15, i16x16) - (i16)8) * TO(x >> 4, i16x16))

LOOP(vgray, 16, n / 4, , , d[j] = (a[4 * j] * 77 + a[4 * j + 1] * 150 + a[4 * j + 2] * 29) >> 8)
LOOP(vplanar, 16, n / 3, , , d[3 * j] = a[j]; d[3 * j + 1] = b[j]; d[3 * j + 2] = a[j] ^ b[j])
LOOP(vsum, 16, n, u32 s = 0, *AS(u32, d) = s, s += a[j])
LOOP(vsad, 16, n, u32 s = 0, *AS(u32, d) = s, s += __builtin_abs(a[j] - b[j]))
LOOP(vdot, 8, n / 2, i32 s = 0, *AS(i32, d) = s, s += AS(i16, a)[j] * AS(i16, b)[j])
LOOP(vdot8, 16, n, i32 s = 0, *AS(i32, d) = s, s += AS(i8, a)[j] * b[j])
LOOP(vcount, 16, n, u32 s = 0, *AS(u32, d) = s, s += a[j] == b[j])
LOOP(vsum64, 4, n / 4, u64 s = 0, *AS(u64, d) = s, s += AS(u32, a)[j])
LOOP(vblur, 16, n - 2, , , d[j] = (a[j] + 2 * a[j + 1] + a[j + 2] + 2) >> 2)
LOOP(vclamp, 16, n, , ,
  int v = (a[j] * 298 + (b[j] - 128) * 409 - 4640) >> 8;
  d[j] = v < 0 ? 0 : v > 255 ? 255 : v)
LOOP(vstereo, 8, n / 4, , , AS(i16, d)[j] = (AS(i16, a)[2 * j] + AS(i16, a)[2 * j + 1]) / 2)
LOOP(vrev, 16, n, , , d[j] = a[n - 1 - j])
LOOP(vthresh, 16, n, , , d[j] = a[j] > b[j])
LOOP(viota, 8, n / 2, , , AS(u16, d)[j] = AS(u16, a)[j] + j * 3)
LOOP(vgather, 4, n / 4, , , AS(u32, d)[j] = AS(u32, b)[a[j]] + 1)
LOOP(vmax, 16, n, u8 s = 0, *d = s, s = a[j] > s ? a[j] : s)
LOOP(vrgb, 16, n / 3, , , d[j] = MAX(MAX(a[3 * j], a[3 * j + 1]), a[3 * j + 2]))
LOOP(vuv, 16, n / 2, , , d[2 * j] = a[j]; d[2 * j + 1] = b[j])
LOOP(vdown, 16, n / 2, , , d[j] = (a[2 * j] + a[2 * j + 1] + b[2 * j] + b[2 * j + 1] + 2) >> 2)
LOOP(vrgba, 16, n / 4, , ,
  d[4 * j] = a[j];
  d[4 * j + 1] = a[j];
  d[4 * j + 2] = b[j];
  d[4 * j + 3] = 255)
LOOP(vssd, 16, n, u32 s = 0, *AS(u32, d) = s, int t = a[j] - b[j]; s += t * t)
LOOP(vdotu, 16, n, u32 s = 0, *AS(u32, d) = s, s += a[j] * b[j])
LOOP(vdots, 16, n, i32 s = 0, *AS(i32, d) = s, s += AS(i8, a)[j] * AS(i8, b)[j])
LOOP(vdotu16, 8, n / 2, u32 s = 0, *AS(u32, d) = s, s += (u32)AS(u16, a)[j] * AS(u16, b)[j])
LOOP(vsum16, 8, n / 2, i32 s = 0, *AS(i32, d) = s, s += AS(i16, a)[j])
LOOP(vany, 16, n, int s = 0, *d = s, s |= a[j] == 0 & b[j] == 1)
LOOP(vcond, 8, n / 4, , , if (AS(i32, a)[j] > 0) AS(i32, d)[j] = AS(i32, b)[j])
LOOP(vfir, 8, n / 2 - 4, , ,
  i16 *x = AS(i16, a);
  AS(i16, d)[j] = (x[j] * 3000 - x[j + 1] * 9000 + x[j + 2] * 12000 + x[j + 3] * 77) >> 15)
LOOP(vdelta, 4, n / 4, u32 p = 0, , u32 x = AS(u32, a)[j]; AS(u32, d)[j] = x - p; p = x)
LOOP(vgamma, 16, n, , , d[j] = __builtin_sqrtf(a[j] * 255.0f))
LOOP(vzigzag, 4, n / 8, , , i64 x = AS(i64, a)[j]; AS(u64, d)[j] = (u64)x << 1 ^ x >> 63)
