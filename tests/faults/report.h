/* SPDX-License-Identifier: MIT */
#ifndef FAULTS_REPORT_H
#define FAULTS_REPORT_H

#include "faults/system.h"

/* The device's report, checked to be lines of printable UTF-8. It lasts until the next call. */
const char *report_of(accel_device *device);

#endif
