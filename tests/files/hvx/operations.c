// build: hexagonv67+hvxv67+hvx-length128b -O2 -mhvx -mhvx-length=128b
#define EACH(apply) \
  apply(signed char, Bytes) apply(unsigned char, UnsignedBytes) apply(short, Halves) \
  apply(unsigned short, UnsignedHalves) apply(int, Words) apply(unsigned, UnsignedWords)
#define DECLARE(lane, name) \
  typedef __attribute__((vector_size(128))) lane name; \
  void all_of_##name(name *to, name a, name b, lane scalar);
EACH(DECLARE)
enum { RESULTS = 22 };

#ifdef CALLEE
#define BUILTIN(name, ...) __builtin_elementwise_##name(__VA_ARGS__)
#define DEFINE(lane, name) \
  void all_of_##name(name *to, name a, name b, lane scalar) { \
    lane last = 8 * sizeof(lane) - 1; \
    *to++ = a + b, *to++ = a - scalar, *to++ = a * b, *to++ = a * b + b, *to++ = ~a | b; \
    *to++ = a << (b & last), *to++ = a >> (b & last), *to++ = a << 3, *to++ = a >> 3, *to++ = a >> (lane)(scalar & last); \
    *to++ = BUILTIN(min, a, b), *to++ = BUILTIN(max, a, b), *to++ = BUILTIN(max, a, b) - BUILTIN(min, a, b); \
    *to++ = BUILTIN(add_sat, a, b), *to++ = BUILTIN(sub_sat, a, b), *to++ = (a & b) + ((a ^ b) >> 1); \
    *to++ = BUILTIN(fshl, a, b, b), *to++ = BUILTIN(popcount, a), *to++ = scalar & 1 ? a : b; \
    *to++ = a <= b, *to++ = ((a & 3) == (b & 3)) ^ (a > b), *to++ = (a >= b) & (b != 0) & a; \
  }
EACH(DEFINE)
#else
void harness_report(unsigned long long bits);

static _Alignas(128) unsigned in[64], out[32 * RESULTS];

static void report_all(void) {
  for (int result = 0; result < RESULTS; result++) {
    unsigned hash = 0;
    for (volatile int at = 0; at < 32; at++) hash = hash * 31 + out[32 * result + at];
    harness_report(hash);
  }
}

void harness_main(void) {
  unsigned seed = 1;
  for (volatile int at = 0; at < 64; at++) in[at] = (seed = seed * 1664525 + 1013904223) ^ seed >> 15;
#define CALL(lane, name) all_of_##name((name *)out, ((name *)in)[0], ((name *)in)[1], seed++), report_all();
  EACH(CALL)
}
#endif
