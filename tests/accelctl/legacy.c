/* SPDX-License-Identifier: MIT */
/* Exported functions as the targets of run and info. */
#include "shell.h"

#include <string.h>

#define LEGACY " --module " BUILD_DIR "/tests/legacy.so"
#define ECHO "accelctl run echo_v3 --api-version 3 --result 'u8[16]' -o y" LEGACY

TEST(legacy, runs_each_version)
{
	save_samples();
	save_array("text", "|u1", "(16,)", "{a b\0\0\0\0\0\0\0\0\0\0\0\4", 16);
	save_array("raw", "|u1", "(16,)", "\0a\0\n\0\0\0\0\0\0\0\0\0\0\0\4", 16);
	CHECK_RUNS("accelctl run add_v1 a.npy b.npy -o y --api-version 1" LEGACY "; cmp y sum.npy");
	CHECK_RUNS("accelctl run boxed_add_v1 a.npy b.npy -o z --api-version=1 --tuple" LEGACY
		   "; cmp z sum.npy");
	CHECK_RUNS("accelctl run swap_v1 a.npy b.npy -o y -o z --api-version 1" LEGACY
		   "; cmp y b.npy; cmp z a.npy");
	CHECK_EXITS("accelctl run divide_v2 a.npy zero.npy -o y --api-version 2" LEGACY, 1,
		    "100%s zero");
	CHECK_RUNS("cmp y b.npy");
	CHECK_RUNS(ECHO " --config '{a b'; cmp y text");
	CHECK_RUNS(ECHO " --config-file <(printf '\\0a\\0\\n'); cmp y raw");
	CHECK_RUNS("accelctl run add a.npy b.npy -o y --api-version 4; cmp y sum.npy");
}

TEST(legacy, a_config_file_serves_typed_calls_too)
{
	save_samples();
	CHECK_RUNS("accelctl run rms_norm a.npy -o y --config '{eps = 9.0}';"
		   "printf '{eps = %20000s}\\n' 9.0 >c;"
		   "accelctl run rms_norm a.npy -o z --config-file c; cmp y z");
	CHECK_RUNS("accelctl run noop --config-file /dev/null");
	CHECK_EXITS("accelctl run noop --config-file absent", 1, "absent: No such file");
	CHECK_EXITS("accelctl run noop --config-file .", 1, "Is a directory");
	CHECK_EXITS("accelctl run noop --config-file c --config '{}'", 2, "not both");
}

TEST(legacy, a_wrong_version_names_the_remedy)
{
	save_samples();
	CHECK_EXITS("accelctl run add_v1 a.npy b.npy -o y" LEGACY, 1, "--api-version");
	CHECK_EXITS("accelctl run add a.npy b.npy -o y --api-version 1", 1,
		    "leave out api_version (accelctl: --api-version)");
	CHECK_EXITS("accelctl run add --api-version 0", 2, "takes 1, 2, 3 or 4");
	CHECK_EXITS("accelctl run add --api-version 12", 2, "takes 1, 2, 3 or 4");
	CHECK_EXITS("accelctl run add --api-version ''", 2, "takes 1, 2, 3 or 4");
	CHECK_FOLDER("a.npy b.npy sum.npy zero.npy");
}

TEST(legacy, without_the_plug_in_a_handler_says_how_to_get_it)
{
	CHECK_RUNS("mkdir bin lib lib/accel; cp " BUILD_DIR "/bin/accelctl bin;"
		   "cp " BUILD_DIR "/lib/libaccel.so.0 lib;"
		   "cp " BUILD_DIR "/lib/accel/accel-soft lib/accel");
	CHECK_EXITS("bin/accelctl run nothing_v1" LEGACY, 1, "make setup xla");
	CHECK_CONTAINS(shell_err, "--api-version");
	CHECK_RUNS("bin/accelctl run nothing_v1 --api-version 1" LEGACY);
}

TEST(legacy, info_tells_functions_from_kernels)
{
	const char *kinds[2];

	CHECK_RUNS("accelctl info" LEGACY);
	CHECK_CONTAINS(shell_out, "  both\n  add_v1       (function)\n");
	CHECK_RUNS("accelctl info --json" LEGACY);
	CHECK_EQ(json_unpack(shell_json(), "{s:[{s:s}, {s:s}]}", "targets", "kind", &kinds[0],
			     "kind", &kinds[1]),
		 0);
	CHECK(!strcmp(kinds[0], "kernel") && !strcmp(kinds[1], "function"));
}
