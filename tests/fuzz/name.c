/* SPDX-License-Identifier: MIT */
/* A device's name, with its options. */
#include "core/name.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = text_of(data, size);
	struct device_name name;

	if (*text && !refused(name_parse(text, &(accel_device_desc){ 0 }, &name))) {
		REQUIRE(!strcmp(name.text, text));
		REQUIRE(!strncmp(text, name.ops->name, strlen(name.ops->name)));
		REQUIRE(name.options.memory_limit <= INT64_MAX);
	}
	free(text);
	return 0;
}
