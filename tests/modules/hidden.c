/* SPDX-License-Identifier: MIT */
/* A library that exports nothing. */
int hidden(void);

int hidden(void)
{
	return 1;
}
