// What a Hexagon test program needs besides its caller: an entry point, a way to report, and the
// runtime functions that eopt calls. Those are exact, and make no attempt at speed.

typedef unsigned long long u64;
typedef long long i64;
typedef unsigned _BitInt(128) u128;

#ifdef __hexagon__
enum { WRITE = 64, EXIT = 94 };

static void system_call(int number, int a, const void *b, int c) {
  register int r6 __asm__("r6") = number, r0 __asm__("r0") = a, r2 __asm__("r2") = c;
  register const void *r1 __asm__("r1") = b;
  __asm__ volatile("trap0(#1)" : "+r"(r0) : "r"(r6), "r"(r1), "r"(r2) : "memory");
}

void harness_main(void);
void harness_report(u64 bits) { system_call(WRITE, 1, &bits, sizeof bits); }

void _start(void) {
  harness_main();
  system_call(EXIT, 0, 0, 0);
}
#endif

// Memory

void *memmove(void *to, const void *from, __SIZE_TYPE__ size) {
  char *target = to;
  const char *source = from;
  for (__SIZE_TYPE__ done = 0; done < size; done++) {
    __SIZE_TYPE__ at = target < source ? done : size - 1 - done;
    target[at] = source[at];
  }
  return to;
}

void *memcpy(void *to, const void *from, __SIZE_TYPE__ size) { return memmove(to, from, size); }

void *memset(void *to, int byte, __SIZE_TYPE__ size) {
  while (size--) ((char *)to)[size] = byte;
  return to;
}

// llc calls this one.
void __hexagon_memcpy_likely_aligned_min32bytes_mult8bytes(void *to, const void *from, __SIZE_TYPE__ size) {
  memmove(to, from, size);
}

// Integer division

static u64 divide(u64 a, u64 b, u64 *remainder) {
  u64 quotient = 0;
  for (int bit = 63; bit >= 0; bit--)
    if (a >> bit >= b) {
      a -= b << bit;
      quotient |= 1ull << bit;
    }
  *remainder = a;
  return quotient;
}

static u64 magnitude(i64 a) { return a < 0 ? -(u64)a : (u64)a; }
static i64 with_sign(int negative, u64 a) { return negative ? -a : a; }

u64 __hexagon_udivdi3(u64 a, u64 b) { return divide(a, b, &a); }
u64 __hexagon_umoddi3(u64 a, u64 b) { return divide(a, b, &a), a; }
i64 __hexagon_divdi3(i64 a, i64 b) { return with_sign((a ^ b) < 0, __hexagon_udivdi3(magnitude(a), magnitude(b))); }
i64 __hexagon_moddi3(i64 a, i64 b) { return with_sign(a < 0, __hexagon_umoddi3(magnitude(a), magnitude(b))); }
unsigned __hexagon_udivsi3(unsigned a, unsigned b) { return __hexagon_udivdi3(a, b); }
unsigned __hexagon_umodsi3(unsigned a, unsigned b) { return __hexagon_umoddi3(a, b); }
int __hexagon_divsi3(int a, int b) { return __hexagon_divdi3(a, b); }
int __hexagon_modsi3(int a, int b) { return __hexagon_moddi3(a, b); }

// Doubles

#define NAN __builtin_nan("")
#define INFINITY __builtin_inf()
#define is_nan __builtin_isnan
#define is_infinite __builtin_isinf
#define is_negative(x) (__builtin_bit_cast(i64, x) < 0)

// The number digits * 2^exponent. The last digit also stands for any that were shifted out.
typedef struct {
  int negative, exponent;
  u128 digits;
} Number;

static Number with_exponent(Number x, int exponent) {
  for (; x.exponent > exponent; x.exponent--) x.digits <<= 1;
  for (; x.exponent < exponent; x.exponent++) x.digits = x.digits >> 1 | (x.digits & 1);
  return x;
}

// The same number, which is not zero, with its leading digit at bit `top`.
static Number normalized(Number x, int top) {
  int leading = 0;
  for (u128 rest = x.digits; rest > 1; rest >>= 1) leading++;
  return with_exponent(x, x.exponent + leading - top);
}

