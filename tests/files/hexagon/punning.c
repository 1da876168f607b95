// build: hexagonv68 -O2

void overwrite(void *p, long long a, long long b);
int reread(int *p, float *q);

#ifdef CALLEE
// The first store is ready later than the second.
void overwrite(void *p, long long a, long long b) {
  *(long long *)p = a * b * a;
  *(float *)p = 2.0f;
}

int reread(int *p, float *q) {
  int before = *p, after;
  *q = 2.0f;
  __builtin_memcpy(&after, p, 4);
  return before ^ after;
}
#else
void harness_report(long long);

void harness_main(void) {
  union { long long whole; int words[2]; float number; } cell = {0};
  overwrite(&cell, 0x123456789, 0x987654321);
  harness_report(cell.words[0]), harness_report(cell.words[1]);
  cell.words[0] = 5;
  harness_report(reread(cell.words, &cell.number));
}
#endif
