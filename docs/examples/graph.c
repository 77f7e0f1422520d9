/* SPDX-License-Identifier: MIT */
/* Records y = (x + x) - x * x once, and launches it on each row of a matrix. */
#include <accel/accel.h>
#include <err.h>
#include <stdio.h>

#define ROWS 2
#define COLUMNS 3
#define ROW sizeof(float[COLUMNS])

static void check(accel_status status)
{
	if (status)
		errx(1, "%s", accel_error_message());
}

static void add_call(accel_device *device, accel_graph *graph, const char *target, accel_slice a,
		     accel_slice b, accel_slice result)
{
	const accel_shape args[] = { { ACCEL_F32, 1, { COLUMNS } }, { ACCEL_F32, 1, { COLUMNS } } };
	const accel_slice slices[] = { a, b, result };
	accel_thunk *thunk;

	check(accel_thunk_create(device,
				 ACCEL_DESC(accel_thunk_desc, .target = target, .args = args,
					    .arg_count = 2, .result_count = 1),
				 &thunk));
	check(accel_graph_add_call(graph, thunk,
				   ACCEL_DESC(accel_bindings, .slices = slices, .slice_count = 3)));
	accel_thunk_destroy(thunk); /* the graph keeps it */
}

static accel_graph *record(accel_device *device)
{
	accel_slice x = { .size = ROW };
	accel_slice y = { .size = ROW };
	accel_slice square = { .size = ROW };
	accel_graph *graph;

	/* Each launch supplies x and y. The temporary is the same in all. */
	check(accel_graph_create(device, &graph));
	check(accel_graph_add_parameter(graph, ROW, &x.buffer));
	check(accel_graph_add_parameter(graph, ROW, &y.buffer));
	check(accel_buffer_create(device, ACCEL_DESC(accel_buffer_desc, .size = ROW),
				  &square.buffer));

	/* The first two share only what they read, so they may run side by side. */
	add_call(device, graph, "add", x, x, y);
	add_call(device, graph, "multiply", x, x, square);
	add_call(device, graph, "subtract", y, square, y);
	check(accel_graph_finish(graph));
	accel_buffer_destroy(square.buffer);
	return graph;
}

int main(void)
{
	const accel_buffer_desc *matrix = ACCEL_DESC(accel_buffer_desc, .size = ROWS * ROW);
	accel_graph_info info = { sizeof(info) };
	accel_device *device;
	accel_queue *queue;
	accel_buffer *x;
	accel_buffer *y;

	check(accel_device_open(NULL, NULL, &device));
	check(accel_queue_create(device, NULL, &queue));
	check(accel_buffer_create(device, matrix, &x));
	check(accel_buffer_create(device, matrix, &y));

	accel_graph *graph = record(device);
	float *input = accel_buffer_data(x);
	const float *output = accel_buffer_data(y);

	for (int i = 0; i < ROWS * COLUMNS; i++)
		input[i] = (float)i;
	for (size_t row = 0; row < ROWS; row++) {
		const accel_slice parameters[] = { { x, row * ROW, ROW }, { y, row * ROW, ROW } };

		check(accel_submit_graph(queue, graph, parameters, 2, NULL));
	}
	check(accel_queue_drain(queue, 10 * ACCEL_SECOND));

	check(accel_graph_get_info(graph, &info));
	printf("%zu nodes, %zu deep:", info.node_count, info.depth);
	for (int i = 0; i < ROWS * COLUMNS; i++)
		printf(" %g", output[i]);
	printf("\n"); /* 3 nodes, 2 deep: 0 1 0 -3 -8 -15 */

	accel_graph_destroy(graph);
	accel_buffer_destroy(y);
	accel_buffer_destroy(x);
	accel_queue_destroy(queue);
	accel_device_close(device);
	return 0;
}
