// build: hexagonv68 -O2
// build: hexagonv68 -O0
// build: hexagonv68 -O2 -fPIC
// build: hexagonv68 -O2 --target=hexagon-unknown-elf
#include <stdarg.h>

typedef long long i64;
typedef struct { char tag; short small[3]; } Short;
typedef struct { int words[9]; double real; } Long;
typedef struct { _Alignas(32) int word; } Aligned;
typedef int (*Binary)(int, int);

i64 many(char a, i64 b, short c, double d, int e, i64 f, float g, unsigned char h);
Short small_struct(int more, Short s);
Long large_struct(int first, Long l, int last);
int aligned_struct(int first, Aligned a);
int difference(int a, int b), apply(Binary f, int a, int b), fibonacci(int n), is_even(unsigned n);
i64 sum(const char *kinds, ...), sum_after_six(int a, int b, int c, int d, int e, int f, int count, ...);
int through_the_stack(int count, int (*visit)(int *, int, int, int, int, int, int, int));
int over_aligned(int count, void (*fill)(int *, int)), large_frame(int at, void (*fill)(int *, int));
extern int shared[4], *const second;

#ifdef CALLEE
int shared[4] = {1, 2, 3, 4}, *const second = &shared[1];

i64 many(char a, i64 b, short c, double d, int e, i64 f, float g, unsigned char h) {
  return a + 3 * b + 5 * c + 7 * (i64)d + 11 * e + 13 * f + 17 * (int)g + 19 * h;
}

Short small_struct(int more, Short s) { return s.tag += more, s.small[2] -= s.small[0], s; }
Long large_struct(int first, Long l, int last) { return l.words[first] += last, l.real *= 2, l; }
int aligned_struct(int first, Aligned a) { return a.word - first; }
int difference(int a, int b) { return a - b + shared[3]; }
int apply(Binary f, int a, int b) { return f(b, a); }
int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

static __attribute__((noinline)) int is_odd(unsigned n) {
  if (n == 0) return 0;
  __attribute__((musttail)) return is_even(n - 1);
}

__attribute__((noinline)) int is_even(unsigned n) {
  if (n == 0) return 1;
  __attribute__((musttail)) return is_odd(n - 1);
}

static __attribute__((noinline)) i64 sum_of_list(const char *kinds, va_list list) {
  i64 total = 0;
  for (; *kinds; kinds++)
    total = 3 * total + (*kinds == 'i' ? va_arg(list, int) : *kinds == 'l' ? va_arg(list, i64) : (i64)va_arg(list, double));
  return total;
}

i64 sum(const char *kinds, ...) {
  va_list list, copy;
  va_start(list, kinds);
  va_copy(copy, list);
  i64 total = sum_of_list(kinds, list) + sum_of_list("i", copy);
  va_end(list), va_end(copy);
  return total;
}

i64 sum_after_six(int a, int b, int c, int d, int e, int f, int count, ...) {
  va_list list;
  va_start(list, count);
  i64 total = a - f;
  while (count--) total = 2 * total + va_arg(list, i64);
  va_end(list);
  return total;
}

int through_the_stack(int count, int (*visit)(int *, int, int, int, int, int, int, int)) {
  int total = 0, fixed[2] = {count, 7};
  for (int size = 1; size <= count; size++) {
    int items[size];
    for (int at = 0; at < size; at++) items[at] = at * size;
    total += visit(items, size - 1, 2, 3, 4, 5, 6, size) + items[0] + visit(fixed, 1, 0, 0, 0, 0, 0, 0);
  }
  return total;
}

int over_aligned(int count, void (*fill)(int *, int)) {
  _Alignas(256) int fixed[3];
  int *moving = __builtin_alloca_with_align(4 * count, 512);
  fill(fixed, 3), fill(moving, count);
  int *volatile seen[2] = {fixed, moving};
  return fixed[2] + moving[count - 1] + (unsigned)seen[0] % 256 + (unsigned)seen[1] % 64;
}

int large_frame(int at, void (*fill)(int *, int)) {
  int first[20000], last[5];
  fill(first, 20000), fill(last, 5);
  return first[at] + first[19999] + last[4];
}
#else
void harness_report(i64);

static int visit(int *items, int at, int b, int c, int d, int e, int f, int g) { return items[at] + b + 2 * f + 3 * g; }
static void fill(int *items, int count) { for (int at = 0; at < count; at++) items[at] = at ^ count; }

void harness_main(void) {
  harness_report(many(1, 1ll << 40, -3, 4.5, 5, -6, 7.5f, 200));
  Short s = small_struct(2, (Short){1, {20, 30, 40}});
  harness_report(s.tag + 256 * s.small[2]);
  Long original = {{1, 2, 3, 4, 5, 6, 7, 8, 9}, 2.5}, changed = large_struct(8, original, 100);
  harness_report(changed.words[8] + 1000 * original.words[8] + (int)(10000 * changed.real));
  harness_report(aligned_struct(1, (Aligned){43}));
  shared[3] += *second;
  harness_report(apply(difference, 3, 10));
  harness_report(fibonacci(12));
  // Without tail calls this overflows the stack.
  harness_report(is_even(3000001));
  harness_report(sum("i", 5));
  harness_report(sum("ildilidl", 1, 1ll << 35, 3.0, 4, 5ll, 6, 7.0, 8ll));
  harness_report(sum("iiiiiii", 1, 2, 3, 4, 5, 6, 7));
  harness_report(sum_after_six(1, 2, 3, 4, 5, 6, 2, 1ll << 33, 9ll));
  harness_report(through_the_stack(9, visit));
  harness_report(over_aligned(5, fill));
  harness_report(large_frame(12345, fill));
}
#endif
