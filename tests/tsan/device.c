/* SPDX-License-Identifier: MIT */
/*
 * Linked into the device of a TSan build. There TSan cannot see the order that the host imposes,
 * so its reports are off. conformance-thread checks the same code with both sides in view.
 */
__attribute__((visibility("default"))) const char *__tsan_default_options(void);

const char *__tsan_default_options(void)
{
	return "report_bugs=0 atexit_sleep_ms=0";
}
