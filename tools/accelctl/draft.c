/* SPDX-License-Identifier: MIT */
#include "draft.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static const int fatal_signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGALRM, SIGXCPU, 0 };

/* This list and the hidden names change only while signals are held. */
static struct draft *drafts;

void draft_hold_signals(sigset_t *saved)
{
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; fatal_signals[i]; i++)
		sigaddset(&set, fatal_signals[i]);
	pthread_sigmask(SIG_BLOCK, &set, saved);
}

void draft_release_signals(const sigset_t *saved)
{
	pthread_sigmask(SIG_SETMASK, saved, NULL);
}

/* Dying of the signal itself, not exiting, is what makes a shell stop its loop too. */
static void on_fatal_signal(int number)
{
	for (const struct draft *draft = drafts; draft; draft = draft->next) {
		if (*draft->hidden)
			unlink(draft->hidden);
	}
	signal(number, SIG_DFL);
	raise(number);
}

static void catch_fatal_signals(void)
{
	struct sigaction action = { .sa_handler = on_fatal_signal };
	struct sigaction old;

	for (size_t i = 0; fatal_signals[i]; i++) {
		/* What nohup or a shell has ignored stays ignored. */
		if (!sigaction(fatal_signals[i], NULL, &old) && old.sa_handler == SIG_DFL)
			sigaction(fatal_signals[i], &action, NULL);
	}
}

/* Links the open file to the hidden name, or creates one there if none is open. */
static bool try_name(struct draft *draft, mode_t mode)
{
	char self[32];

	if (draft->fd < 0) {
		draft->fd = open(draft->hidden, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
		return draft->fd >= 0;
	}
	snprintf(self, sizeof(self), "/proc/self/fd/%d", draft->fd);
	return !linkat(AT_FDCWD, self, AT_FDCWD, draft->hidden, AT_SYMLINK_FOLLOW);
}

static bool take_hidden_name(struct draft *draft, mode_t mode)
{
	static unsigned serial;
	sigset_t saved;
	bool ok = false;

	draft_hold_signals(&saved);
	do {
		errno = ENAMETOOLONG;
		if (snprintf(draft->hidden, PATH_MAX, "%s.accelctl-%d-%u", draft->place->folder,
			     getpid(), serial++) < PATH_MAX)
			ok = try_name(draft, mode);
	} while (!ok && errno == EEXIST);
	if (!ok)
		*draft->hidden = '\0';
	draft_release_signals(&saved);
	return ok;
}

bool draft_open(struct draft *draft, const struct place *place, mode_t mode)
{
	sigset_t saved;

	draft_hold_signals(&saved);
	*draft = (struct draft){ .place = place, .fd = -1, .next = drafts };
	drafts = draft;
	catch_fatal_signals();
	draft_release_signals(&saved);

	/* A file with no name outlives not even SIGKILL, but naming it later takes /proc. */
	if (!access("/proc/self/fd", X_OK))
		draft->fd = open(place->folder, O_WRONLY | O_TMPFILE | O_CLOEXEC, mode);
	return draft->fd >= 0 || take_hidden_name(draft, mode);
}

bool draft_finish(struct draft *draft)
{
	int fd = draft->fd;

	/* A power cut must not leave an empty file where a good one was. */
	if (!access(draft->place->path, F_OK) && fdatasync(fd) && errno != EINVAL)
		return false;
	if (!*draft->hidden && !take_hidden_name(draft, 0))
		return false;
	draft->fd = -1;
	return !close(fd);
}

static bool exchange(const struct draft *draft)
{
	return !renameat2(AT_FDCWD, draft->hidden, AT_FDCWD, draft->place->path, RENAME_EXCHANGE);
}

bool draft_publish(struct draft *draft)
{
	struct stat old;
	bool exists = !lstat(draft->place->path, &old);

	/* An exchange would move a directory aside, where rename() refuses. */
	if (exists && !S_ISDIR(old.st_mode) && exchange(draft)) {
		draft->state = DRAFT_EXCHANGED;
		return true;
	}
	if (rename(draft->hidden, draft->place->path))
		return false;
	*draft->hidden = '\0';
	draft->state = exists ? DRAFT_REPLACED : DRAFT_CREATED;
	return true;
}

void draft_retract(struct draft *draft)
{
	if (draft->state == DRAFT_CREATED)
		unlink(draft->place->path);
	else if (draft->state == DRAFT_EXCHANGED && !exchange(draft))
		*draft->hidden = '\0'; /* it is the only copy of the old file, so keep it */
}

void draft_close(struct draft *draft)
{
	struct draft **link = &drafts;
	sigset_t saved;

	if (!draft->place)
		return;
	draft_hold_signals(&saved);
	if (draft->fd >= 0)
		close(draft->fd);
	if (*draft->hidden)
		unlink(draft->hidden);
	while (*link != draft)
		link = &(*link)->next;
	*link = draft->next;
	draft->place = NULL;
	draft_release_signals(&saved);
}
