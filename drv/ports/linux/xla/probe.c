/* SPDX-License-Identifier: MIT */
/*
 * The metadata probe. Nothing but calling a function tells whether it is a handler, and calling
 * any other kind so will probably crash. So the first call is made in a child process.
 */
#include "ffi.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define TRIAL_SECONDS 2

struct xla_probed {
	XLA_FFI_Handler *handler;
	int minor;
};

/* A legacy function takes the frame for its result and writes on from there, so that is last. */
struct question {
	bool answered;
	XLA_FFI_Metadata metadata;
	XLA_FFI_Metadata_Extension extension;
	XLA_FFI_CallFrame frame;
};

static void prepare_question(struct question *question)
{
	*question = (struct question){
		.metadata = { XLA_FFI_Metadata_STRUCT_SIZE },
		.extension = { { XLA_FFI_Metadata_Extension_STRUCT_SIZE,
				 XLA_FFI_Extension_Metadata },
			       &question->metadata },
		.frame = frame_empty(XLA_FFI_ExecutionStage_EXECUTE),
	};
	question->frame.extension_start = &question->extension.extension_base;
}

/* The child has the device's shared memory, so a legacy function gets NULLs, not stray pointers. */
__attribute__((noreturn)) static void ask_in_child(void *handler, struct question *question)
{
	XLA_FFI_Error *(*function)(void *, void *, void *, size_t, void *) = handler;
	const XLA_FFI_Api_Version *version = &question->metadata.api_version;
	XLA_FFI_Error *error;

	prctl(PR_SET_DUMPABLE, 0);
	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	closefrom(0);
	alarm(TRIAL_SECONDS);
	error = function(&question->frame, NULL, NULL, 0, NULL);
	question->answered =
		error ? error_is_latest(error) : version->major_version || version->minor_version;
	_exit(0);
}

/*
 * True also if there can be no child. One that hangs gets a second try, since it may have been
 * stuck on a lock that another thread held at the fork.
 */
static bool may_be_handler(XLA_FFI_Handler *handler)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	struct question *question =
		mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	bool plausible = true;
	int how = 0;

	if (question == MAP_FAILED)
		return true;
	mprotect((char *)question + page, page, PROT_NONE);
	for (int tries = 0; tries < 2; tries++) {
		pid_t child;

		prepare_question(question);
		child = fork();
		if (!child)
			ask_in_child(handler, question);
		if (child < 0)
			break;
		TEMP_FAILURE_RETRY(waitpid(child, &how, 0));
		plausible = question->answered;
		if (!WIFSIGNALED(how) || WTERMSIG(how) != SIGALRM)
			break;
	}
	munmap(question, 2 * page);
	return plausible;
}

static accel_status ask(XLA_FFI_Handler *handler, int *minor, char *message)
{
	struct question question;
	const XLA_FFI_Api_Version *version = &question.metadata.api_version;
	XLA_FFI_Error *error = NULL;

	prepare_question(&question);
	if (may_be_handler(handler))
		error = guarded_call(handler, &question.frame);
	if (error) {
		accel_status status = say(message, error->code ?: ACCEL_UNKNOWN,
					  "it failed XLA's metadata probe: %.400s", error->message);

		error_free(error);
		return status;
	}
	if (!version->major_version && !version->minor_version)
		return say(message, ACCEL_INVALID_ARGUMENT,
			   "it does not answer XLA's metadata probe, as an FFI handler "
			   "must. " XLA_LEGACY_HINT);
	if (version->major_version != XLA_FFI_API_MAJOR || version->minor_version < 1 ||
	    version->minor_version > XLA_FFI_API_MINOR)
		return say(message, ACCEL_INVALID_ARGUMENT,
			   "it was built for XLA FFI %d.%d, but the plug-in runs 0.1 to %d.%d: "
			   "build that with the same headers, by 'make xla XLA_INCLUDE=DIR'",
			   version->major_version, version->minor_version, XLA_FFI_API_MAJOR,
			   XLA_FFI_API_MINOR);
	*minor = version->minor_version;
	return ACCEL_OK;
}

accel_status probe(XLA_FFI_Handler *handler, int *minor, char *message)
{
	struct xla_scope *scope = host->scope();
	struct xla_probed *grown;
	accel_status status;

	for (size_t i = 0; i < scope->probed_count; i++) {
		if (scope->probed[i].handler == handler) {
			*minor = scope->probed[i].minor;
			return ACCEL_OK;
		}
	}
	status = ask(handler, minor, message);
	if (status)
		return status;
	grown = reallocarray(scope->probed, scope->probed_count + 1, sizeof(*grown));
	if (!grown)
		return no_memory(message);
	scope->probed = grown;
	scope->probed[scope->probed_count++] = (struct xla_probed){ handler, *minor };
	return ACCEL_OK;
}
