// Everyday uses of min, max, clamp and saturation, each without a branch.

typedef _Float16 half;
typedef _Float16 half2 __attribute__((ext_vector_type(2)));
typedef short short2 __attribute__((ext_vector_type(2)));
typedef unsigned short ushort2 __attribute__((ext_vector_type(2)));

#define BUILTIN(name, ...) __builtin_elementwise_##name(__VA_ARGS__)
#define abs(x) BUILTIN(abs, x)
#define fma(a, b, c) BUILTIN(fma, a, b, c)
#define minnum(a, b) BUILTIN(minnum, a, b)
#define maxnum(a, b) BUILTIN(maxnum, a, b)
#define minimum(a, b) BUILTIN(minimum, a, b)
#define maximum(a, b) BUILTIN(maximum, a, b)
#define smin(a, b) BUILTIN(min, (int)(a), (int)(b))
#define smax(a, b) BUILTIN(max, (int)(a), (int)(b))
#define umin(a, b) BUILTIN(min, (unsigned)(a), (unsigned)(b))
#define umax(a, b) BUILTIN(max, (unsigned)(a), (unsigned)(b))
#define unit(x) minnum(maxnum(x, 0.0f), 1.0f)

// Machine learning
float hard_shrink_clip(float x, float t) { return x - minnum(maxnum(x, -t), t); }
float prelu(float x, float a) { return fma(a, minnum(x, 0.0f), maxnum(x, 0.0f)); }
float squared_relu(float x) {
  float r = maxnum(x, 0.0f);
  return r * r;
}
float hinge(float y, float p) { return maxnum(0.0f, fma(-y, p, 1.0f)); }
float ppo_clip(float r, float adv) { return minnum(r * adv, minnum(maxnum(r, 0.8f), 1.2f) * adv); }
float huber(float e, float d) {
  float a = abs(e), q = minnum(a, d);
  return q * fma(-0.5f, q, a);
}
float fp8_range_keep_nan(float x, float s) { return maximum(minimum(x * s, 448.0f), -448.0f); }
float pool_relu_keep_nan(float a, float b, float c) {
  return maximum(maximum(maximum(a, 0.0f), maximum(b, 0.0f)), maximum(c, 0.0f));
}
half hard_tanh_f16(half x) { return minnum(maxnum(x, (half)-1), (half)1); }
half to_half_saturating(float x) { return (half)minnum(maxnum(x, -65504.0f), 65504.0f); }
half2 pool3_v2f16(half2 a, half2 b, half2 c) { return maxnum(maxnum(maxnum(a, b), c), (half2)0); }
half2 leaky_v2f16(half2 x, half2 s) { return maxnum(x, x * s); }
half range_f16(half a, half b, half c) { return maxnum(maxnum(a, b), c) - minnum(minnum(a, b), c); }

// Shading and simulation
float screen_blend(float a, float b) { return unit(1.0f - (1.0f - a) * (1.0f - b)); }
float half_lambert(float d) { return unit((d + 1.0f) * 0.5f); }
float inverse_saturate(float x) { return 1.0f - unit(x); }
float sdf_box_inside(float x, float y, float bx, float by) {
  return minnum(maxnum(abs(x) - bx, abs(y) - by), 0.0f);
}
float smooth_min(float a, float b, float k) {
  float h = maxnum(k - abs(a - b), 0.0f);
  return fma(h * h, -0.25f, minnum(a, b));
}
float minmod(float a, float b) { return maxnum(minnum(a, b), minnum(maxnum(a, b), 0.0f)); }
float superbee(float r) { return maxnum(0.0f, maxnum(minnum(2.0f * r, 1.0f), minnum(r, 2.0f))); }
float clamp_ternary(float x, float lo, float hi) { return x < lo ? lo : hi < x ? hi : x; }
float clamp_magnitude(float x, float m) { return __builtin_copysignf(minnum(abs(x), abs(m)), x); }
float second_largest4(float a, float b, float c, float d) {
  return maxnum(minnum(maxnum(a, b), maxnum(c, d)), maxnum(minnum(a, b), minnum(c, d)));
}
int inside_cube(float x, float y, float z) { return maxnum(maxnum(abs(x), abs(y)), abs(z)) <= 1.0f; }
double clamp_step_f64(double x, double d) { return x + minnum(maxnum(d, -0.5), 0.5); }
double min3_keep_nan_f64(double a, double b, double c) { return minimum(minimum(a, b), c); }
int to_snorm16(float x) { return (int)(minnum(maxnum(x, -1.0f), 1.0f) * 32767.0f); }
float from_snorm8(int x) { return maxnum((float)(signed char)x * 0.007874016f, -1.0f); }

