/* SPDX-License-Identifier: MIT */
/* accel-opencl. It also lists the devices, so that no vendor's driver is loaded into the host. */
#include "ports/opencl/card.h"

#include <accel/process.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static void list_cards(void)
{
	cl_device_id ids[MAX_CARDS];
	size_t count;

	/* Some drivers greet on standard output, which may be the host's data. */
	dup2(STDERR_FILENO, STDOUT_FILENO);
	count = cards_find(ids);
	for (size_t i = 0; i < count; i++) {
		char text[128];

		card_describe(ids[i], text, sizeof(text));
		send(ACCEL_CONTROL_FD, text, strlen(text), MSG_NOSIGNAL);
	}
}

int main(int argc, char **argv)
{
	card_number = argc == 3 ? argv[2] : "0";
	if (strcmp(card_number, ACCEL_LIST_DEVICES) != 0)
		return process_main("opencl", argc == 2 || argc == 3 ? argv[1] : NULL);
	list_cards();
	_exit(0);
}
