/* SPDX-License-Identifier: MIT */
#include "transport/kinds.h"

const struct transport_ops *const transports[] = {
	&soft_kind.ops, &drm_transport, &opencl_kind.ops, &hexagon_kind.ops, NULL,
};
