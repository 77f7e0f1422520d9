/* SPDX-License-Identifier: MIT */
#include "hlo_text.h"
#include "program/pass.h"

#include <stdio.h>

#define ELIDE PASS_ELIDE_MOVE_TO_HOST
#define CONVERT PASS_CONVERT_TO_CUSTOM_CALL
#define ASYNC PASS_HOST_COMPUTE_TO_ASYNC

#define V " = s32[32] "
#define P(name, number) #name V "parameter(" #number ")\n"
#define MOVE(name, target, x) #name V "custom-call(" #x "), custom_call_target=\"" target "\"\n"
#define H(name, x) MOVE(name, "MoveToHost", x)
#define D(name, x) MOVE(name, "MoveToDevice", x)
#define CALL(name, callee, ...) #name V "call(" #__VA_ARGS__ "), to_apply=" #callee "\n"
#define ON_HOST ", execution_thread=\"host\"\n"
#define MARK ", frontend_attributes={_xla_compute_type=\"host\"}\n"
#define STATE " = ((s32[32], s32[32]), s32[32], u32[]) "

/* A host call of a and b. The rest of the start comes from each of the spellings below. */
#define S(a, b)                                                                         \
	"s" STATE "%1$s-start(" #a ", " #b "), async_execution_thread=\"host\", %2$s\n" \
	"d" V "%1$s-done(s)\n"
#define M                                                                 \
	P(x, 0)                                                           \
	"two = s32[] constant(2)\n b" V "broadcast(two), dimensions={}\n" \
	"m" V "multiply(x, b)\n"
#define BODY "body {" P(a, 0) P(b, 1) "r" V "multiply(a, b) }" ON_HOST
#define WRAPPER "wrapper {" P(a, 0) P(b, 1) CALL(c, body, a, b) "}" ON_HOST
#define MAIN(lines) "ENTRY main {" lines "}\n"
#define HOST_EXECUTE "custom_call_target=\"HostExecute\", called_computations={%body}"

static const char *const spellings[][2] = { { "async", "calls=wrapper" },
					    { "call", "to_apply=body" } };

/* Without a change, the text must be as it was. */
static const char *rewritten(accel_hlo *hlo, const char *pass, const char *thread, bool want)
{
	static char *before;
	bool changed;

	free(before);
	before = strdup(printed(hlo));
	CHECK_OK(accel_hlo_run_pass(hlo, pass, &thread, thread != NULL, &changed));
	CHECK_EQ(changed, want);

	const char *after = printed(hlo);

	CHECK_EQ(strcmp(before, after) != 0, want);
	return after;
}

static const struct {
	const char *text;
	const char *want; /* NULL: nothing changes */
	size_t moves_left;
} elisions[] = {
	/* XLA's own cases. */
	{ MAIN(M H(h, m) S(h, x)), "-start(%m, %x)" },
	{ MAIN(M H(h, m) S(h, h)), "-start(%m, %m)" },
	{ MAIN(M H(h1, m) H(h2, m) S(h1, h2)), "-start(%m, %m)" },
	{ MAIN(M D(h, m) S(h, x)), NULL, 1 },
	{ MAIN(M D(h, m) S(h, h)), NULL, 1 },
	{ MAIN(M D(h1, m) D(h2, m) S(h1, h2)), NULL, 2 },
	{ "foo {" P(p, 0) H(h, p) S(h, h) "}" MAIN(P(x, 0) CALL(f, foo, x)), "-start(%p, %p)" },
	{ "bar {" P(p, 0) H(h, p) S(h, h) "} foo {" P(p, 0) CALL(c, bar, p) "}" MAIN(
		  P(x, 0) CALL(f, foo, x) CALL(g, bar, x) "r" V "add(f, g)"),
	  "-start(%p, %p)" },
	{ "foo {" P(p, 0) H(h, p) "}" MAIN(P(x, 0) CALL(f, foo, x) S(f, f)), NULL, 1 },
	{ "foo {" P(p, 0) S(p, p) "}" MAIN(P(x, 0) H(h, x) CALL(f, foo, h)), NULL, 1 },
	/* Every use goes, and each operand position is looked at once. */
	{ MAIN(M H(h, m) "n" V "negate(h)\n" S(h, n)), "negate(%m)" },
	{ MAIN(M "ROOT " H(h, m) S(h, x)), "ROOT %m =" },
	{ MAIN(M H(h1, m) H(h2, h1) S(h2, x)), "-start(%h1, %x)", 1 },
	{ MAIN(M H(h1, m) H(h2, h1) S(h2, h2)), "-start(%m, %m)" },
	{ MAIN(M H(h, m) "c" V "bitcast(h)\n" S(c, c) H(out, d)), NULL, 2 },
};

