/* SPDX-License-Identifier: MIT */
/*
 * Shared memory with a store buffer for each thread, as on x86: a plain store waits in the buffer
 * for any length of time, so the thread's later loads overtake it. No thread in these models reads
 * a word that it writes, so a load needs no look in the buffer.
 *
 * Define THREADS and WORDS first. Those threads have the first pids.
 */

/* The word whose announcements are weakened to plain stores, if any. */
#ifndef WEAK
#define WEAK WORDS
#endif

byte memory[WORDS];
chan buffered[THREADS] = [3] of { byte, byte };
hidden byte oldest_word, oldest_value;

inline commit(thread)
{
	buffered[thread] ? oldest_word, oldest_value;
	memory[oldest_word] = oldest_value
}

/* What a lock, any atomic read-modify-write and a system call do first. */
#define fenced empty(buffered[_pid])

/* accel_write_once() */
inline store(word, value)
{
	buffered[_pid] ! word, value
}

/* accel_announce() */
inline announce(word, value)
{
	if
	:: atomic { word == WEAK && nfull(buffered[_pid]) -> store(word, value) }
	:: atomic { word != WEAK && fenced -> memory[word] = value }
	fi
}

/* Each model ends with this, so that these processes take the later pids. */
#define STORE_BUFFERS                                       \
	active [THREADS] proctype store_buffer()            \
	{                                                   \
	end:	do                                          \
		:: d_step { commit(_pid - THREADS) }        \
		od                                          \
	}
