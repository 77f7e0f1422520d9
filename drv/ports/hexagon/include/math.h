/* SPDX-License-Identifier: MIT */
/* As much of <math.h> as the firmware has. */
#ifndef HEXAGON_MATH_H
#define HEXAGON_MATH_H

#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")

#define isnan(x) __builtin_isnan(x)
#define isinf(x) __builtin_isinf(x)
#define isfinite(x) __builtin_isfinite(x)
#define fabs(x) __builtin_fabs(x)
#define fabsf(x) __builtin_fabsf(x)

double sqrt(double x);
float sqrtf(float x);

#endif
