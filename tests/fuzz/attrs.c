/* SPDX-License-Identifier: MIT */
/* Attribute text. The device must accept whatever the host has accepted. */
#include "thunk/attrs.h"
#include "firmware/firmware.h"
#include "fuzz.h"

/* A splat can make a few bytes into many, which would only slow the search. */
#define MAX_BLOB (1u << 20)

static void send_to_device(const accel_attrs *attrs, size_t size)
{
	char message[ACCEL_MESSAGE_SIZE];
	void *blob = malloc(size);
	accel_attr *decoded;

	REQUIRE(blob && !attrs_encode(attrs, blob));
	REQUIRE(!fw_attrs_decode(blob, (uint32_t)size, &decoded, message));
	port_free(decoded);
	free(blob);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	accel_attrs *attrs;

	if (refused(accel_attrs_parse((const char *)data, size, &attrs))) {
		REQUIRE(!attrs);
		return 0;
	}
	if (attrs_encoded_size(attrs) <= MAX_BLOB)
		send_to_device(attrs, attrs_encoded_size(attrs));
	accel_attrs_destroy(attrs);
	return 0;
}
