/* SPDX-License-Identifier: MIT */
/*
 * What a target's signature, such as "f32, s8|s32 -> any", tells. The device is what enforces it.
 */
#ifndef ACCELCTL_SIGNATURE_H
#define ACCELCTL_SIGNATURE_H

#include <accel/module.h>

/* NULL if the module has no such target, or that declares none. */
const char *signature_of(const accel_module *module, const char *target);

size_t signature_arg_count(const char *signature);
size_t signature_result_count(const char *signature);
bool signature_accepts(const char *signature, size_t arg, accel_dtype dtype);

#endif
