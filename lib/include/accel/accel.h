/* SPDX-License-Identifier: MIT */
/* The whole host API. Kernels include <accel/kernel.h> instead. */
#ifndef ACCEL_H
#define ACCEL_H

#include <accel/attrs.h>
#include <accel/base.h>
#include <accel/buffer.h>
#include <accel/debug.h>
#include <accel/device.h>
#include <accel/env.h>
#include <accel/event.h>
#include <accel/fence.h>
#include <accel/graph.h>
#include <accel/health.h>
#include <accel/hlo.h>
#include <accel/layout.h>
#include <accel/log.h>
#include <accel/module.h>
#include <accel/numa.h>
#include <accel/profiler.h>
#include <accel/program.h>
#include <accel/queue.h>
#include <accel/shape.h>
#include <accel/stats.h>
#include <accel/thunk.h>
#include <accel/trace_file.h>
#include <accel/transfer.h>

#endif
