/* SPDX-License-Identifier: MIT */
/*
 * Waking the device. Two threads submit to one queue, which two workers serve. Each submitter may
 * stop at any time, and then waits for its commands to run: a lost wake-up leaves it stuck.
 */
#define COMMANDS 3
#define THREADS 4

#define NAP 0
#define SLOT 1 /* the seq of the latest slot that was announced */
#define WORDS 2

#include "memory.pml"

#define IDLE 1
#define BUSY 2
#define BUSY_AND_RUNG 3

/* The host's. */
bool created;
bool locked;
byte submitted;
byte rung_nap;

/* An edge-triggered eventfd: rings that no worker has heard yet count as one. */
bool doorbell;

/* The device's. */
byte state = IDLE;
byte next = 1;
byte sleeps;

#define nap_number (sleeps << 1 | 1)

/* push_and_unlock() and announce() in lib/core/ring.c */
active [2] proctype submitter()
{
	byte seq, nap;
	bool must_ring;

	created;
	do
	::	atomic {
			!locked && submitted < COMMANDS;
			locked = true;
			submitted++;
			seq = submitted
		}
		announce(SLOT, seq);
		atomic {
			nap = memory[NAP];
			must_ring = nap && nap != rung_nap;
			rung_nap = (must_ring -> nap : rung_nap);
			nap = 0
		}
		atomic { fenced -> locked = false }
		if
		:: must_ring -> doorbell = true
		:: else
		fi
	::	break
	od;
	next > seq
}

/* drain() in drv/ports/linux/workers.c, on drv/firmware/queue.c */
inline drain()
{
	store(NAP, 0);
	do
	:: /* fw_queue_step(). Polling only repeats it. */
	   memory[SLOT] >= next -> next++
	:: /* fw_queue_sleep() */
	   else ->
		sleeps++;
		announce(NAP, nap_number);
		if
		:: memory[SLOT] >= next -> store(NAP, 0)
		:: else -> break
		fi
	od
}

/* worker_main() and answer_doorbell() in drv/ports/linux/workers.c */
active [2] proctype worker()
{
	bool mine;

end:	do
	::	atomic { doorbell && fenced -> doorbell = false }
		atomic {
			mine = state == IDLE;
			state = (mine -> BUSY : BUSY_AND_RUNG)
		}
		do
		:: !mine -> break
		:: else ->
			drain();
			atomic {
				fenced;
				mine = state == BUSY_AND_RUNG;
				state--
			}
		od
	od
}

STORE_BUFFERS

/* fw_queue_create(): a new queue is asleep. */
init
{
	memory[NAP] = nap_number;
	created = true
}
