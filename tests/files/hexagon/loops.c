// build: hexagonv68 -O2
// build: hexagonv68 -O1

typedef long long i64;
i64 dot(const short *a, const short *b, int n);
int upto(int from, int to), by_fours(const int *p, unsigned n), find(const char *p, int n, char wanted);
int once_at_least(const int *p, int from, int to), nested(const int *p, int rows, int columns), down(const int *p, int n);
void shift(int *to, const int *from, int n), clip(short *p, short *end), product(int *c, const int *a, const int *b, int n);
void scatter(char *p, int n);
int after_a_call(unsigned a, unsigned b, int n);

#ifdef CALLEE
i64 dot(const short *a, const short *b, int n) {
  i64 total = 0;
  while (n-- > 0) total += *a++ * *b++;
  return total;
}

int upto(int from, int to) {
  unsigned total = 1;
  for (int i = from; i < to; i += 2) total = total * 3 ^ i;
  return total;
}

int by_fours(const int *p, unsigned n) {
  unsigned total = 0;
  for (; n > 3; n -= 4, p += 4) total = 2 * total + p[0] - p[3];
  return total + n;
}

int find(const char *p, int n, char wanted) {
  for (int i = 0; i < n; i++)
    if (p[i] == wanted) return i;
  return -1;
}

int once_at_least(const int *p, int from, int to) {
  unsigned total = 0;
  do total = 5 * total + p[from];
  while (++from < to);
  return total;
}

int nested(const int *p, int rows, int columns) {
  unsigned total = 0;
  for (int row = 0; row < rows; row++)
    for (int column = 0; column <= row && column < columns; column++) total = 3 * total + p[2 * row + column];
  return total;
}

int down(const int *p, int n) {
  unsigned total = 0;
  for (int i = n - 1; i >= 0; i--) total = 7 * total + (p[i] & 1 ? p[i] / (i + 1) : p[n - i]);
  return total;
}

// The division is a call, which overwrites the loop counters.
int after_a_call(unsigned a, unsigned b, int n) {
  unsigned total = 1;
  for (int i = 0; i < n; i++) total = (total ^ i) * 3 + a / b;
  return total;
}

// The two may overlap.
void shift(int *to, const int *from, int n) {
  for (int i = 0; i < n; i++) to[i] = from[i] + 1;
}

void clip(short *p, short *end) {
  for (; p != end; p++)
    if (*p > 900) *p = 900;
    else if (*p < 0) p[0] = p[1];
}

void product(int *c, const int *a, const int *b, int n) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) c[i * n + j] += (unsigned)a[i * n + k] * b[k * n + j];
}

void scatter(char *p, int n) {
  for (int i = 0; i < n; i++) p[p[i] & 15] ^= p[i + 1];
}
#else
void harness_report(i64);

void harness_main(void) {
  static union { int words[256]; short halves[512]; char bytes[1024]; } data;
  static const int sizes[] = {0, 1, 2, 3, 7, 8, 9, 16, 33};
  for (unsigned at = 0, seed = 1; at < sizeof sizes / sizeof *sizes; at++) {
    int n = sizes[at];
    for (int i = 0; i < 256; i++) data.words[i] = (int)(seed = seed * 1664525 + 1013904223) >> 2;
    harness_report(dot(data.halves, data.halves + 101, n));
    harness_report(upto(3, n)), harness_report(upto(-n, 1));
    harness_report(by_fours(data.words, n));
    harness_report(find(data.bytes, n, data.bytes[8]));
    harness_report(once_at_least(data.words, 2, n));
    harness_report(nested(data.words, n, 5));
    harness_report(down(data.words, n));
    harness_report(after_a_call(data.words[0], 77, n));
    shift(data.words + 1, data.words, n), shift(data.words + 40, data.words + 41, n);
    clip(data.halves + 160, data.halves + 160 + n);
    product(data.words + 100, data.words + 140, data.words + 180, n % 6);
    scatter(data.bytes + 900, n);
    unsigned hash = 0;
    for (int i = 0; i < 256; i++) hash = 31 * hash + data.words[i];
    harness_report(hash);
  }
}
#endif
