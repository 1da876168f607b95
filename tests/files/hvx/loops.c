// build: hexagonv67+hvxv67+hvx-length128b -O2 -mhvx -mhvx-length=128b -fvectorize -mllvm -hexagon-autohvx
typedef unsigned char u8;

void brighten(u8 *restrict to, const u8 *from, int by, int count), to_grey(u8 *restrict to, const u8 *pairs, int count);
void scale(short *restrict to, const short *from, short gain, int count), ramp(int *to, int count);
void keep_positive(int *restrict to, const int *from, int count);
int dot(const short *a, const short *b, int count), differences(const u8 *a, const u8 *b, int count);

#ifdef CALLEE
#define EACH for (int at = 0; at < count; at++)

void brighten(u8 *restrict to, const u8 *from, int by, int count) { EACH to[at] = from[at] + by > 255 ? 255 : from[at] + by; }
void to_grey(u8 *restrict to, const u8 *pairs, int count) { EACH to[at] = (77 * pairs[2 * at] + 179 * pairs[2 * at + 1]) >> 8; }
void scale(short *restrict to, const short *from, short gain, int count) { EACH to[at] = from[at] * gain >> 15; }
void ramp(int *to, int count) { EACH to[at] += 3 * at; }
void keep_positive(int *restrict to, const int *from, int count) { EACH if (from[at] > 0) to[at] = from[at]; }

int dot(const short *a, const short *b, int count) {
  unsigned sum = 0;
  EACH sum += a[at] * b[at];
  return sum;
}

int differences(const u8 *a, const u8 *b, int count) {
  int sum = 0;
  EACH sum += __builtin_abs(a[at] - b[at]);
  return sum;
}
#else
void harness_report(unsigned long long bits);

static union { u8 bytes[4096]; short halves[2048]; int words[1024]; } in, out;

static void report_all(void) {
  unsigned hash = 0;
  for (volatile int at = 0; at < 1024; at++) hash = hash * 31 + out.words[at];
  harness_report(hash);
}

void harness_main(void) {
  unsigned seed = 1;
  for (volatile int at = 0; at < 4096; at++) in.bytes[at] = (seed = seed * 1664525 + 1013904223) >> 24;
  brighten(out.bytes + 3, in.bytes + 9, 70, 1000), report_all();
  to_grey(out.bytes + 64, in.bytes + 1, 777), report_all();
  scale(out.halves + 1, in.halves + 5, -12345, 700), report_all();
  ramp(out.words + 7, 500), report_all();
  keep_positive(out.words + 1, in.words + 2, 900), report_all();
  harness_report(dot(in.halves, in.halves + 801, 800));
  harness_report(differences(in.bytes + 1, in.bytes + 2000, 1500));
}
#endif
