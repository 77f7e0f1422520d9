/* SPDX-License-Identifier: MIT */
/* A module from a future that this device cannot serve. */
#include <accel/kernel.h>

__attribute__((visibility("default"))) const accel_module_info accel_module_table = { .abi = 99 };
