/* SPDX-License-Identifier: MIT */
#include "core/log.h"

#include "core/list.h"
#include "thunk/excerpt.h"
#include "transport/clock.h"
#include "transport/error.h"
#include "transport/sleep.h"

#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* With its prefix a line is within PIPE_BUF, so those of several threads do not mix. */
#define LINE_SIZE 2048

/* A stderr that nobody reads loses lines. It must not hold up a restart. */
#define STDERR_PATIENCE_MS 100

/* Bounded, since the caller may hold the very lock that the function is waiting for. */
#define LAST_CALLS_TIMEOUT ACCEL_SECOND

struct listener {
	uint32_t level;
	accel_log_fn *fn;
	void *context;
};

/* A thread that is in the host's function. */
struct call {
	struct list link;
	uint64_t epoch;
};

static const char *const level_names[] = { "off", "error", "warning", "info", "debug" };

static struct {
	pthread_mutex_t lock;
	struct listener listener;
	uint64_t epoch; /* counts the listeners */
	struct list calls;
	bool have_stderr_level;
	uint32_t stderr_level;
} shared;

static __thread struct call *own_call;

/* In a forked child, the other threads' calls will never end. */
static void reset(void)
{
	pthread_mutex_init(&shared.lock, NULL);
	list_init(&shared.calls);
	if (own_call)
		list_append(&shared.calls, &own_call->link);
	shared.have_stderr_level = false;
}

static void set_up(void)
{
	reset();
	pthread_atfork(NULL, NULL, reset);
}

static void lock(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, set_up);
	pthread_mutex_lock(&shared.lock);
}

static void unlock(void)
{
	pthread_mutex_unlock(&shared.lock);
}

/* Takes back the signal that a failed write raises, unless the host had one pending already. */
static void write_quietly(const char *text, size_t size)
{
	sigset_t signals;
	sigset_t previous;
	sigset_t pending;

	sigfillset(&signals);
	pthread_sigmask(SIG_BLOCK, &signals, &previous);
	sigpending(&pending);
	if (poll(&(struct pollfd){ STDERR_FILENO, POLLOUT }, 1, STDERR_PATIENCE_MS) == 1 &&
	    write(STDERR_FILENO, text, size) < 0 && (errno == EPIPE || errno == EFBIG)) {
		int raised = errno == EPIPE ? SIGPIPE : SIGXFSZ;

		sigemptyset(&signals);
		sigaddset(&signals, raised);
		if (!sigismember(&pending, raised))
			sigtimedwait(&signals, NULL, &(struct timespec){ 0 });
	}
	pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

static void to_stderr(uint32_t level, const char *line)
{
	char text[LINE_SIZE + 64];
	int size = snprintf(text, sizeof(text), "libaccel[%d]: %s: %s\n", getpid(),
			    level_names[level], line);

	write_quietly(text, (size_t)size);
}

/* False if the text is no level. */
static bool parse_level(const char *text, uint32_t *level)
{
	for (*level = 0; *level <= ACCEL_LOG_DEBUG; ++*level) {
		if (!*text || !strcasecmp(text, level_names[*level]))
			return true;
	}
	*level = ACCEL_LOG_WARNING;
	return false;
}

static uint32_t stderr_level(void)
{
	const char *wrong = NULL;
	char line[LINE_SIZE];
	uint32_t level;

	lock();
	if (!shared.have_stderr_level) {
		const char *text = secure_getenv("ACCEL_LOG") ?: "";

		wrong = parse_level(text, &shared.stderr_level) ? NULL : text;
		shared.have_stderr_level = true;
	}
	level = shared.stderr_level;
	unlock();
	if (wrong) {
		snprintf(
			line, sizeof(line),
			"ACCEL_LOG is '%s', not off, error, warning, info or debug; taking warning",
			EXCERPT(wrong, strlen(wrong)));
		to_stderr(ACCEL_LOG_WARNING, line);
	}
	return level;
}

/* What the function's own calls would log is left out, or it might never return. */
static void to_listener(uint32_t level, const char *line)
{
	char message[ERROR_SIZE];
	struct listener listener;
	struct call call;

	lock();
	listener = shared.listener;
	if (level > listener.level || own_call) {
		unlock();
		return;
	}
	call.epoch = shared.epoch;
	list_append(&shared.calls, &call.link);
	own_call = &call;
	unlock();

	snprintf(message, sizeof(message), "%s", error_message());
	listener.fn(listener.context, level, line);
	error_set("%s", message);

	lock();
	own_call = NULL;
	list_remove(&call.link);
	unlock();
}

void log_say(uint32_t level, const char *format, ...)
{
	NO_CANCELLING;
	char text[LINE_SIZE + 1];
	char line[LINE_SIZE];
	int error = errno;
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	excerpt_into(line, sizeof(line), text, strlen(text));
	if (level <= stderr_level())
		to_stderr(level, line);
	to_listener(level, line);
	errno = error;
}

static bool in_use_before(uint64_t epoch)
{
	bool found = false;

	lock();
	for (struct list *link = shared.calls.next; link != &shared.calls; link = link->next) {
		const struct call *call = container_of(link, struct call, link);

		found |= call != own_call && call->epoch < epoch;
	}
	unlock();
	return found;
}

accel_status accel_log_set(uint32_t level, accel_log_fn *fn, void *context)
{
	NO_CANCELLING;
	uint64_t deadline = now_ns() + LAST_CALLS_TIMEOUT;
	uint64_t epoch;

	if (fn && (level < ACCEL_LOG_ERROR || level > ACCEL_LOG_DEBUG))
		return fail(ACCEL_INVALID_ARGUMENT, "%u is not one of the ACCEL_LOG_* levels",
			    level);
	lock();
	shared.listener = (struct listener){ fn ? level : 0, fn, context };
	epoch = ++shared.epoch;
	unlock();
	while (in_use_before(epoch)) {
		if (now_ns() >= deadline)
			return fail(ACCEL_DEADLINE_EXCEEDED,
				    "the log's function is replaced, but a thread is still in it");
		usleep(100);
	}
	return ACCEL_OK;
}
