/* SPDX-License-Identifier: MIT */
/* What the tests of HLO share. Each result lasts until the next call of its function. */
#ifndef UNIT_HLO_TEXT_H
#define UNIT_HLO_TEXT_H

#include "harness/test.h"
#include "program/hlo.h"

__attribute__((format(printf, 1, 2))) accel_hlo *parsed(const char *format, ...);

/* Checks too that the text reads back as itself. */
const char *printed(const accel_hlo *hlo);

size_t occurrences(const char *text, const char *part);

#endif
