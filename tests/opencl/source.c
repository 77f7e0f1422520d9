/* SPDX-License-Identifier: MIT */
#include "opencl/source.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

accel_status source_try(struct fixture *f, const void *text, size_t size)
{
	const char *path = test_path("trial.cl");
	FILE *file = fopen(path, "we");

	CHECK(file && fwrite(text, 1, size, file) == size && !fclose(file));
	accel_module_destroy(f->module);
	return accel_module_load(f->device, path, &f->module);
}

void source_open(struct fixture *f, const char *keys, const char *text)
{
	char name[128];

	snprintf(name, sizeof(name), "opencl:0%s%s", *keys ? "," : "", keys);
	fixture_open_named(f, name, NULL);
	CHECK_OK(source_try(f, text, strlen(text)));
}

void use_strict_layer(const char *mishap)
{
	CHECK(!setenv("LD_PRELOAD", BUILD_DIR "/tests/opencl-strict.so", 1));
	CHECK(!setenv("STRICT_MISHAP", mishap, 1));
}