static Number unpack(double x) {
  u64 bits = __builtin_bit_cast(u64, x), fraction = bits & ((1ull << 52) - 1), biased = bits >> 52 & 0x7ff;
  Number number = {bits >> 63, biased ? biased - 1075 : -1074, fraction | (u64)(biased != 0) << 52};
  return normalized(number, 52);
}

static double signed_as(int negative, double x) { return negative ? -x : x; }

static double nearest(Number x) {
  if (!x.digits) return signed_as(x.negative, 0.0);
  x = normalized(x, 54);  // Two digits more than a double has.
  if (x.exponent < -1076) x = with_exponent(x, -1076);
  if (x.exponent > 969) return signed_as(x.negative, INFINITY);
  u64 digits = x.digits, rounded = (digits + 1 + (digits >> 2 & 1)) >> 2;
  return signed_as(x.negative, __builtin_bit_cast(double, ((u64)(x.exponent + 1076) << 52) + rounded));
}

double __hexagon_divdf3(double a, double b) {
  int negative = is_negative(a) != is_negative(b);
  if (is_nan(a) || is_nan(b) || (a == 0 && b == 0) || (is_infinite(a) && is_infinite(b))) return NAN;
  if (is_infinite(a) || b == 0) return signed_as(negative, INFINITY);
  if (is_infinite(b) || a == 0) return signed_as(negative, 0.0);
  Number x = unpack(a), y = unpack(b), quotient = {negative, x.exponent - y.exponent - 63, 0};
  for (int step = 0; step < 64; step++, x.digits <<= 1) {
    int fits = x.digits >= y.digits;
    x.digits -= fits ? y.digits : 0;
    quotient.digits = quotient.digits << 1 | fits;
  }
  quotient.digits |= x.digits != 0;
  return nearest(quotient);
}

double __hexagon_sqrtdf2(double a) {
  if (is_nan(a) || a < 0) return NAN;
  if (is_infinite(a) || a == 0) return a;
  Number x = unpack(a);
  x = with_exponent(x, (x.exponent - 64) & ~1);
  u128 root = 0;
  for (u128 digit = 1ull << 60; digit; digit >>= 1)
    if ((root | digit) * (root | digit) <= x.digits) root |= digit;
  return nearest((Number){0, x.exponent / 2, root | (root * root != x.digits)});
}

double fma(double a, double b, double c) {
  int negative = is_negative(a) != is_negative(b), is_zero = a == 0 || b == 0;
  if (is_nan(a) || is_nan(b)) return NAN;
  if (is_infinite(a) || is_infinite(b)) return is_zero ? NAN : signed_as(negative, INFINITY) + c;
  if (is_zero || is_nan(c) || is_infinite(c)) return signed_as(negative, 0.0) + c;
  Number x = unpack(a), y = unpack(b);
  Number large = normalized((Number){negative, x.exponent + y.exponent, x.digits * y.digits}, 120);
  if (c == 0) return nearest(large);
  Number small = normalized(unpack(c), 120), product = large;
  if (small.exponent > large.exponent || (small.exponent == large.exponent && small.digits > large.digits))
    large = small, small = product;
  small = with_exponent(small, large.exponent);
  large.digits += large.negative == small.negative ? small.digits : -small.digits;
  return large.digits ? nearest(large) : 0.0;
}

double fmod(double a, double b) {
  if (is_nan(a) || is_nan(b) || is_infinite(a) || b == 0) return NAN;
  if (__builtin_fabs(a) < __builtin_fabs(b)) return a;
  Number x = unpack(a), y = unpack(b);
  for (;; x.digits <<= 1, x.exponent--) {
    if (x.digits >= y.digits) x.digits -= y.digits;
    if (x.exponent == y.exponent) return nearest(x);
  }
}

// A double has enough digits that rounding twice gives the same float.
float __hexagon_divsf3(float a, float b) { return __hexagon_divdf3(a, b); }
float __hexagon_sqrtf(float a) { return __hexagon_sqrtdf2(a); }
float fmodf(float a, float b) { return fmod(a, b); }
