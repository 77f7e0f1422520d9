/* SPDX-License-Identifier: MIT */
/* accel-soft. */
#include "ports/linux/linux.h"

int main(int argc, char **argv)
{
	return process_main("soft", argc == 2 ? argv[1] : NULL);
}
