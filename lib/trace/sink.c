/* SPDX-License-Identifier: MIT */
#include "trace/sink.h"

#include "common/utf8.h"

#include <errno.h>
#include <sys/resource.h>
#include <unistd.h>

#define FLUSH_AT ((size_t)128 << 10)

int sink_flush(struct sink *sink)
{
	struct rlimit limit;
	size_t done = 0;

	/* Going past the limit would raise SIGXFSZ. */
	if (!sink->error && !getrlimit(RLIMIT_FSIZE, &limit) &&
	    sink->written + sink->bytes.count > limit.rlim_cur)
		sink->error = EFBIG;
	while (!sink->error && done < sink->bytes.count) {
		ssize_t count = write(sink->fd, sink->bytes.at + done, sink->bytes.count - done);

		if (count >= 0)
			done += (size_t)count;
		else if (errno != EINTR)
			sink->error = errno;
	}
	sink->written += done;
	sink->bytes.count = 0;
	return sink->error;
}

void *sink_take(struct sink *sink, size_t size)
{
	if (sink->fd >= 0 && sink->bytes.count >= FLUSH_AT)
		sink_flush(sink);
	if (!sink->error && !array_reserve(&sink->bytes, size ?: 1))
		sink->error = ENOMEM;
	if (sink->error)
		return NULL;
	sink->bytes.count += size;
	return sink->bytes.at + sink->bytes.count - size;
}

void sink_put(struct sink *sink, const void *data, size_t size)
{
	void *room = sink_take(sink, size);

	if (room)
		memcpy(room, data, size);
}

void sink_put_number(struct sink *sink, uint64_t number, int digits)
{
	char text[20];
	size_t start = sizeof(text);

	do {
		text[--start] = (char)('0' + number % 10);
		number /= 10;
	} while (--digits > 0 || number);
	sink_put(sink, text + start, sizeof(text) - start);
}

void sink_put_utf8(struct sink *sink, const char *text, size_t size)
{
	size_t valid = 0;

	while (valid < size) {
		size_t length = utf8_size(text + valid, size - valid);

		if (length) {
			valid += length;
			continue;
		}
		sink_put(sink, text, valid);
		sink_put_text(sink, "\xef\xbf\xbd");
		text += valid + 1;
		size -= valid + 1;
		valid = 0;
	}
	sink_put(sink, text, valid);
}
