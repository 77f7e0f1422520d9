/* SPDX-License-Identifier: MIT */
#include "harness/fixture.h"

#include <accel/dlpack.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define BAD ACCEL_INVALID_ARGUMENT

static const accel_shape matrix = { ACCEL_BF16, 2, { 2, 3 } };

static accel_buffer *make(struct fixture *f, accel_scope scope, uint32_t flags)
{
	accel_buffer *buffer;

	CHECK_OK(accel_buffer_create(
		f->device,
		ACCEL_DESC(accel_buffer_desc, .size = 16, .scope = scope, .flags = flags),
		&buffer));
	return buffer;
}

TEST(dlpack, an_export_is_the_buffer_s_own_memory)
{
	DLManagedTensor *managed;
	struct fixture f;

	fixture_open(&f, NULL);

	accel_buffer *buffer = make(&f, ACCEL_SCOPE_HOST, 0);

	CHECK_OK(accel_dlpack_export((accel_slice){ buffer, 4, 12 }, &matrix, &managed));

	const DLTensor *t = &managed->dl_tensor;

	CHECK(t->data == (char *)accel_buffer_data(buffer) + 4 && !t->byte_offset);
	CHECK(t->device.device_type == kDLCPU && !t->device.device_id);
	CHECK(t->dtype.code == kDLBfloat && t->dtype.bits == 16 && t->dtype.lanes == 1);
	CHECK(t->ndim == 2 && t->shape[0] == 2 && t->shape[1] == 3);
	CHECK(t->strides[0] == 3 && t->strides[1] == 1);

	/* Deleting the tensor leaves the buffer, and the last of the two frees the memory. */
	managed->deleter(managed);
	CHECK_OK(accel_dlpack_export((accel_slice){ buffer, 4, 12 }, &matrix, &managed));
	CHECK_OK(accel_queue_free(f.queue, buffer));
	CHECK_EQ(memory_info(f.device).buffer_count, 1);
	managed->deleter(managed);
	EVENTUALLY(memory_info(f.device).buffer_count == 0);
	fixture_close(&f);
}

TEST(dlpack, an_export_outlives_the_buffer_and_the_device)
{
	DLManagedTensor *managed[2];
	struct fixture f;

	fixture_open(&f, NULL);

	accel_buffer *buffer = make(&f, ACCEL_SCOPE_SHARED, 0);
	char *data = accel_buffer_data(buffer);
	char *page = data - (uintptr_t)data % (uintptr_t)getpagesize();

	for (int i = 0; i < 2; i++)
		CHECK_OK(accel_dlpack_export((accel_slice){ buffer, 0, 12 }, &matrix, &managed[i]));
	CHECK_OK(accel_submit_fill(f.queue, WHOLE(buffer), "ab", 2, NULL));
	CHECK_OK(accel_wait(accel_queue_fence(f.queue), PATIENCE));
	CHECK_OK(accel_buffer_destroy(buffer));
	managed[0]->deleter(managed[0]);
	for (int i = 0; i < 10; i++)
		fixture_buffer(&f, NULL, 16);
	fixture_close(&f);
	CHECK(!memcmp(managed[1]->dl_tensor.data, "abababababab", 12));
	managed[1]->deleter(managed[1]);
	EVENTUALLY(msync(page, 1, MS_ASYNC));
}

TEST(dlpack, export_refusals)
{
	DLManagedTensor *m = &(DLManagedTensor){ 0 };
	accel_buffer *imported;
	struct fixture f;
	int fd;

	fixture_open(&f, NULL);

	accel_buffer *b = fixture_buffer(&f, NULL, 16);
	accel_buffer *mirrored = make(&f, ACCEL_SCOPE_DEVICE, ACCEL_BUFFER_MIRRORED);
	accel_buffer *weights =
		make(&f, ACCEL_SCOPE_SHARED, ACCEL_BUFFER_EXPORTABLE | ACCEL_BUFFER_READ_ONLY);

	CHECK_FAILS(accel_dlpack_export(WHOLE(b), &matrix, &m), BAD, "bf16[2,3] takes 12 bytes");
	CHECK(!m);
	CHECK_FAILS(accel_dlpack_export((accel_slice){ b, 6, 12 }, &matrix, &m), ACCEL_OUT_OF_RANGE,
		    "overrun");
	CHECK_FAILS(accel_dlpack_export((accel_slice){ b, 1, 12 }, &matrix, &m), BAD,
		    "multiple of 2");
	CHECK_FAILS(accel_dlpack_export((accel_slice){ b }, &(accel_shape){ ACCEL_TOKEN }, &m), BAD,
		    "token");
	CHECK_FAILS(accel_dlpack_export(WHOLE(b), NULL, &m), BAD, "shape is NULL");
	CHECK_FAILS(accel_dlpack_export(WHOLE(b), &matrix, NULL), BAD, "tensor is NULL");
	CHECK_FAILS(accel_dlpack_export((accel_slice){ mirrored, 0, 12 }, &matrix, &m),
		    ACCEL_FAILED_PRECONDITION, "accel_submit_read_tensor");
	CHECK_OK(accel_buffer_export(weights, &fd));
	CHECK_OK(accel_buffer_import(f.device, fd, NULL, &imported));
	CHECK_FAILS(accel_dlpack_export((accel_slice){ imported, 0, 12 }, &matrix, &m),
		    ACCEL_PERMISSION_DENIED, "read-only");
	close(fd);
	accel_buffer_destroy(imported);
	accel_buffer_destroy(weights);
	accel_buffer_destroy(mirrored);
	CHECK_FAILS(accel_dlpack_export((accel_slice){ mirrored, 0, 12 }, &matrix, &m), BAD,
		    "destroyed");
	fixture_close(&f);
}
