/* SPDX-License-Identifier: MIT */
/* XLA's custom calls of API versions 1 to 3, which get addresses and no shapes. */
#include "ports/linux/module.h"

#include <accel/wire_attrs.h>
#include <dlfcn.h>
#include <string.h>

#define EXPORT __attribute__((visibility("default")))

/*
 * jaxlib does not export the status functions, so a library may have a copy of XLA's within it.
 * That takes a status for a std::optional<std::string>, which is empty while it is all zeros.
 */
union cxx_message {
	struct {
		char *text;
		size_t length;
		char in_place[16];
		unsigned char present;
	} libstdcxx;
	struct {
		size_t string[3];
		unsigned char present;
	} libcxx;
};

typedef struct {
	union cxx_message theirs;
	bool failed;
	char message[ACCEL_MESSAGE_SIZE];
} XlaCustomCallStatus;

struct legacy {
	union {
		void *address;
		void (*v1)(void *out, const void **in);
		void (*v2)(void *out, const void **in, XlaCustomCallStatus *status);
		void (*v3)(void *out, const void **in, const char *opaque, size_t opaque_len,
			   XlaCustomCallStatus *status);
	};
	uint32_t api_version;
	bool tuple;
	const accel_attr *opaque;
	void *library;
};

EXPORT void XlaCustomCallStatusSetSuccess(XlaCustomCallStatus *status);
EXPORT void XlaCustomCallStatusSetFailure(XlaCustomCallStatus *status, const char *message,
					  size_t message_len);

void XlaCustomCallStatusSetSuccess(XlaCustomCallStatus *status)
{
	status->failed = false;
}

void XlaCustomCallStatusSetFailure(XlaCustomCallStatus *status, const char *message,
				   size_t message_len)
{
	size_t room = sizeof(status->message) - 1;
	size_t length = message ? strnlen(message, message_len < room ? message_len : room) : 0;

	memcpy(status->message, message ?: "", length);
	status->message[length] = '\0';
	status->failed = true;
}

static void take_cxx_message(const struct legacy *legacy, XlaCustomCallStatus *status)
{
	union cxx_message *theirs = &status->theirs;

	if (theirs->libstdcxx.present) {
		void (*operator_delete)(void *) = dlsym(legacy->library, "_ZdlPv");

		XlaCustomCallStatusSetFailure(status, theirs->libstdcxx.text,
					      theirs->libstdcxx.length);
		if (operator_delete && theirs->libstdcxx.text != theirs->libstdcxx.in_place)
			operator_delete(theirs->libstdcxx.text);
	} else if (theirs->libcxx.present == 1) {
		/* Its strings have several layouts, so the text is lost, but not the failure. */
		XlaCustomCallStatusSetFailure(status, NULL, 0);
	}
}

static accel_status execute(const accel_call *call)
{
	const struct legacy *legacy = call->state;
	const void *in[ACCEL_MAX_OPERANDS];
	void *leaves[ACCEL_MAX_OPERANDS];
	void *out = legacy->tuple || call->result_count != 1 ? leaves : call->results[0].data;
	XlaCustomCallStatus status;

	for (uint32_t i = 0; i < call->arg_count; i++)
		in[i] = call->args[i].data;
	for (uint32_t i = 0; i < call->result_count; i++)
		leaves[i] = call->results[i].data;
	memset(&status, 0, offsetof(XlaCustomCallStatus, message));

	if (legacy->api_version == ACCEL_API_ORIGINAL)
		legacy->v1(out, in);
	else if (legacy->api_version == ACCEL_API_STATUS_RETURNING)
		legacy->v2(out, in, &status);
	else
		legacy->v3(out, in, legacy->opaque->data, legacy->opaque->count, &status);

	take_cxx_message(legacy, &status);
	return status.failed ? accel_call_fail(call, ACCEL_INTERNAL, "%s", status.message)
			     : ACCEL_OK;
}

static accel_status instantiate(const accel_call *call, void **state)
{
	struct legacy *legacy = *state;

	legacy->opaque = accel_call_attr(call, call->attrs, ACCEL_OPAQUE_ATTR);
	if (!legacy->opaque || legacy->opaque->kind != ACCEL_ATTR_STRING)
		return accel_call_fail(call, ACCEL_INVALID_ARGUMENT,
				       "the opaque bytes are missing");
	return ACCEL_OK;
}

accel_status legacy_adapt(const struct port_module *module, void *function, uint32_t api_version,
			  bool tuple, accel_kernel *kernel, void **state, char *message)
{
	struct legacy *legacy = port_alloc(sizeof(*legacy));

	if (!legacy)
		return fw_no_memory(message);
	legacy->address = function;
	legacy->api_version = api_version;
	legacy->tuple = tuple;
	legacy->library = module->library;
	*kernel = (accel_kernel){ .execute = execute,
				  .instantiate = instantiate,
				  .destroy = port_free };
	*state = legacy;
	return ACCEL_OK;
}
