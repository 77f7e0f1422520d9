/* SPDX-License-Identifier: MIT */
/* Each struct that can grow, at every older size and a newer one, right before a guard page. */
#include "faults/system.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define ROOM (64 << 10)
#define GROWTH 16

static struct fixture f;
static accel_graph *graph;
static accel_program *program;
static accel_profiler *profiler;
static accel_hlo *hlo;
static char *guard;

/* The struct as a caller holds it whose header gives it `size` bytes. value may be NULL. */
static void *place(const void *value, size_t ours, size_t size, int filler)
{
	char *theirs = memset(guard - size, filler, size);

	if (value)
		memcpy(theirs, value, size < ours ? size : ours);
	return memcpy(theirs, &size, sizeof(size));
}

static void check_written(const void *theirs, size_t ours, size_t size)
{
	CHECK_EQ(*(const size_t *)theirs, size);
	for (size_t i = ours; i < size; i++)
		CHECK_EQ(((const char *)theirs)[i], 0);
}

/* `call` fills in `it`. */
#define CHECK_WRITES(type, call)                                          \
	for (size_t size = 8; size <= sizeof(type) + GROWTH; size += 8) { \
		void *it = place(NULL, sizeof(type), size, 0xff);         \
                                                                          \
		CHECK_OK(call);                                           \
		check_written(it, sizeof(type), size);                    \
	}

/* `call` reads `it`. An older one may lack what the call needs, but must not be read past. */
#define CHECK_READS(type, value, call)                                                          \
	for (size_t size = 8; size <= sizeof(type) + GROWTH; size += 8) {                       \
		void *it = place(value, sizeof(type), size, 0);                                 \
		accel_status status = call;                                                     \
                                                                                                \
		CHECK_OK(size < sizeof(type) && status == ACCEL_INVALID_ARGUMENT ? 0 : status); \
		if (size <= sizeof(type))                                                       \
			continue;                                                               \
		guard[-1] = 1;                                                                  \
		CHECK_FAILS(call, ACCEL_UNIMPLEMENTED, #type);                                  \
	}

static void begin(void)
{
	static const char text[] = "ENTRY e { x = f32[2] parameter(0) y = f32[2] add(x, x) }";
	char *pages = mmap(NULL, 2 * (size_t)ROOM, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(pages != MAP_FAILED && !mprotect(pages, ROOM, PROT_READ | PROT_WRITE));
	guard = pages + ROOM;
	fixture_open(&f, MODULE_PATH("probe"));
	fixture_values(&f, 1);
	fixture_thunk(&f, "sum", "", NULL);
	CHECK_OK(accel_graph_create(f.device, &graph));
	CHECK_OK(accel_hlo_parse(text, strlen(text), &hlo));
	CHECK_OK(accel_program_load(f.device, ACCEL_DESC(accel_program_desc, hlo), &program));
	CHECK_OK(accel_profiler_start(NULL, &profiler));
	CHECK_OK(fixture_run(&f, f.thunks[0], NULL, 0));
	CHECK_OK(accel_profiler_stop(profiler));
}

TEST_IN_CHILD(structs, those_that_are_filled_in_end_at_their_size)
{
	accel_stats *stats;

	begin();
	CHECK_OK(accel_stats_take(ACCEL_STATS_SELF, &stats));
	CHECK_WRITES(accel_device_stats, accel_stats_get_device(stats, 0, it));
	CHECK_WRITES(accel_queue_stats, accel_stats_get_queue(stats, 0, it));
	CHECK_WRITES(accel_device_entry, accel_device_list(0, it));
	CHECK_WRITES(accel_device_info, accel_device_get_info(f.device, it));
	CHECK_WRITES(accel_memory_info, accel_device_get_memory(f.device, it));
	CHECK_WRITES(accel_health, accel_device_get_health(f.device, it));
	CHECK_WRITES(accel_placement, accel_device_get_placement(f.device, it));
	CHECK_WRITES(accel_numa_node, accel_numa_list(0, it));
	CHECK_WRITES(accel_residency, accel_numa_locate_staging(f.device, it));
	CHECK_WRITES(accel_queue_info, accel_queue_get_info(f.queue, it));
	CHECK_WRITES(accel_buffer_info, accel_buffer_get_info(f.buffers[0], it));
	CHECK_WRITES(accel_target_info, accel_module_get_target(f.module, 0, it));
	CHECK_WRITES(accel_thunk_info, accel_thunk_get_info(f.thunks[0], it));
	CHECK_WRITES(accel_graph_info, accel_graph_get_info(graph, it));
	CHECK_WRITES(accel_program_info, accel_program_get_info(program, it));
	CHECK_WRITES(accel_program_operand, accel_program_get_operand(program, 0, it));
	CHECK_WRITES(accel_profiler_info, accel_profiler_get_info(profiler, it));
	CHECK_WRITES(accel_trace_event, accel_profiler_get_event(profiler, 0, it));
}

static accel_status do_nothing(void *context, void *const *data, char *message)
{
	return ACCEL_OK;
}

static accel_status open_and_close(const accel_device_desc *options)
{
	accel_device *device;
	accel_status status = accel_device_open(NULL, options, &device);

	accel_device_close(device);
	return status;
}

static accel_status start_and_destroy(const accel_profiler_desc *desc)
{
	accel_profiler *another;
	accel_status status = accel_profiler_start(desc, &another);

	accel_profiler_destroy(another);
	return status;
}

/* The child's end releases what these make. */
TEST_IN_CHILD(structs, those_that_are_read_end_at_their_size_and_hold_nothing_unknown)
{
	accel_load_desc load = { .fd = open(MODULE_PATH("probe"), O_RDONLY | O_CLOEXEC) };
	accel_buffer *buffer;
	accel_thunk *thunk;
	accel_queue *queue;

	begin();
	CHECK_READS(accel_device_desc, NULL, open_and_close(it));
	CHECK_READS(accel_profiler_desc, NULL, start_and_destroy(it));
	CHECK_READS(accel_queue_desc, NULL, accel_queue_create(f.device, it, &queue));
	CHECK_READS(accel_buffer_desc, NULL, accel_buffer_create(f.device, it, &buffer));
	CHECK_READS(accel_thunk_desc, ACCEL_DESC(accel_thunk_desc, .target = "noop"),
		    accel_thunk_create(f.device, it, &thunk));
	CHECK_READS(accel_program_desc, ACCEL_DESC(accel_program_desc, hlo),
		    accel_program_load(f.device, it, &program));
	CHECK_READS(accel_bindings, NULL, accel_submit_slices(f.queue, f.thunks[0], it, NULL));
	CHECK_READS(accel_host_call, ACCEL_DESC(accel_host_call, do_nothing),
		    accel_submit_host_call(f.queue, it, NULL));
	/* At the oldest size its fd is 0. */
	CHECK_EQ(dup2(load.fd, STDIN_FILENO), STDIN_FILENO);
	CHECK_READS(accel_load_desc, &load,
		    accel_submit_load(f.queue, WHOLE(f.buffers[0]), it, NULL));
	fixture_finish(&f);
}
