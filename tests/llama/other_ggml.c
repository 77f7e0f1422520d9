/* SPDX-License-Identifier: MIT */
/* Preloaded, it makes ggml seem to be of another version. */
#include <ggml.h>

__attribute__((visibility("default"))) const char *ggml_version(void)
{
	return "0.9.11";
}
