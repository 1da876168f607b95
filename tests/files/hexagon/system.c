// build: hexagonv68 -O2
// build: hexagonv68 -O0
// build: hexagonv68 -O2 -fPIE

typedef long long i64;
void harness_report(i64), atomics(void), assembly(int x, i64 y), sections(void);
int bump(int by);
extern _Thread_local int per_thread;

#ifdef CALLEE
_Thread_local int per_thread;
static _Thread_local short own[4];

int bump(int by) { return own[by & 3] += by, per_thread += own[1]; }

#define UPDATE(name, cell, value) \
  harness_report(__atomic_##name(&cell, value, __ATOMIC_SEQ_CST)), harness_report(cell)
#define UPDATES(type)                                                                                     \
  {                                                                                                       \
    static type cells[4] = {1, 77, 2, 3};                                                                 \
    UPDATE(fetch_add, cells[1], 100), UPDATE(fetch_sub, cells[1], 300), UPDATE(fetch_nand, cells[1], 61); \
    UPDATE(fetch_or, cells[1], 6), UPDATE(fetch_and, cells[1], -3), UPDATE(fetch_xor, cells[1], 85);      \
    UPDATE(fetch_max, cells[1], 9), UPDATE(fetch_min, cells[1], -9), UPDATE(exchange_n, cells[1], 5);     \
    for (type guess = 4, tries = 0; tries < 2; tries++)                                                   \
      harness_report(__atomic_compare_exchange_n(&cells[1], &guess, 6, 0, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED)); \
    __atomic_store_n(&cells[2], -2, __ATOMIC_RELEASE);                                                    \
    __atomic_thread_fence(__ATOMIC_SEQ_CST);                                                              \
    for (int at = 0; at < 4; at++) harness_report(__atomic_load_n(&cells[at], __ATOMIC_ACQUIRE));         \
  }

void atomics(void) {
  UPDATES(signed char) UPDATES(unsigned short) UPDATES(int) UPDATES(unsigned) UPDATES(i64)
  static float real = 1.5f;
  UPDATE(fetch_add, real, 100.0f), UPDATE(fetch_sub, real, 7.0f);
}

void assembly(int x, i64 y) {
  int sum, cell = 9, kept = 3 * x;
  i64 wide;
  __asm__("%0 = add(%1,#%2)" : "=r"(sum) : "r"(x), "i"(-5));
  __asm__("%0 += mpyi(%1,%1)" : "+r"(sum) : "r"(x));
  __asm__("{ %L0 = %H1\n %H0 = %L1 }" : "=r"(wide) : "r"(y));
  __asm__("%0 = #1\n %0 = add(%0,%1)" : "=&r"(x) : "r"(x));
  __asm__ volatile("r16 = #0\n r7 = #0\n p0 = cmp.eq(r7,r7)" : : : "r16", "r7", "p0");
  __asm__("memw(%0) = %1" : "=m"(cell) : "r"(sum));
  register int fixed __asm__("r9") = 12;
  __asm__("r9 = asl(r9,#2)" : "+r"(fixed));
  harness_report(cell), harness_report(wide), harness_report(x + kept), harness_report(fixed);
}

__asm__(".globl from_assembly\nfrom_assembly: { r0 = #17; jumpr r31 }");
int from_assembly(void);
int target(void) { return 23; }
int other_name(void) __attribute__((alias("target")));
extern int absent(void) __attribute__((weak));
static int order;
__attribute__((constructor)) static void last(void) { order = 10 * order + 2; }
__attribute__((constructor(200))) static void first(void) { order = 10 * order + 1; }
__attribute__((section("own_section"), used)) static int placed = 31;
extern int __start_own_section;

void sections(void) {
  harness_report(order), harness_report(from_assembly()), harness_report(other_name());
  harness_report(absent ? absent() : -1), harness_report(__start_own_section);
}
#else
extern void (*__init_array_start[])(void), (*__init_array_end[])(void);

void harness_main(void) {
  // The thread's variables lie below its pointer.
  static i64 thread[16];
  __asm__ volatile("ugp = %0" : : "r"(thread + 16) : "memory");
  harness_report(bump(1)), harness_report(bump(5));
  harness_report(per_thread);
  for (void (**next)(void) = __init_array_start; next != __init_array_end; next++) (*next)();
  atomics();
  assembly(7, 0x100000002);
  sections();
}
#endif