TEST(hlo_pass, elides_the_moves_that_feed_a_host_call)
{
	char format[2048];

	for (size_t i = 0; i < 2 * ARRAY_SIZE(elisions); i++) {
		const char *want = elisions[i / 2].want;

		snprintf(format, sizeof(format), BODY WRAPPER "%s", elisions[i / 2].text);

		const char *text =
			rewritten(parsed(format, spellings[i % 2][0], spellings[i % 2][1]), ELIDE,
				  NULL, want);

		CHECK_CONTAINS(text, want ?: "-start(");
		CHECK_EQ(occurrences(text, "\"MoveTo"), elisions[i / 2].moves_left);
	}
}

TEST(hlo_pass, converts_only_the_wrapped_call)
{
	for (size_t i = 0; i < 2; i++) {
		accel_hlo *hlo = parsed(BODY WRAPPER MAIN(M H(h, m) S(h, x) CALL(c, body, d, x)),
					spellings[i][0], spellings[i][1]);
		const char *text = rewritten(hlo, CONVERT, NULL, true);

		CHECK_EQ(occurrences(text, HOST_EXECUTE "\n}" ON_HOST), 1);
		CHECK_CONTAINS(text,
			       "async-start(%h, %x), async_execution_thread=\"host\", calls=%");
		CHECK_CONTAINS(text, "async-done(%s)");
		CHECK_CONTAINS(text, "call(%d, %x), to_apply=%body");
		rewritten(hlo, CONVERT, NULL, false);
		rewritten(hlo, ELIDE, NULL, false);
	}
}

#define KERNEL(name, attrs)                                  \
#name V "custom-call(a), custom_call_target=\"k\", " \
		"frontend_attributes={" attrs "}\n"

TEST(hlo_pass, convert_takes_the_first_frontend_attributes_of_the_body)
{
	accel_hlo *hlo = parsed(
		"body {" P(a, 0) P(b, 1) "n" V "negate(a)" MARK KERNEL(k0, "") KERNEL(
			k1, "latency_metadata=\"1000\"")
			KERNEL(k2, "late=\"1\"") "}" ON_HOST MAIN(
				M
				"s" STATE
				"call-start(x, m), async_execution_thread=\"host\", to_apply=body, "
				"output_to_operand_aliasing={{1}: (0, {})}" MARK "u" STATE
				"call-update(s)\n d" V "call-done(u), to_apply=body"));
	const char *text = rewritten(hlo, CONVERT, NULL, true);

	CHECK_CONTAINS(text, HOST_EXECUTE ", frontend_attributes={latency_metadata=\"1000\"}\n");
	CHECK_CONTAINS(text, "(0, {})}, frontend_attributes={_xla_compute_type=\"host\"}, calls=");
	CHECK_CONTAINS(text, "async-update(%s)\n  ROOT %d = s32[32] async-done(%u)\n");
}

