// build: hexagonv67+hvxv67+hvx-length128b -O2 -mhvx -mhvx-length=128b

typedef int Words __attribute__((vector_size(128)));
typedef short Pair __attribute__((vector_size(256)));
void harness_report(long long);
Pair mixed(int scale, Words a, Pair p, Words b);
Words eighteen(Words, Words, Words, Words, Words, Words, Words, Words, Words, Words, Words, Words, Words, Words,
               Words, Words, Words, Words);
Words across_a_call(const Words *from, void (*between)(void));

#ifdef CALLEE
Pair mixed(int scale, Words a, Pair p, Words b) { return p + (short)(scale * a[3] - b[31]); }

Words eighteen(Words a, Words b, Words c, Words d, Words e, Words f, Words g, Words h, Words i, Words j, Words k,
               Words l, Words m, Words n, Words o, Words p, Words q, Words r) {
  return a - p + (q ^ b) - r - r;
}

// A call overwrites every vector register, so all of these are spilled.
Words across_a_call(const Words *from, void (*between)(void)) {
  Words kept[12];
#pragma unroll
  for (int at = 0; at < 12; at++) kept[at] = from[at] + at;
  between();
  Words total = from[0];
#pragma unroll
  for (int at = 0; at < 12; at++) total = (total + total) ^ kept[at];
  return total;
}
#else
static union { Words words[12]; Pair pairs[6]; int cells[12 * 32]; } data;

static void refill(void) {
  static unsigned seed;
  for (int at = 0; at < 12 * 32; at++) data.cells[at] = (int)(seed = seed * 1664525 + 1013904223) >> 8;
}

static void report(void) {
  for (int at = 0; at < 64; at += 7) harness_report(((volatile int *)data.cells)[at]);
}

void harness_main(void) {
  Words *w = data.words;
  refill(), data.pairs[0] = mixed(3, w[4], data.pairs[1], w[5]), report();
  w[0] = eighteen(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11], w[0], w[1], w[2], w[3], w[4], w[5]);
  report();
  w[0] = across_a_call(w, refill), report();
}
#endif