// Video and fixed point
int clip_10bit_round(int x) { return smin(smax((x + 32) >> 6, 0), 1023); }
int deblock_delta(int p, int q, int tc) { return smin(smax(((q - p) * 4 + 4) >> 3, -tc), tc); }
int loco_predict(int a, int b, int c) {
  return c >= smax(a, b) ? smin(a, b) : c <= smin(a, b) ? smax(a, b) : a + b - c;
}
int median_by_sum(int a, int b, int c) {
  return (unsigned)a + b + c - smin(smin(a, b), c) - smax(smax(a, b), c);
}
int clip_u8_by_mask(int a) { return a & ~255 ? (~a >> 31) & 255 : a; }
int clip_s16_by_mask(int a) { return (a + 0x8000u) & ~0xffffu ? (a >> 31) ^ 0x7fff : a; }
int q15_mul(int a, int b) { return smin(((short)a * (short)b + 0x4000) >> 15, 32767); }
int add_sat_s16(int a, int b) { return smin(smax((short)a + (short)b, -32768), 32767); }
unsigned add_sat_u8(unsigned a, unsigned b) { return umin((a & 255) + (b & 255), 255u); }
unsigned add_sat_u32(unsigned a, unsigned b) { return a + umin(b, ~a); }
int abs_sat_s32(int a) { return a == -2147483647 - 1 ? 2147483647 : a < 0 ? -a : a; }
int narrow_s64(long long x) { return x > 2147483647 ? 2147483647 : x < -2147483648LL ? -2147483648LL : x; }
unsigned pack_s16x2(int a, int b) {
  return (smin(smax(a, -32768), 32767) & 65535) | (unsigned)smin(smax(b, -32768), 32767) << 16;
}
int smith_waterman(int d, int u, int l, int s) { return smax(smax(d + s, 0), smax(u - 2, l - 2)); }
int mirror_index(int i, int n) {
  int a = smax(i, -i);
  return smin(a, 2 * n - 2 - a);
}
unsigned tile_rest(unsigned n, unsigned i) { return umin(n > i ? n - i : 0, 64u); }
int clamp_2bit(int x) { return smax(-2, smin(x, 1)); }
long long clamp_s64(long long x) { return x < 0 ? 0 : x > 1000000 ? 1000000 : x; }

// Narrow types and vectors
short clamp_s16_args(short x, short lo, short hi) { return x < lo ? lo : x > hi ? hi : x; }
unsigned char median3_u8(unsigned char a, unsigned char b, unsigned char c) {
  return umax(umin(a, b), umin(umax(a, b), c));
}
signed char sub_sat_s8(signed char a, signed char b) { return smin(smax(a - b, -128), 127); }
short2 clip_10bit_v2i16(short2 a, short2 b) {
  return __builtin_elementwise_min(__builtin_elementwise_max(__builtin_elementwise_add_sat(a, b), (short2)0),
                                   (short2)1023);
}
ushort2 abs_diff_v2u16(ushort2 a, ushort2 b) {
  return __builtin_elementwise_sub_sat(a, b) | __builtin_elementwise_sub_sat(b, a);
}
half hmax_v2f16(half2 a, half2 b) {
  half2 m = maxnum(abs(a), abs(b));
  return maxnum(m.x, m.y);
}
int argmax3(float a, float b, float c) {
  int i = b > a;
  float m = b > a ? b : a;
  return c > m ? 2 : i;
}
unsigned mul_sat_u32(unsigned a, unsigned b) {
  unsigned long long p = (unsigned long long)a * b;
  return p > 0xffffffffu ? 0xffffffffu : p;
}
