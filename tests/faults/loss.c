/* SPDX-License-Identifier: MIT */
/* Which bytes a fault costs, and that none of them can be read until it is written again. */
#include "faults/fragile.h"

#include <accel/dlpack.h>
#include <string.h>

#define LOST "would read bytes that were lost"

static accel_slice part(accel_buffer *buffer, uint64_t offset, uint64_t size)
{
	return (accel_slice){ buffer, offset, size };
}

static accel_status submit_times(struct fixture *f, accel_thunk *thunk, accel_slice x,
				 accel_slice y)
{
	return accel_submit_slices(f->queue, thunk,
				   ACCEL_DESC(accel_bindings, (accel_slice[]){ x, y }, 2,
					      (int64_t[]){ (int64_t)y.size / 8 }, 1),
				   NULL);
}

static accel_thunk *any_times(struct fixture *f)
{
	accel_shape shape = { ACCEL_S64, 1, { ACCEL_DIM(0) } };
	accel_thunk **thunk = &f->thunks[f->thunk_count++];

	CHECK_OK(accel_thunk_create(
		f->device, ACCEL_DESC(accel_thunk_desc, f->module, "times", &shape, 1, &shape, 1),
		thunk));
	return *thunk;
}

static void hang_queue(struct fixture *f)
{
	CHECK_OK(accel_submit(f->queue, fixture_thunk(f, "never_finish", "", NULL), NULL, 0, NULL));
}

static accel_status never_called(void *context, void *const *data, char *message)
{
	return ACCEL_INTERNAL;
}

TEST(loss, takes_exactly_the_results_of_unfinished_work)
{
	accel_buffer *listed[2];
	accel_thunk *thunk;
	accel_graph *graph;
	accel_buffer *p;
	accel_buffer *y;
	accel_buffer *x;
	struct fixture f;
	size_t count;

	fragile_open(&f, "soft");
	thunk = any_times(&f);
	x = pair_of(&f, 1, 2);
	y = fixture_values(&f, 32);
	CHECK_OK(accel_graph_create(f.device, &graph));
	CHECK_OK(accel_graph_add_parameter(graph, 16, &p));
	CHECK_OK(accel_graph_add_fill(graph, part(p, 8, 8), "g", 1));
	CHECK_OK(accel_graph_finish(graph));
	CHECK_OK(submit_times(&f, thunk, WHOLE(x), part(y, 0, 16)));
	fixture_finish(&f);

	/* Each takes the second half of 16 bytes of its own. */
	hang_queue(&f);
	CHECK_OK(submit_times(&f, thunk, WHOLE(x), part(y, 24, 8)));
	CHECK_OK(accel_submit_copy(f.queue, part(y, 40, 8), part(x, 0, 8), NULL));
	CHECK_OK(accel_submit_fill(f.queue, part(y, 56, 8), "f", 1, NULL));
	CHECK_OK(accel_submit_write(f.queue, part(y, 72, 8), "written", NULL));
	CHECK_OK(accel_submit_graph(f.queue, graph, (accel_slice[]){ part(y, 80, 16) }, 1, NULL));
	CHECK_OK(accel_submit_host_call(f.queue,
					ACCEL_DESC(accel_host_call, never_called, NULL,
						   (accel_slice[]){ WHOLE(x), part(y, 104, 8) }, 1,
						   1),
					NULL));
	kill_device(&f);

	for (uint64_t at = 0; at < 256; at += 8)
		CHECK_EQ(accel_slice_check(part(y, at, 8)),
			 at > 16 && at < 112 && at % 16 ? ACCEL_DATA_LOSS : ACCEL_OK);
	CHECK_OK(accel_slice_check(WHOLE(x)));
	CHECK_FAILS(accel_slice_check(WHOLE(y)), ACCEL_DATA_LOSS, "48 of its bytes were lost");
	CHECK_EQ(health_of(f.device).lost_bytes, 48);
	CHECK_OK(accel_device_get_lost(f.device, listed, 2, &count));
	CHECK(count == 1 && listed[0] == y);
	accel_graph_destroy(graph);
	fixture_close(&f);
}

