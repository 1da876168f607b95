; compile: hexagonv75
; error: C or C++ source
#include <math.h>
float least(float a, float b) { return fminf(a, b); }
