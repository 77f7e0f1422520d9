/* SPDX-License-Identifier: MIT */
/* accel-hexagon-link and the device's name, as docs/hexagon.md uses them. */
#include "accelctl/shell.h"

#define EXAMPLES "'" SOURCE_DIR "/docs/examples'"
#define LINK "accel-hexagon-link "

/* The page's own commands, from an installation that has been moved. */
TEST(link, the_readme_s_kernel_runs_from_an_installed_copy)
{
	CHECK_RUNS("build='" BUILD_DIR "' source='" SOURCE_DIR "'\n"
		   "env -u MAKEFLAGS -u DESTDIR make -s -C \"$source\" O=\"${build#\"$source\"/}\" "
		   "install HEXAGON=yes PREFIX=\"$PWD/old\" >/dev/null\n"
		   "mv old prefix\n"
		   "PATH=$PWD/prefix/bin:${PATH#*:}\n"
		   "export PKG_CONFIG_PATH=$PWD/prefix/lib/pkgconfig\n"
		   "cp " EXAMPLES "/{scale,host}.c .\n"
		   "sed -n '/^## Your own/,/^[A-Z].*prints/s/^    //p' \"$source/docs/hexagon.md\" "
		   ">commands\n"
		   ". ./commands");
	CHECK_CONTAINS(shell_out, "2 4 6\n");

	CHECK_RUNS("prefix/bin/accelctl list | grep '^hexagon '");
	CHECK_RUNS("rm prefix/lib/accel/accel-hexagon; ! prefix/bin/accelctl list | grep hexagon");
	CHECK_EXITS("prefix/bin/accelctl -d hexagon info", 1,
		    "built without hexagon: install clang, lld");
}

TEST(link, takes_several_modules_their_helpers_and_options)
{
	save_samples();
	CHECK_RUNS("mkdir 'a b'; cp " EXAMPLES "/scale.c 'a b/my \"scale.c'\n"
		   "echo '#define NINE 9' >'a b/nine.h'\n"
		   "printf '\\xef\\xbb\\xbf#include <nine.h>\\r\\n"
		   "float more(void) { return NINE + ONE; }\\r\\n' >helper.c\n"
		   "sed 's/^static accel_status scale/float more(void);\\n&/; s/(float)by/more()/' "
		   "a*/*.c >tenfold.c\n" LINK
		   "a*/*.c -I 'a b' -DONE=1 helper.c tenfold.c -o 'a b/fw'\n"
		   "accelctl -d 'hexagon:./a b/fw' run scale --module tenfold.c a.npy -o out.npy\n"
		   "cmp out.npy b.npy\n"
		   "accelctl -d 'hexagon:./a b/fw' run scale --module a*/*.c a.npy -o out.npy\n"
		   "cmp out.npy a.npy");
	CHECK_EXITS("accelctl -d 'hexagon:./a b/fw' info --module helper.c", 1,
		    "not linked into the firmware: see accel-hexagon-link(1). "
		    "This one has my \"scale, tenfold, builtin");
}

TEST(link, a_failure_says_why_and_keeps_the_old_firmware)
{
	static const struct {
		const char *command;
		int status;
		const char *cause;
	} cases[] = {
		{ LINK "scale.c", 2, "name the firmware with -o" },
		{ LINK "-o fw", 2, "name a source" },
		{ LINK "scale.c -o", 2, "-o needs a value" },
		{ LINK "-o fw scale.so", 2, "scale.so is not a C source" },
		{ LINK "-o scale.c bad.c", 2, "would replace the source" },
		{ LINK "-o fw absent.c", 1, "there is no file absent.c" },
		{ LINK "-o fw scale.c ./scale.c", 1, "two sources are named 'scale'" },
		{ LINK "-o fw bad.c", 1, "'stdio.h' file not found" },
		{ LINK "-o fw lacking.c", 1, "undefined symbol: erff" },
		{ "HEXAGON_CC=absent " LINK "-o fw scale.c", 1, "there is no absent: install" },
	};

	CHECK_RUNS("cp " EXAMPLES "/scale.c .; echo old >fw; echo '#include <stdio.h>' >bad.c\n"
		   "echo 'float erff(float), f(float x) { return erff(x); }' | "
		   "sed 's/, /; float /' >lacking.c");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		CHECK_EXITS(cases[i].command, cases[i].status, cases[i].cause);
	CHECK_RUNS("test \"$(cat fw)\" = old");
	CHECK_FOLDER("bad.c fw lacking.c scale.c");
}

TEST(link, a_name_that_cannot_be_opened_says_why)
{
	CHECK_EXITS("accelctl -d hexagon:./absent info", 1, "cannot open ./absent: No such file");
	CHECK_EXITS("accelctl -d hexagon:/bin/sh info", 1, "/bin/sh is not firmware for hexagon");
	CHECK_EXITS("mkfifo fifo; accelctl -d hexagon:./fifo info", 1, "is not firmware");
	CHECK_EXITS("install -m 644 '" BUILD_DIR "/lib/accel/accel-hexagon' fw\n"
		    "accelctl -d hexagon:./fw info",
		    1, "cannot execute ./fw");
	CHECK_EXITS("PATH=${PATH%%:*} accelctl -d hexagon info", 1,
		    "qemu-hexagon, which is not in PATH: install it");
	CHECK_EXITS("qemu-hexagon '" BUILD_DIR "/lib/accel/accel-hexagon'", 2,
		    "The library starts it");
}

/* The emulator lists each instruction as it first meets it. */
TEST(link, integer_kernels_run_on_hvx)
{
	save_array("m.npy", "|i1", "(2, 2)", (int8_t[]){ 1, 2, 3, 4 }, 4);
	save_array("v.npy", "<i4", "(2,)", (int32_t[]){ 1, 2 }, 8);
	CHECK_RUNS("export QEMU_LOG=in_asm QEMU_LOG_FILENAME=log\n"
		   "accelctl -d hexagon run matmul m.npy m.npy -o out.npy; grep -q vrmpy log\n"
		   "accelctl -d hexagon run maximum v.npy v.npy -o out.npy; grep -q 'vmax(V' log\n"
		   "test \"$(grep -c vrmpy log)\" = 0");
}
