/* SPDX-License-Identifier: MIT */
#include "ports/host/host.h"

#include "firmware/queue.h"

#include <pthread.h>
#include <stdlib.h>

/* The modules' ids. */
#define BUILTIN (ACCEL_INDEX_LIMIT + 0)
#define OWN (ACCEL_INDEX_LIMIT + 1)

extern const accel_module_info ACCEL_MODULE_SYMBOL;

struct host_port {
	struct fw fw; /* first */
	uint32_t thunk_count;

	/* What goes with the current request. */
	void *data;
	const accel_module_info *table;
};

/* A queue that is never stepped. The services want one for its lock and its cancel marks. */
struct host_frame {
	struct fw_queue queue; /* first */
	pthread_cond_t poked;
};

accel_status fw_request_data(struct fw *fw, const struct accel_request *request, void **data,
			     char *message)
{
	*data = ((struct host_port *)fw)->data;
	return ACCEL_OK;
}

accel_status port_module_open(struct port *port, const char *path, struct port_module **module,
			      const accel_module_info **table, char *message)
{
	*module = NULL;
	*table = ((struct host_port *)port)->table;
	return ACCEL_OK;
}

void fw_queue_poke(struct fw_queue *queue)
{
	pthread_cond_signal(&((struct host_frame *)queue)->poked);
}

static accel_status add_module(struct host_port *port, uint32_t id, const accel_module_info *table,
			       struct accel_reply *reply)
{
	struct fw_table *modules = &port->fw.tables[FW_MODULE];
	accel_status status;
	void *module;

	port->data = "";
	port->table = table;
	status = fw_table_reserve(modules, id, reply->message)
			 ?: fw_module_create(&port->fw, &(struct accel_request){ 0 }, reply,
					     &module);
	if (!status)
		fw_table_set(modules, id, module);
	return status;
}

accel_status host_port_open(const accel_module_info *own, struct host_port **port, char *message)
{
	struct host_port *made = calloc(1, sizeof(*made));
	struct accel_reply reply;
	accel_status status;

	if (!made)
		return fw_fail(message, ACCEL_RESOURCE_EXHAUSTED, "out of host memory");
	made->fw.port = (struct port *)made;
	made->fw.threads = 1;
	status = add_module(made, BUILTIN, &ACCEL_MODULE_SYMBOL, &reply)
			 ?: add_module(made, OWN, own, &reply);
	if (status) {
		host_port_close(made);
		return fw_fail(message, status, "%s", reply.message);
	}
	*port = made;
	return ACCEL_OK;
}

void host_port_close(struct host_port *port)
{
	if (!port)
		return;
	fw_table_destroy(&port->fw.tables[FW_THUNK], fw_thunk_destroy);
	fw_table_destroy(&port->fw.tables[FW_MODULE], fw_module_destroy);
	free(port);
}

static bool has_target(const struct host_port *port, uint32_t module, const char *target)
{
	return fw_module_find(fw_table_find(&port->fw.tables[FW_MODULE], module), target);
}

accel_status host_port_add_thunk(struct host_port *port, struct accel_request request, void *data,
				 const char *target, const struct fw_thunk **thunk, char *message)
{
	struct fw_table *thunks = &port->fw.tables[FW_THUNK];
	uint32_t id = ACCEL_INDEX_LIMIT + port->thunk_count;
	struct accel_reply reply;
	accel_status status;
	void *made;

	port->data = data;
	request.thunk.module = has_target(port, OWN, target) ? OWN : BUILTIN;
	status = fw_table_reserve(thunks, id, reply.message)
			 ?: fw_thunk_create(&port->fw, &request, &reply, &made);
	if (status)
		return fw_fail(message, status, "%s", reply.message);
	fw_table_set(thunks, id, made);
	port->thunk_count++;
	*thunk = made;
	return ACCEL_OK;
}

struct host_frame *host_port_create_frame(struct host_port *port)
{
	struct host_frame *frame = calloc(1, sizeof(*frame));

	if (!frame)
		return NULL;
	fw_frame_init(&frame->queue.frame, &port->fw, &frame->queue);
	pthread_cond_init(&frame->poked, NULL);
	return frame;
}

void host_port_destroy_frame(struct host_frame *frame)
{
	if (!frame)
		return;
	/* Whoever finished its last call may still be poking it. */
	port_lock(&frame->queue.lock);
	port_unlock(&frame->queue.lock);
	fw_frame_release(&frame->queue.frame);
	pthread_cond_destroy(&frame->poked);
	free(frame);
}

static accel_status await_finish(struct host_frame *frame)
{
	accel_status status;

	port_lock(&frame->queue.lock);
	while ((status = fw_frame_resume(&frame->queue.frame)) == FW_PENDING)
		pthread_cond_wait(&frame->poked, (pthread_mutex_t *)&frame->queue.lock);
	port_unlock(&frame->queue.lock);
	return status;
}

accel_status host_port_run(struct host_frame *frame, const struct fw_thunk *thunk,
			   void *const *data, const struct accel_ring *ring, uint64_t seq,
			   char *message)
{
	struct fw_frame *core = &frame->queue.frame;
	accel_status status;

	frame->queue.ring = *ring;
	frame->queue.seq = seq;
	for (uint32_t i = 0; i < thunk->operand_count; i++) {
		core->operands[i] = thunk->operands[i];
		core->operands[i].data = data[i];
	}
	fw_frame_enter(core, thunk, core->operands);
	status = fw_frame_execute(core, thunk);
	if (status == FW_PENDING)
		status = await_finish(frame);
	return status ? fw_fail(message, status, "%s", core->message) : ACCEL_OK;
}