TEST(loss, is_refused_to_every_reader_until_it_is_rewritten)
{
	accel_thunk *thunk;
	accel_buffer *x;
	accel_buffer *y;
	struct fixture f;
	char back[16];

	fragile_open(&f, "soft");
	thunk = fixture_thunk(&f, "times", PAIR, NULL);
	x = pair_of(&f, CRASH, 5);
	y = pair_of(&f, 0, 0);
	CHECK_OK(accel_submit(f.queue, thunk, BUFFERS(x, y), NULL));
	CHECK_EQ(accel_wait(accel_queue_fence(f.queue), PATIENCE), ACCEL_DEVICE_LOST);
	/* Work that is sure to be aborted rewrites nothing. */
	CHECK_OK(accel_submit_fill(f.queue, WHOLE(y), "x", 1, NULL));
	accel_queue_clear(f.queue);

	CHECK_FAILS(accel_submit(f.queue, thunk, BUFFERS(y, x), NULL), ACCEL_DATA_LOSS, LOST);
	CHECK_FAILS(accel_submit(f.queue, thunk, BUFFERS(y, y), NULL), ACCEL_DATA_LOSS, LOST);
	CHECK_FAILS(accel_submit_copy(f.queue, WHOLE(x), WHOLE(y), NULL), ACCEL_DATA_LOSS, LOST);
	CHECK_FAILS(accel_submit_read(f.queue, back, WHOLE(y), NULL), ACCEL_DATA_LOSS, LOST);
	CHECK_FAILS(accel_submit_host_call(
			    f.queue, ACCEL_DESC(accel_host_call, never_called, NULL, &WHOLE(y), 1),
			    NULL),
		    ACCEL_DATA_LOSS, LOST);

	CHECK_OK(accel_submit_write(f.queue, part(y, 8, 8), &(int64_t){ 7 }, NULL));
	CHECK_FAILS(accel_submit(f.queue, thunk, BUFFERS(y, x), NULL), ACCEL_DATA_LOSS, LOST);
	VALUES(y)[0] = 6;
	CHECK_OK(accel_slice_accept(part(y, 0, 8)));
	CHECK_OK(fixture_run(&f, thunk, BUFFERS(y, x)));
	CHECK(VALUES(x)[0] == 12 && VALUES(x)[1] == 14);
	CHECK_EQ(health_of(f.device).lost_buffers, 0);
	fixture_close(&f);
}

/* Fills half of `own` and copies `size` bytes of it out. */
static accel_graph *half_graph(struct fixture *f, accel_buffer *own, accel_buffer *y, uint64_t size)
{
	accel_graph *graph;

	CHECK_OK(accel_graph_create(f->device, &graph));
	CHECK_OK(accel_graph_add_fill(graph, part(own, 0, 8), "h", 1));
	CHECK_OK(accel_graph_add_copy(graph, part(y, 0, size), part(own, 0, size)));
	CHECK_OK(accel_graph_finish(graph));
	return graph;
}

