/* SPDX-License-Identifier: MIT */
/*
 * A queue's work on a port's engine. Commands are sent as they come, and retired as they end.
 * Whatever waits, fails or involves the host drains the stream first.
 */
#ifndef FIRMWARE_STREAM_H
#define FIRMWARE_STREAM_H

#include "firmware/queue.h"

/* These three do nothing where there is no engine. */
accel_status fw_stream_open(struct fw_queue *queue, char *message);
void fw_stream_close(struct fw_queue *queue);
void fw_stream_drain(struct fw_queue *queue);

accel_status fw_stream_copy(struct fw_frame *frame, void *to, const void *from, size_t size);
accel_status fw_stream_fill(struct fw_frame *frame, void *to, size_t size, uint64_t pattern);

/* Sends what a node has added. */
void fw_stream_take_node(struct fw_frame *frame, struct fw_deed deed);

/* The same for the current command. If false, nothing is in flight and the caller retires it. */
bool fw_stream_take_command(struct fw_queue *queue, accel_status status);

/* Waits for the oldest piece in flight. */
enum fw_step fw_stream_wait(struct fw_queue *queue);

#endif
