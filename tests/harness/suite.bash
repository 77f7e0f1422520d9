# SPDX-License-Identifier: MIT
# For a suite that is a script. It sources this, defines functions named test_*, and ends with
# `run_tests NAME`, which prints what the C suites print.
# shellcheck disable=SC2034

source=$(realpath -- "$(dirname "${BASH_SOURCE[0]}")/../..")
version=$(sed -n 's/^#define ACCEL_VERSION "\(.*\)"/\1/p' "$source/lib/include/accel/base.h")
work=$(realpath "$(mktemp -d)") || exit 1
trap 'rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM

# Nothing of the caller's may send an installation elsewhere, or help a program to find it.
unset MAKEFLAGS MFLAGS MAKELEVEL PREFIX BINDIR LIBDIR INCLUDEDIR MANDIR DESTDIR LD_LIBRARY_PATH
export LC_ALL=C

# Goes in front of a command, so that root runs it as nobody.
unprivileged=()
[ "$(id -u)" != 0 ] || unprivileged=(setpriv --reuid=65534 --regid=65534 --clear-groups)

fail() {
	echo "$*"
	exit 1
}

same() {
	[ "$1" = "$2" ] || fail "got \"$1\", want \"$2\""
}

# The tests run in their file's order, each in an empty folder, and end at a command that fails.
run_tests() {
	local suite=$1 names name status passed=0 failed=0

	names=$(sed -n 's/^test_\(.*\)() {$/\1/p' "$0")
	for name in $names; do
		mkdir "$work/$name"
		(
			cd "$work/$name" || exit
			set -eE
			trap 'echo "$0:$LINENO: $BASH_COMMAND" >&2' ERR
			"test_$name"
		) >"$work/log" 2>&1
		status=$?
		if [ "$status" = 0 ]; then
			passed=$((passed + 1))
			echo "ok    $suite.$name"
		else
			failed=$((failed + 1))
			sed 's/^/    /' "$work/log"
			echo "FAIL  $suite.$name"
		fi
	done
	echo "$passed passed, $failed failed, 0 skipped"
	[ "$failed" = 0 ]
}