TEST(loss, takes_the_memory_of_the_device_and_spares_what_is_read_only)
{
	accel_graph *graphs[2];
	accel_buffer *weights;
	accel_buffer *scratch;
	accel_buffer *own;
	accel_buffer *y;
	struct fixture f;

	fragile_open(&f, "soft:memory=discrete");
	weights = fixture_create(&f, 16, ACCEL_SCOPE_DEVICE, ACCEL_BUFFER_READ_ONLY);
	own = fixture_create(&f, 16, ACCEL_SCOPE_DEVICE, 0);
	scratch = fixture_create(&f, 16, ACCEL_SCOPE_SCRATCH, 0);
	y = pair_of(&f, 0, 0);
	graphs[0] = half_graph(&f, own, y, 16);
	graphs[1] = half_graph(&f, own, y, 8);
	CHECK_OK(accel_submit_write(f.queue, WHOLE(weights), "fifteen letters", NULL));
	CHECK_OK(accel_submit_copy(f.queue, WHOLE(own), WHOLE(weights), NULL));
	CHECK(fixture_holds(&f, WHOLE(own), "fifteen letters"));
	kill_device(&f);

	CHECK_EQ(health_of(f.device).lost_buffers, 2);
	CHECK_EQ(accel_slice_check(WHOLE(scratch)), ACCEL_DATA_LOSS);
	CHECK_FAILS(accel_submit_graph(f.queue, graphs[0], NULL, 0, NULL), ACCEL_DATA_LOSS, LOST);
	CHECK_EQ(health_of(f.device).lost_bytes, 32);
	CHECK_OK(accel_submit_graph(f.queue, graphs[1], NULL, 0, NULL));
	CHECK(fixture_holds(&f, part(y, 0, 8), "hhhhhhhh"));
	CHECK_OK(accel_submit_copy(f.queue, WHOLE(own), WHOLE(weights), NULL));
	CHECK(fixture_holds(&f, WHOLE(own), "fifteen letters"));

	/* The next tenant of its memory starts clean. */
	CHECK_OK(accel_buffer_destroy(scratch));
	CHECK_OK(accel_buffer_create(
		f.device, ACCEL_DESC(accel_buffer_desc, 16, .scope = ACCEL_SCOPE_SCRATCH),
		&f.buffers[2]));
	CHECK_EQ(health_of(f.device).lost_buffers, 0);
	accel_graph_destroy(graphs[0]);
	accel_graph_destroy(graphs[1]);
	fixture_close(&f);
}

TEST(loss, can_be_made_to_take_all_that_is_writable)
{
	accel_buffer *weights;
	accel_buffer *kept;
	struct fixture f;

	fragile_open(&f, "soft:writable=lose");
	weights = fixture_create(&f, 16, ACCEL_SCOPE_SHARED, ACCEL_BUFFER_READ_ONLY);
	kept = pair_of(&f, 1, 2);
	kill_device(&f);
	CHECK_OK(accel_slice_check(WHOLE(weights)));
	CHECK_EQ(accel_slice_check(WHOLE(kept)), ACCEL_DATA_LOSS);
	CHECK_FAILS(accel_slice_accept(part(kept, 8, 9)), ACCEL_OUT_OF_RANGE, "overrun");
	CHECK_FAILS(accel_slice_check(part(NULL, 0, 0)), ACCEL_INVALID_ARGUMENT, "NULL");
	fixture_close(&f);
}

TEST(loss, is_not_copied_to_another_device)
{
	accel_buffer *theirs;
	accel_buffer *ours;
	accel_event *event;
	accel_fence fence;
	struct fixture other;
	struct fixture f;

	fragile_open(&f, "soft");
	fragile_open(&other, "soft:memory=discrete");
	ours = pair_of(&f, 1, 2);
	theirs = fixture_create(&other, 16, ACCEL_SCOPE_DEVICE, 0);
	CHECK_OK(accel_event_create(f.device, &event));
	CHECK_OK(accel_submit_wait(f.queue, accel_event_fence(event), NULL));
	CHECK_OK(accel_submit_copy(f.queue, WHOLE(ours), WHOLE(theirs), &fence));
	kill_device(&other);
	CHECK_OK(accel_event_signal(event, ACCEL_OK, NULL));
	CHECK_FAILS(accel_wait(fence, PATIENCE), ACCEL_DATA_LOSS, "the source of a copy was lost");

	accel_queue_clear(f.queue);
	CHECK_OK(accel_submit_copy(f.queue, WHOLE(theirs), WHOLE(ours), NULL));
	fixture_finish(&f);
	CHECK(fixture_holds(&other, WHOLE(theirs), (int64_t[]){ 1, 2 }));
	accel_event_destroy(event);
	fixture_close(&other);
	fixture_close(&f);
}

/* Work that is submitted to the queue waits until the event that this gives has ended. */
static accel_event *hold_queue(struct fixture *f)
{
	accel_event *event;

	CHECK_OK(accel_event_create(f->device, &event));
	CHECK_OK(accel_submit_wait(f->queue, accel_event_fence(event), NULL));
	return event;
}

