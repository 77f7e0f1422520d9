/* SPDX-License-Identifier: MIT */
/* A plain library: what other.c needs, and a module without a table. */
__attribute__((visibility("default"))) int step_size(void);

int step_size(void)
{
	return 100;
}
