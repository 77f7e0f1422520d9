/* SPDX-License-Identifier: MIT */
#include "transport/transport.h"

const struct transport_ops *const transports[] = {
	&process_transport,
	&drm_transport,
	NULL,
};
