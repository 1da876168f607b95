// build: hexagonv67+hvxv67+hvx-length128b -O2 -mhvx -mhvx-length=128b
// build: hexagonv67+hvxv67+hvx-length128b -O0 -mhvx -mhvx-length=128b
#define VECTOR(lane, bytes) __attribute__((vector_size(bytes))) lane
typedef VECTOR(signed char, 128) Bytes;
typedef VECTOR(unsigned char, 128) Pixels;
typedef VECTOR(unsigned char, 64) FewPixels;
typedef VECTOR(short, 128) Halves;
typedef VECTOR(short, 256) ManyHalves;
typedef VECTOR(unsigned, 128) Words;
typedef VECTOR(int, 256) ManyWords;
typedef Pixels LoosePixels __attribute__((aligned(1)));
typedef FewPixels FewLoosePixels __attribute__((aligned(1)));

Bytes byte_mix(Bytes a, Bytes b);
Words word_mix(Words a, Words b, int count), shuffled(Words a, Words b), across_a_call(Words a, Words b, Words (*f)(Words));
ManyWords products(Halves a, Halves b);
Pixels average(Pixels a, Pixels b), clamped(ManyHalves a);
int total(Halves a);
void blur(unsigned char *to, const unsigned char *from, int count), add_few(unsigned char *to, const unsigned char *from);

#ifdef CALLEE
Bytes byte_mix(Bytes a, Bytes b) { return (a * b >> (b & 7)) + ((a < b) & (a << 2)) + __builtin_elementwise_abs(b); }

Words word_mix(Words a, Words b, int count) {
  while (count--) a = count & 1 ? a * b + 3 : __builtin_elementwise_min(a >> 5, b) ^ a;
  return a;
}

Words shuffled(Words a, Words b) {
#define EIGHT(first, step) first, first + step, first + 2 * step, first + 3 * step, \
                           first + 4 * step, first + 5 * step, first + 6 * step, first + 7 * step
  Words odd = __builtin_shufflevector(a, b, EIGHT(1, 2), EIGHT(17, 2), EIGHT(33, 2), EIGHT(49, 2));
  Words reversed = __builtin_shufflevector(a, a, EIGHT(31, -1), EIGHT(23, -1), EIGHT(15, -1), EIGHT(7, -1));
  Words mixed = __builtin_shufflevector(a, b, EIGHT(40, 1), EIGHT(16, 1), EIGHT(56, 1), EIGHT(5, 1));
  mixed[9] = b[2] + 1;
  return odd + 3 * reversed + 5 * mixed;
}

Words across_a_call(Words a, Words b, Words (*f)(Words)) {
  Words below = a < b, result = f(a + b);
  return (below & result) | (~below & a);
}

ManyWords products(Halves a, Halves b) {
  return __builtin_convertvector(a, ManyWords) * __builtin_convertvector(b, ManyWords);
}

Pixels average(Pixels a, Pixels b) {
  ManyHalves sum = __builtin_convertvector(a, ManyHalves) + __builtin_convertvector(b, ManyHalves);
  return __builtin_convertvector((sum + 1) >> 1, Pixels);
}

Pixels clamped(ManyHalves a) {
  ManyHalves zero = {0};
  return __builtin_convertvector(__builtin_elementwise_min(__builtin_elementwise_max(a >> 6, zero), zero + 255), Pixels);
}

int total(Halves a) { return __builtin_reduce_add(a) + 3 * __builtin_reduce_max(a); }

void blur(unsigned char *to, const unsigned char *from, int count) {
  for (int at = 0; at < count; at += 128)
    *(LoosePixels *)(to + at) = average(*(LoosePixels *)(from + at), *(LoosePixels *)(from + at + 1));
}

void add_few(unsigned char *to, const unsigned char *from) { *(FewLoosePixels *)to += *(FewLoosePixels *)from; }
#else
void harness_report(unsigned long long bits);

static union { unsigned char all[1024]; Bytes bytes[8]; Pixels pixels[8]; Halves halves[8]; Words words[8];
               ManyHalves many_halves[4]; ManyWords many_words[4]; } in, out;

static Words doubled(Words a) { return a + a; }

static void report_all(void) {
  unsigned hash = 0;
  for (volatile int at = 0; at < 1024; at++) hash = hash * 31 + out.all[at];
  harness_report(hash);
}

void harness_main(void) {
  unsigned seed = 1;
  for (volatile int at = 0; at < 1024; at++) in.all[at] = (seed = seed * 1664525 + 1013904223) >> 24;
  out.bytes[0] = byte_mix(in.bytes[0], in.bytes[1]), report_all();
  out.words[1] = word_mix(in.words[0], in.words[1], 5), report_all();
  out.words[2] = shuffled(in.words[2], in.words[3]), report_all();
  out.words[3] = across_a_call(in.words[4], in.words[5], doubled), report_all();
  out.many_words[2] = products(in.halves[0], in.halves[6]), report_all();
  out.pixels[6] = average(in.pixels[6], in.pixels[7]), report_all();
  out.pixels[7] = clamped(in.many_halves[1]), report_all();
  harness_report(total(in.halves[3]));
  blur(out.all + 5, in.all + 77, 384), report_all();
  add_few(out.all + 100, in.all + 3), add_few(out.all + 515, in.all + 250), report_all();
}
#endif