TEST(loss, outlasts_a_rewrite_that_is_aborted_or_fails)
{
	accel_buffer *own;
	accel_event *event;
	accel_fence fence;
	struct fixture f;
	char back[16];

	fragile_open(&f, "soft:memory=discrete");
	own = fixture_create(&f, 16, ACCEL_SCOPE_DEVICE, 0);
	kill_device(&f);
	event = hold_queue(&f);
	CHECK_OK(accel_submit_write(f.queue, WHOLE(own), "fifteen letters", &fence));
	accel_event_destroy(event);
	CHECK_EQ(accel_wait(fence, PATIENCE), ACCEL_ABORTED);
	CHECK_EQ(health_of(f.device).lost_bytes, 16);

	accel_queue_clear(f.queue);
	CHECK_OK(accel_device_inject(f.device, ACCEL_INJECT_FAIL, 1, 0));
	CHECK_OK(accel_submit_fill(f.queue, WHOLE(own), "f", 1, &fence));
	CHECK_EQ(accel_wait(fence, PATIENCE), ACCEL_INTERNAL);
	accel_queue_clear(f.queue);
	CHECK_FAILS(accel_submit_read(f.queue, back, WHOLE(own), NULL), ACCEL_DATA_LOSS, LOST);
	fixture_close(&f);
}

TEST(loss, is_refused_to_work_that_could_overtake_the_rewrite)
{
	accel_fence fences[2];
	accel_queue *others[2];
	accel_buffer *own;
	accel_event *event;
	accel_fence early;
	struct fixture f;
	char back[16];

	fragile_open(&f, "soft:memory=discrete");
	own = fixture_create(&f, 16, ACCEL_SCOPE_DEVICE, 0);
	for (int i = 0; i < 2; i++)
		CHECK_OK(accel_queue_create(f.device, NULL, &others[i]));
	kill_device(&f);
	event = hold_queue(&f);
	early = accel_queue_fence(f.queue);
	CHECK_OK(accel_submit_write(f.queue, WHOLE(own), "fifteen letters", &fences[0]));
	CHECK_EQ(accel_slice_check(WHOLE(own)), ACCEL_DATA_LOSS);
	CHECK_OK(accel_submit_wait(others[0], early, NULL));
	CHECK_FAILS(accel_submit_read(others[0], back, WHOLE(own), NULL), ACCEL_DATA_LOSS, LOST);

	CHECK_OK(accel_submit_wait(others[0], fences[0], &fences[1]));
	CHECK_OK(accel_submit_wait(others[1], fences[1], NULL));
	CHECK_OK(accel_submit_read(others[1], back, WHOLE(own), &fences[1]));
	accel_queue_clear(f.queue);
	CHECK_FAILS(accel_submit_read(f.queue, back, WHOLE(own), NULL), ACCEL_DATA_LOSS, LOST);
	CHECK_OK(accel_event_signal(event, ACCEL_OK, NULL));
	CHECK_OK(accel_wait(fences[1], PATIENCE));
	CHECK(!strcmp(back, "fifteen letters"));
	CHECK_OK(accel_slice_check(WHOLE(own)));
	accel_event_destroy(event);
	for (int i = 0; i < 2; i++)
		accel_queue_destroy(others[i]);
	fixture_close(&f);
}

TEST(loss, is_mended_by_a_queue_that_has_since_been_destroyed)
{
	accel_buffer *own;
	accel_queue *brief;
	struct fixture f;

	fragile_open(&f, "soft:memory=discrete");
	own = fixture_create(&f, 16, ACCEL_SCOPE_DEVICE, 0);
	CHECK_OK(accel_queue_create(f.device, NULL, &brief));
	kill_device(&f);
	CHECK_OK(accel_submit_write(brief, WHOLE(own), "fifteen letters", NULL));
	CHECK_OK(accel_wait(accel_queue_fence(brief), PATIENCE));
	accel_queue_destroy(brief);
	/* The device answers in order, so the queue is gone after this. */
	any_times(&f);
	CHECK(fixture_holds(&f, WHOLE(own), "fifteen letters"));
	fixture_close(&f);
}

