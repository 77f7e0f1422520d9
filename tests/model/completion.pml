/* SPDX-License-Identifier: MIT */
/*
 * Waking the host. A thread waits several times, for any commands in any order. A wait may time
 * out or wake for nothing, which leaves the next one an old wake_at, signalled or raised line.
 * The last wait does neither, so a lost wake-up leaves it stuck.
 */
#define COMMANDS 3
#define WAITS 4
#define THREADS 2

#define DONE 0
#define WAKE_AT 1
#define WORDS 2

#include "memory.pml"

/* The command after this one never ends, so that its signal cannot make up for a lost one. */
byte last;

/* The waiter's eventfd. */
bool line;

/* queue_arm() in lib/core/ring.c */
inline arm(at)
{
	announce(WAKE_AT, at);
	ended = at && memory[DONE] >= at
}

/* queue_await() and sleep_directly() in lib/core/wait.c */
inline await(timed)
{
	ended = memory[DONE] >= seq;
	timed_out = false;
	if
	:: !ended -> arm(seq)
	:: else
	fi;
	do
	:: !ended && !timed_out ->
		fenced;
		if
		:: atomic { line -> line = false }
		:: timed -> timed_out = true
		:: timed -> skip
		fi;
		ended = memory[DONE] >= seq
	:: else -> break
	od;
	if
	:: !ended -> announce(WAKE_AT, 0)
	:: else
	fi
}

active proctype waiter()
{
	byte seq, waits;
	bool ended, timed_out;

	last > 0;
	do
	::	waits++;
		select(seq : 1 .. COMMANDS);
		await((waits < WAITS || seq > last));
		if
		:: waits == WAITS -> break
		:: else
		fi
	od
}

/* retire() in drv/firmware/queue.c */
active proctype device()
{
	byte seq, wake_at, signalled;

	select(seq : 1 .. COMMANDS);
	last = seq;
	for (seq : 1 .. last) {
		announce(DONE, seq);
		wake_at = memory[WAKE_AT];
		if
		:: wake_at && wake_at <= seq && wake_at != signalled ->
			signalled = wake_at;
			atomic { fenced -> line = true }
		:: else
		fi
	}
}

STORE_BUFFERS
