// Kernels to time on a GPU. Each runs as 4,096 groups of 256 threads, with n = 64.
// `in` holds 2^24 floats, multiples of 1/8 in -8..8. `out` holds 2^22 words and starts as zeros.

#define GROUP 256
#define THREADS (4096 * GROUP)
#define LOCAL_ID __nvvm_read_ptx_sreg_tid_x()
#define GROUP_ID __nvvm_read_ptx_sreg_ctaid_x()
#define ID (GROUP_ID * GROUP + LOCAL_ID)
#define SHARED static __attribute__((address_space(3), loader_uninitialized))
#define KERNEL(name, In, Out) \
  __attribute__((nvptx_kernel)) void name(const In *restrict in, Out *restrict out, int n)
#define ATOMIC(op, cell, x) __scoped_atomic_fetch_##op(cell, x, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE)

#define abs __builtin_elementwise_abs
#define fma __builtin_elementwise_fma
#define max __builtin_elementwise_max
#define min __builtin_elementwise_min
#define maxnum __builtin_elementwise_maxnum
#define minnum __builtin_elementwise_minnum
#define maximum __builtin_elementwise_maximum

typedef _Float16 half2 __attribute__((ext_vector_type(2)));

KERNEL(scale_and_clamp, float, float) {
  for (int i = ID; i < 4 * THREADS; i += THREADS)
    out[i] = minnum(maxnum(fma(in[i], 1.5f, in[i + 4 * THREADS]), 0.0f), 6.0f);
}

KERNEL(column_sum, float, float) {
  float sum = 0;
  for (int row = 0; row < n; row++)
    sum += in[row * 65536 + ID];
  out[ID] = sum;
}

KERNEL(window_maximum, float, float) {
  float best = -__builtin_inff();
  for (int k = 0; k < n; k++)
    best = maximum(best, abs(in[ID + k]));
  out[ID] = best;
}

KERNEL(two_largest, float, float) {
  float first = -100, second = -100;
  for (int k = 0; k < n; k++) {
    float x = in[ID + k * 1024];
    second = maxnum(second, minnum(first, x));
    first = maxnum(first, x);
  }
  out[ID] = first - second;
}

KERNEL(place_of_largest, float, int) {
  float best = in[ID];
  int place = 0;
  for (int k = 1; k < n; k++)
    if (in[ID + k * 512] > best)
      best = in[ID + k * 512], place = k;
  out[ID] = place;
}

KERNEL(matrix_product, float, float) {
  int row = ID / 1024, column = ID % 1024;
  float sum = 0;
  for (int k = 0; k < 4 * n; k++)
    sum = fma(in[row * 256 + k], in[THREADS + k * 1024 + column], sum);
  out[ID] = maxnum(sum, 0.0f);
}

KERNEL(tiled_product, float, float) {
  SHARED float a[16][16], b[16][16];
  int y = LOCAL_ID / 16, x = LOCAL_ID % 16;
  int row = GROUP_ID / 64 * 16 + y, column = GROUP_ID % 64 * 16 + x;
  float sum = 0;
  for (int tile = 0; tile < n / 4; tile++) {
    a[y][x] = in[row * 256 + tile * 16 + x];
    b[y][x] = in[THREADS + (tile * 16 + y) * 1024 + column];
    __syncthreads();
    for (int k = 0; k < 16; k++)
      sum = fma(a[y][k], b[k][x], sum);
    __syncthreads();
  }
  out[row * 1024 + column] = sum;
}

KERNEL(nearest_point, float, float) {
  float x = in[ID], y = in[ID + THREADS], nearest = 1000;
  for (int k = 0; k < 4 * n; k++) {
    float dx = x - in[2 * k], dy = y - in[2 * k + 1];
    nearest = minnum(nearest, fma(dx, dx, dy * dy));
  }
  out[ID] = nearest;
}

KERNEL(logistic_map, float, float) {
  float x = abs(in[ID]) * 0.1f;
  for (int k = 0; k < 8 * n; k++)
    x = minnum(maxnum(3.7f * x * (1.0f - x), 0.01f), 0.99f);
  out[ID] = x;
}

KERNEL(halving_steps, unsigned, int) {
  unsigned x = (in[ID] >> 18) + 1;
  int steps = 0;
  for (; x != 1 && steps < 4 * n; steps++)
    x = x & 1 ? 3 * x + 1 : x / 2;
  out[ID] = steps;
}

KERNEL(hash_rounds, unsigned, unsigned) {
  unsigned long long state = in[ID] + ID;
  for (int k = 0; k < 2 * n; k++)
    state = (state ^ state >> 29) * 0xbf58476d1ce4e5b9 + k;
  out[ID] = state >> 32;
}

KERNEL(byte_product, signed char, signed char) {
  int sum = 0;
  for (int k = 0; k < n; k++)
    sum += in[ID * 4 + k] * in[k + 2];
  out[ID] = min(max(sum >> 8, -128), 127);
}

KERNEL(block_match, unsigned char, int) {
  int best = 1 << 30;
  for (int shift = 0; shift < n / 4; shift++) {
    int distance = 0;
    for (int k = 0; k < 8; k++)
      distance += abs(in[ID + k * 1024] - in[THREADS + ID + shift + k * 1024]);
    best = min(best, distance);
  }
  out[ID] = best;
}

static int median(int a, int b, int c) { return max(min(a, b), min(max(a, b), c)); }

KERNEL(median_of_medians, short, short) {
  for (int i = ID; i < 8 * THREADS; i += THREADS) {
    int rows[3];
    for (int row = 0; row < 3; row++)
      rows[row] = median(in[i + row * 2048], in[i + row * 2048 + 1], in[i + row * 2048 + 2]);
    out[i] = median(rows[0], rows[1], rows[2]);
  }
}

KERNEL(half_layers, float, half2) {
  half2 x = {in[ID], in[ID + THREADS]};
  for (int k = 0; k < 4 * n; k++)
    x = minnum(maxnum(fma(x, (half2)(_Float16)-0.75f, (half2)(_Float16)in[k]), (half2)0), (half2)6);
  out[ID] = x;
}

KERNEL(double_range, float, double) {
  double low = 100, high = -100;
  for (int k = 0; k < n; k++) {
    double x = in[ID + k * 256] * 0.3;
    low = minnum(low, x);
    high = maxnum(high, x);
  }
  out[ID] = high - low;
}

KERNEL(histogram, float, int) {
  SHARED int bins[GROUP];
  bins[LOCAL_ID] = 0;
  __syncthreads();
  for (int k = 0; k < n / 4; k++)
    ATOMIC(add, &bins[(int)minnum(maxnum(in[ID + k * THREADS] * 16 + 128, 0.0f), 255.0f)], 1);
  __syncthreads();
  ATOMIC(add, &out[LOCAL_ID], bins[LOCAL_ID]);
}

KERNEL(count_and_bound, float, long long) {
  for (int k = 0; k < n / 16; k++) {
    float x = in[ID + k * THREADS];
    if (x > 0) {
      ATOMIC(add, &out[0], 1);
      ATOMIC(max, &out[1], (long long)(x * ID));
    }
  }
}