TEST(loss, is_not_exported_as_a_tensor)
{
	accel_shape shape = { ACCEL_S64, 1, { 2 } };
	DLManagedTensor *tensor;
	accel_buffer *x;
	struct fixture f;

	fragile_open(&f, "soft:writable=lose");
	x = pair_of(&f, 1, 2);
	kill_device(&f);
	CHECK_FAILS(accel_dlpack_export(WHOLE(x), &shape, &tensor), ACCEL_DATA_LOSS,
		    "16 of its bytes were lost");
	fixture_close(&f);
}

TEST(loss, takes_the_other_devices_part_of_a_copy_that_it_interrupts)
{
	accel_buffer *theirs;
	accel_buffer *ours;
	accel_fence fence;
	struct fixture other;
	struct fixture f;
	char back[16];

	fragile_open(&f, "soft:memory=discrete");
	fragile_open(&other, "soft");
	ours = fixture_create(&f, 16, ACCEL_SCOPE_DEVICE, 0);
	theirs = pair_of(&other, 1, 2);
	CHECK_OK(accel_submit_read(other.queue, back, WHOLE(theirs), NULL));
	fixture_finish(&other);
	CHECK_OK(accel_submit_copy(f.queue, WHOLE(theirs), WHOLE(ours), NULL));
	fixture_finish(&f);

	CHECK_OK(accel_device_inject(f.device, ACCEL_INJECT_CRASH, 1, 0));
	CHECK_OK(accel_submit_copy(f.queue, WHOLE(theirs), WHOLE(ours), &fence));
	CHECK_EQ(accel_wait(fence, PATIENCE), ACCEL_DEVICE_LOST);
	CHECK_FAILS(accel_submit_read(other.queue, back, WHOLE(theirs), NULL), ACCEL_DATA_LOSS,
		    LOST);

	/* A copy that fails mends nothing, and one that succeeds does. */
	accel_queue_clear(f.queue);
	CHECK_OK(accel_submit_fill(f.queue, WHOLE(ours), "f", 1, NULL));
	fixture_finish(&f);
	CHECK_OK(accel_device_inject(f.device, ACCEL_INJECT_FAIL, 1, 0));
	CHECK_OK(accel_submit_copy(f.queue, WHOLE(theirs), WHOLE(ours), &fence));
	CHECK_EQ(accel_wait(fence, PATIENCE), ACCEL_INTERNAL);
	CHECK_EQ(accel_slice_check(WHOLE(theirs)), ACCEL_DATA_LOSS);
	accel_queue_clear(f.queue);
	CHECK_OK(accel_submit_copy(f.queue, WHOLE(theirs), WHOLE(ours), NULL));
	fixture_finish(&f);
	CHECK(fixture_holds(&other, WHOLE(theirs), "ffffffffffffffff"));
	fixture_close(&other);
	fixture_close(&f);
}

TEST(loss, of_the_device_copy_or_of_the_mirror_is_not_mended_by_writing_the_other)
{
	accel_buffer *mirrored;
	struct fixture other;
	struct fixture f;

	fragile_open(&f, "soft");
	fragile_open(&other, "soft:memory=discrete,writable=lose");
	mirrored = fixture_create(&other, 16, ACCEL_SCOPE_DEVICE, ACCEL_BUFFER_MIRRORED);
	kill_device(&other);
	CHECK_OK(accel_submit_copy(f.queue, WHOLE(mirrored), WHOLE(pair_of(&f, 1, 2)), NULL));
	CHECK_OK(accel_submit_copy(f.queue, WHOLE(pair_of(&f, 0, 0)), WHOLE(mirrored), NULL));
	fixture_finish(&f);
	CHECK_FAILS(accel_submit_sync(other.queue, WHOLE(mirrored), ACCEL_TO_DEVICE, NULL),
		    ACCEL_DATA_LOSS, LOST);
	CHECK_OK(accel_submit_sync(other.queue, WHOLE(mirrored), ACCEL_TO_HOST, NULL));
	fixture_finish(&other);
	CHECK_OK(accel_slice_check(WHOLE(mirrored)));
	CHECK_EQ(VALUES(mirrored)[1], 2);
	fixture_close(&other);
	fixture_close(&f);
}
