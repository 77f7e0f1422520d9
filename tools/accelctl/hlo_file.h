/* SPDX-License-Identifier: MIT */
/* A file of HLO text. */
#ifndef ACCELCTL_HLO_FILE_H
#define ACCELCTL_HLO_FILE_H

#include <accel/hlo.h>

/* name may be a pipe, or - for standard input. */
int hlo_file_read(const char *name, accel_hlo **hlo);

/* Prints the library's message about this file's program, as FILE:LINE:COLUMN if it has a place. */
void hlo_file_report(const char *name);

#define hlo_file_error(name) (hlo_file_report(name), EXIT_FAILURE)

#endif
