/* SPDX-License-Identifier: MIT */
/* One queue waiting for a command of another, whose seq is in words[0]. */
#include "firmware/queue.h"

/* Pairs with fw_queue_retire(). */
static bool reached(const struct fw_queue *queue)
{
	return accel_acquire(&queue->awaited->done) >= queue->words[0];
}

/* These two under fw->fences. */
static void delist(struct fw_queue *queue)
{
	struct fw_queue **link = &queue->awaited->peers;

	while (*link && *link != queue)
		link = &(*link)->next_peer;
	if (*link)
		*link = queue->next_peer;
}

/* The verdict on a command is that of the latest completion up to it. */
static accel_status judge(const struct fw_queue *source, uint64_t seq, char *message)
{
	uint64_t n = source->completions;
	uint64_t oldest = n > source->mark_count ? n - source->mark_count : 0;
	const char *cause = "its message is gone";

	if (seq && seq < source->first_seq)
		return fw_fail(
			message, ACCEL_ABORTED,
			"not run, as the device restarted after the work that it waited for");
	while (n > oldest && source->marks[(n - 1) % source->mark_count].seq > seq)
		n--;
	if (n == oldest && oldest)
		return fw_fail(message, ACCEL_ABORTED,
			       "not run, as the fence that it waited for is too old to judge");
	if (n ? !source->marks[(n - 1) % source->mark_count].failed : !source->began_failing)
		return ACCEL_OK;
	if (!n)
		cause = "its queue has not been cleared since the device restarted";
	else if (source->completions - n <= source->ring.mask)
		cause = source->ring.completions[(n - 1) & source->ring.mask].message;
	return fw_fail(message, ACCEL_ABORTED,
		       "not run, as the work that it waited for failed: %.*s",
		       ACCEL_MESSAGE_SIZE - 1, cause);
}

accel_status fw_fence_resume(struct fw_queue *queue)
{
	bool ended = reached(queue);
	accel_status status;

	if (!ended && !fw_queue_cancelled(queue))
		return FW_PENDING;
	port_lock(&queue->fw->fences);
	delist(queue);
	if (ended)
		status = judge(queue->awaited, queue->words[0], queue->frame.message);
	else
		status =
			fw_fail(queue->frame.message, ACCEL_CANCELLED, "cancelled while it waited");
	port_unlock(&queue->fw->fences);
	queue->awaited = NULL;
	return status;
}

bool fw_fence_enlist(struct fw_queue *queue)
{
	struct fw_queue *source = queue->awaited;
	uint64_t seq = queue->words[0];
	uint64_t least;

	port_lock(&queue->fw->fences);
	delist(queue);
	queue->next_peer = source->peers;
	source->peers = queue;
	least = accel_read_once(&source->wake_peers_at);
	/* Pairs with fw_queue_retire(), which announces done and then checks wake_peers_at. */
	accel_announce(&source->wake_peers_at, least && least < seq ? least : seq);
	port_unlock(&queue->fw->fences);
	(void)accel_check(&source->ring.header->done);
	return !reached(queue);
}

void fw_fence_wake_peers(struct fw_queue *queue)
{
	uint64_t least = 0;

	port_lock(&queue->fw->fences);
	for (struct fw_queue *peer = queue->peers; peer; peer = peer->next_peer) {
		uint64_t seq = peer->words[0];

		if (seq > queue->done) {
			least = least && least < seq ? least : seq;
			continue;
		}
		port_lock(&peer->lock);
		fw_queue_poke(peer);
		port_unlock(&peer->lock);
	}
	accel_write_once(&queue->wake_peers_at, least);
	port_unlock(&queue->fw->fences);
}
