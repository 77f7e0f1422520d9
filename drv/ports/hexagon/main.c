/* SPDX-License-Identifier: MIT */
/* The control channel, and the hello. */
#include "ports/hexagon/window.h"

#include "firmware/text.h"
#include "kernels/simd.h"

#define MAX_THREADS 64u

static struct port the_port;

accel_status need_handles(const struct port *port, int count, char *message)
{
	if (port->handles[count - 1] < 0)
		return fw_fail(message, ACCEL_RESOURCE_EXHAUSTED,
			       "an fd did not reach the device, which may have too many open");
	return ACCEL_OK;
}

int take_handle(struct port *port, int index)
{
	int handle = port->handles[index];

	port->handles[index] = -1;
	return handle;
}

struct accel_device_page *port_page(struct port *port)
{
	return port->page;
}

accel_status port_start(struct port *port, const struct accel_request *hello,
			struct accel_reply *reply)
{
	accel_status status = need_handles(port, 2, reply->message);

	if (status)
		return status;
	port->service_line = take_handle(port, 1);
	port->page = sys_map(NULL, sizeof(*port->page), port->handles[0], 0, true);
	if (!port->page)
		return fw_no_memory(reply->message);
	crash_record_attach(&port->page->crash);
	fw_use_window(port->fw, &port_window);

	port->threads = smaller(hello->hello.threads ?: 1, MAX_THREADS);
	port->spin_ns = hello->hello.spin_ns;
	/* Each poller has a host thread to serve. */
	port->seats = port->spin_ns ? (hello->hello.cpus + 1) / 2 : 0;

	reply->hello.threads = port->threads;
	reply->hello.capabilities =
		ACCEL_CAP_SHARED_MEMORY | ACCEL_CAP_LINKED_MODULES | ACCEL_CAP_ADDRESS_WINDOW;
	reply->hello.scratch_size = VTCM_SIZE;
	text_append(reply->hello.description, sizeof(reply->hello.description),
		    "an emulated Hexagon v67 with HVX, and an address window of %zu MiB",
		    WINDOW_SIZE >> 20);
	return ACCEL_OK;
}

static void serve(struct port_task *task)
{
	struct port *port = &the_port;
	struct accel_request request;
	struct accel_reply reply;

	while (sys_receive(&request, port->handles)) {
		fw_control(port->fw, &request, &reply);
		view_close(&port->request_data);
		for (int i = 0; i < ACCEL_MAX_HANDLES; i++)
			sys_close(port->handles[i]);
		if (!sys_reply(&reply))
			break;
	}
	sys_exit(0);
}

void firmware_start(void)
{
	static const char excuse[] = "accel: hexagon: no memory or no thread to start with\n";
	static struct port_task control = { serve };

	simd_hvx_init();
	/* The window comes first, while the addresses are still in one piece. */
	if (window_create())
		the_port.fw = fw_create(&the_port);
	if (the_port.fw && port_spawn(&the_port, &control))
		return;
	sys_print(excuse, sizeof(excuse) - 1);
	sys_exit(1);
}