TEST(hlo_pass, matches_only_calls_on_the_host_thread)
{
	accel_hlo *hlo = parsed(
		BODY MAIN(M H(h, m) "s" STATE "call-start(h, h), async_execution_thread=\"other\", "
				    "to_apply=body" MARK "t" STATE
				    "add-start(h, h), async_execution_thread=\"host\""));

	for (size_t i = 0; accel_hlo_pass_name(i); i++)
		rewritten(hlo, accel_hlo_pass_name(i), NULL, false);
}

TEST(hlo_pass, honours_the_thread_filter)
{
	for (size_t i = 0; accel_hlo_pass_name(i); i++) {
		accel_hlo *hlo = parsed(BODY "side {" M H(h, m) S(h, h) CALL(c, body, d, d) MARK
					"}, execution_thread="
					"\"side\"" MAIN(P(x, 0) CALL(f, side, x)),
					"call", "to_apply=body");

		rewritten(hlo, accel_hlo_pass_name(i), "main", false);
		rewritten(hlo, accel_hlo_pass_name(i), "side", true);
	}
}

#define GOOD BODY "good {" P(p, 0) H(h, p) S(h, h) "}"

TEST(hlo_pass, a_failure_changes_nothing)
{
	static const char *const cases[][3] = {
		{ ELIDE, GOOD MAIN(M H(h, m) ", control-predecessors={b}\n" S(h, h)), "h: cannot" },
		{ ELIDE, GOOD MAIN(M H(h, m) S(h, h) ", control-predecessors={h}"), "control dep" },
		{ ELIDE, GOOD MAIN(M H(h, two) S(h, h)), "cannot turn s32[] into s32[32]" },
		{ ELIDE, GOOD MAIN(M H(h, ) S(h, h)), "takes one operand, not 0" },
		{ CONVERT,
		  GOOD "w {" P(a, 0) CALL(c, body, a, a) ", control-predecessors={a} }" MAIN(
			  M "s" STATE "async-start(x), async_execution_thread=\"host\", calls=w"),
		  "c: cannot replace a call that has control dependencies" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		accel_hlo *hlo = parsed(cases[i][1], "call", "to_apply=body");
		char before[2048];
		bool changed = true;

		snprintf(before, sizeof(before), "%s", printed(hlo));
		CHECK_FAILS(accel_hlo_run_pass(hlo, cases[i][0], NULL, 0, &changed), ACCEL_INTERNAL,
			    cases[i][2]);
		CHECK(!changed && !strcmp(before, printed(hlo)));
	}
	CHECK_FAILS(accel_hlo_run_pass(parsed(MAIN(M)), "elide-move-to-host", NULL, 0, NULL),
		    ACCEL_NOT_FOUND, "the nearest is '" ELIDE "'");
	CHECK_FAILS(accel_hlo_run_pass(parsed(MAIN(M)), ELIDE, NULL, 1, NULL),
		    ACCEL_INVALID_ARGUMENT, "thread 0 is NULL");
}

TEST(hlo_pass, a_marked_call_takes_its_callees_to_the_host)
{
	accel_hlo *hlo =
		parsed("shared {" P(p, 0) "n" V "negate(p) }\n"
					  "outer {" P(p, 0) CALL(c, shared, p) MARK
		       "}\n" MAIN(M CALL(f, outer,
					 m) ", control-predecessors={b}, sharding={replicated}" MARK
					  CALL(g, shared, f) ", control-predecessors={f}"));
	const char *text = rewritten(hlo, ASYNC, NULL, true);

	CHECK_CONTAINS(text, "%shared {\n  %p = s32[32] parameter(0)\n"
			     "  ROOT %n = s32[32] negate(%p)\n}\n");
	CHECK_CONTAINS(text, "negate(%p)\n}" ON_HOST);
	CHECK_CONTAINS(text, "call(%p), to_apply=%shared.1" MARK "}" ON_HOST);
	CHECK_CONTAINS(text, "%f.1 = ((s32[32]), s32[32], u32[]) call-start(%m), to_apply=%outer");
	CHECK_CONTAINS(text,
		       "async_execution_thread=\"host\", control-predecessors={%b}\n"
		       "  %f = s32[32] call-done(%f.1), sharding={replicated}\n"
		       "  ROOT %g = s32[32] call(%f), to_apply=%shared, control-predecessors={%f}");
	rewritten(hlo, ASYNC, NULL, false);
}

TEST(hlo_pass, marked_instructions_go_to_the_host_together)
{
	accel_hlo *hlo = parsed("fused {" P(p, 0) "n" V "negate(p)" MARK "}\n" MAIN(
		M MARK "f" V "fusion(x), calls=fused\n" H(h, f) MARK
		"a" V "add(m, h)" MARK "r" V "add(a, a)" MARK
		"t = (s32[32], s32[32]) tuple(a, r)" MARK));
	const char *text = rewritten(hlo, ASYNC, NULL, true);

	CHECK_CONTAINS(text, "%host_compute.1 {\n"
			     "  %x = s32[32] parameter(0)\n"
			     "  %h = s32[32] parameter(1)\n"
			     "  %two = s32[] constant(2)\n"
			     "  %b = s32[32] broadcast(%two), dimensions={}\n"
			     "  %m = s32[32] multiply(%x, %b)" MARK
			     "  ROOT %a = s32[32] add(%m, %h)" MARK "}" ON_HOST);
	CHECK_CONTAINS(text, "call-start(%x, %h), to_apply=%host_compute.1");
	CHECK_CONTAINS(text, "call-start(%a), to_apply=%host_compute.2");
	CHECK_EQ(occurrences(text, "call-start"), 2);
	rewritten(hlo, ASYNC, NULL, false);
}

#define EFFECT(name, x) #name V "custom-call(" #x "), custom_call_has_side_effect=true"

TEST(hlo_pass, calls_with_effects_keep_their_order)
{
	accel_hlo *hlo = parsed(
		MAIN(P(x, 0) EFFECT(first, x) MARK EFFECT(second, x) "\nr" V "negate(first)" MARK));

	CHECK_CONTAINS(rewritten(hlo, ASYNC, NULL, true),
		       "%first = s32[32] call-done(%first.1)\n  %second = ");
}

TEST(hlo_pass, a_wide_sum_is_split_into_calls_that_can_be_loaded)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	fputs("ENTRY main {" P(s0, 0), out);
	for (int i = 0; i < 300; i++)
		fprintf(out, "n%1$d" V "negate(s0)\ns%2$d" V "add(s%1$d, n%1$d)" MARK, i, i + 1);
	fputs("}", out);
	fclose(out);

	accel_hlo *hlo = parsed("%s", text);

	free(text);
	CHECK_OK(accel_hlo_run_pass(hlo, ASYNC, NULL, 0, NULL));
	CHECK_EQ(hlo->count, 1 + 2 * 3); /* a body and a wrapper for each call */
	for (size_t i = 0; i < hlo->count; i++)
		CHECK(hlo->computations[i]->parameter_count <= 128);
}

TEST(hlo_pass, a_chain_of_calls_may_be_as_long_as_the_module)
{
	const int length = 50000;
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	fputs(MAIN(P(x, 0) CALL(a, f0, x) MARK CALL(b, f0, a)), out);
	for (int i = 0; i < length; i++)
		fprintf(out, "f%d {" P(p, 0) "c" V "call(p), to_apply=f%d }\n", i, i + 1);
	fprintf(out, "f%d {" P(p, 0) "}", length);
	fclose(out);

	accel_hlo *hlo = parsed("%s", text);

	free(text);
	CHECK_OK(accel_hlo_run_pass(hlo, ASYNC, NULL, 0, NULL));
	CHECK_EQ(hlo->entry->depth, length + 3);
	CHECK_EQ(hlo->count, 2 * (length + 1) + 2);
}
