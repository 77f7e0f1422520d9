# SPDX-License-Identifier: MIT
"""accelctl opt against what JAX prints and what XLA's own parser accepts."""

import os
import re
import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from jax.experimental.compute_on import compute_on, compute_on2
from jaxlib import _hlo, _jax

ACCELCTL = os.path.abspath(os.environ["ACCELCTL"])
ASYNC = "host-compute-to-async"
ELIDE = "host-offloading-prepare-elide-move-to-host"
CONVERT = "host-offloading-prepare-convert-to-custom-call"
X = np.arange(32, dtype=np.float32).reshape(4, 8) / 16
on_host = compute_on("device_host")


def accelctl_opt(content, *passes):
    command = [ACCELCTL, "opt", "-", *(f"--pass={name}" for name in passes)]
    return subprocess.run(command, input=content, capture_output=True, timeout=60, check=False)


def opt(text, *passes):
    result = accelctl_opt(text.encode(), *passes)
    assert (result.returncode, result.stderr) == (0, b"")
    return result.stdout.decode()


def as_xla_reads(text):
    return _hlo.hlo_module_from_text(text).to_string()


def check_round_trip(text):
    printed = opt(text)
    assert as_xla_reads(printed) == as_xla_reads(text)
    assert opt(printed) == printed


def odd_names(x):
    with jax.named_scope('a "b" \\ {c}, /* d */ // é\n'):
        return jnp.sin(x)


def constants(x):
    values = [
        np.array([np.inf, -np.inf, np.nan, -0.0, 1e-40], np.float32),
        np.array([[True], [False]]),
        np.array([1 + 2j, -3j], np.complex64),
        np.array([1.5, -2], jnp.bfloat16),
        np.array([1, 2], jnp.float8_e4m3fn),
        np.array([1, -2], jnp.int4),
        np.arange(300, dtype=np.int32).reshape(2, 3, 50),
    ]
    return [value * x[0, 0].astype(value.dtype) for value in values]


def ffi(x):
    call = jax.ffi.ffi_call("lapack_spotrf_ffi", x, input_output_aliases={0: 0})
    return call(x, text='} "{ // \\', eps=np.float32(0.5), list=np.arange(200), sub={"a": 1})


def conv(x):
    image = x.reshape(1, 2, 4, 4)
    return lax.conv_general_dilated(image, jnp.full((3, 2, 2, 2), x[0, 0]), (1, 2), "SAME")


def pool(x):
    return lax.reduce_window(x, -jnp.inf, lax.max, (2, 2), (2, 1), "SAME").sum()


PROGRAMS = {
    "attention": lambda x: jax.nn.softmax(x @ x.T) @ x,
    "callback": lambda x: jax.pure_callback(np.sin, x, x),
    "cond": lambda x: lax.cond(x[0, 0] > 0, jnp.sin, jnp.cos, x),
    "constants": constants,
    "conv": conv,
    "fft": jnp.fft.rfft2,
    "gather": lambda x: x[jnp.argmax(x, 0), 1:7:2],
    "linalg": lambda x: (jnp.linalg.qr(x), jnp.linalg.solve(x @ x.T, x)),
    "many_results": lambda x: [x + i for i in range(12)],
    "nothing": lambda x: (),
    "odd_names": odd_names,
    "pad": lambda x: lax.pad(x, x[0, 0], ((1, -1, 2), (0, 3, 0))),
    "pool_gradient": jax.grad(pool),
    "print": lambda x: jax.debug.print("{}", x, ordered=True),
    "random": lambda x: x + jax.random.normal(jax.random.key(1), x.shape),
    "remat": jax.grad(lambda x: jax.checkpoint(jnp.tanh)(x).sum()),
    "scan": lambda x: lax.scan(lambda c, row: (c + row, jnp.cumsum(c)), x[0], x),
    "scatter": lambda x: x.at[jnp.array([0, 2]), 1].add(3.0),
    "sort": lambda x: (jnp.argsort(x), lax.top_k(x, 2)),
    "switch": lambda x: lax.switch(x[0, 0].astype(int), [jnp.sin, jnp.cos, jnp.exp], x),
    "while": lambda x: lax.while_loop(lambda y: y.sum() < 99, lambda y: y * 2, x),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_programs_survive(name):
    lowered = jax.jit(PROGRAMS[name]).lower(X)
    check_round_trip(lowered.as_text("hlo"))
    check_round_trip(lowered.as_text("hlo", debug_info=True))
    check_round_trip(lowered.compile().as_text())


def test_ffi_attributes_and_donation_survive():
    check_round_trip(jax.jit(ffi, donate_argnums=0).lower(X).as_text("hlo"))


def test_every_print_style_survives():
    text = jax.jit(PROGRAMS["scan"]).lower(X).compile().as_text()
    module = _hlo.hlo_module_from_text(text)
    for flag in ["print_operand_shape", "print_percent", "print_program_shape", "print_metadata"]:
        options = _hlo.HloPrintOptions()
        setattr(options, flag, not getattr(options, flag))
        check_round_trip(module.to_string(options))
    check_round_trip(module.to_string(_hlo.HloPrintOptions.short_parsable()))


START = "((f32[2]{0}), f32[2]{0}, u32[])"


@pytest.mark.parametrize(
    "line",
    [
        'c = f32[2] custom-call(p), custom_call_target="x", literal=s32[2]{0} {1, 2}',
        'c = f32[2] custom-call(p), literal=f32[]{:T(128)} -inf, custom_call_target="x"',
        'c = f32[2] negate(p), frontend_attributes={a={"x":"}\\u00e9"},b.c-d="\\303\\251"}',
        'c = f32[2] negate(p), origin={{"v"}}, backend_config={"url":"file://x"}',
        "c = f32[2] all-reduce(p), replica_groups=[2,2]<=[2,2]T(1,0), to_apply=sum",
        "c = f32[2] all-reduce(p), replica_groups=mesh['a'=2,'b'=2] {'a'}, to_apply=sum",
        'c = b(f32[2]{0}) custom-call(p), custom_call_target="Pin"',
        'c = f32[<=2,?]{1,0:T(2,*)E(32)S(1)} custom-call(p), custom_call_target="x"',
        "s = (f32[2], f32[2], u32[]) copy-start(p) d = f32[2] copy-done(s)",
        f"s = {START} sine-start(p) u = {START} sine-update(s) d = f32[2] sine-done(u)",
        "%inf = f32[2] negate(p) %nan = f32[2] negate(p), control-predecessors={%inf}",
    ],
)
def test_forms_from_other_back_ends_survive(line):
    reducer = "sum { a = f32[] parameter(0) b = f32[] parameter(1) c = f32[] add(a, b) }"
    check_round_trip(f"HloModule m\n{reducer}\nENTRY e {{\np = f32[2] parameter(0)\n{line}\n}}")


SHARDED = """
import jax, jax.numpy as jnp
from jax.sharding import AxisType, NamedSharding, PartitionSpec as P
mesh = jax.make_mesh((2, 2), ("a", "b"), (AxisType.Auto,) * 2)
def local(x):
    x = jax.lax.ppermute(jax.lax.psum(x, "b"), "a", [(0, 1), (1, 0)])
    return jax.lax.all_gather(x, "b", axis=1, tiled=True)
def f(x):
    x = jax.shard_map(local, mesh=mesh, in_specs=P("a", "b"), out_specs=P("a", "b"))(x)
    return jax.lax.with_sharding_constraint(x @ x.T, NamedSharding(mesh, P(None, "a")))
lowered = jax.jit(f, in_shardings=NamedSharding(mesh, P("a", "b"))).lower(jnp.ones((4, 8)))
lowered.compile()
"""


def test_dumps_of_a_sharded_program_survive_after_every_pass(tmp_path):
    flags = "--xla_force_host_platform_device_count=4 --xla_dump_hlo_pass_re=.*"
    env = {**os.environ, "XLA_FLAGS": f"{flags} --xla_dump_to={tmp_path}"}
    subprocess.run([sys.executable, "-c", SHARDED], env=env, timeout=120, check=True)
    texts = {path.read_text() for path in tmp_path.glob("*jit_f.*.txt")}
    modules = [text for text in texts if text.startswith("HloModule")]
    assert any("all-gather" in text and "is_scheduled" in text for text in modules)
    for text in modules:
        check_round_trip(text)


def test_stablehlo_gets_advice():
    lowered = jax.jit(jnp.sin).lower(X)
    bytecode = jax.export.export(jax.jit(jnp.sin))(X).mlir_module_serialized
    generic = lowered.compiler_ir().operation.get_asm(print_generic_op_form=True)
    texts = [lowered.as_text(), lowered.as_text(debug_info=True), generic]
    for content in [bytecode, *(text.encode() for text in texts)]:
        result = accelctl_opt(content)
        assert result.returncode == 1
        assert b"StableHLO" in result.stderr and b'as_text("hlo")' in result.stderr


@jax.jit
def layer(x):
    return jax.nn.relu(x * x) + 1


def with_memory_space(x):
    space = jax.memory.Space.Device
    return compute_on2(layer, compute_type="device_host", out_memory_spaces=space)(x) + x


# Each with the number of host calls that it should end up with.
OFFLOADED = {
    "call": (lambda x: on_host(layer)(x * 2) + layer(x), 1),
    "two_calls": (lambda x: on_host(layer)(on_host(layer)(x) - x), 2),
    "instructions": (lambda x: on_host(lambda y: y * y + 1)(x * 2) + x, 1),
    "shared_value": (on_host(lambda x: (y := x * x, y + x * 3)), 2),
    "reduction": (lambda x: on_host(jnp.sum)(x) + on_host(lambda y: y.max(0))(x), 2),
    "in_a_loop": (lambda x: lax.fori_loop(0, 3, lambda i, y: on_host(layer)(y) / 4, x), 1),
    "loop": (on_host(jax.jit(lambda x: lax.fori_loop(0, 3, lambda i, y: layer(y) / 4, x))), 1),
    "memory_space": (with_memory_space, 1),
}


@pytest.mark.parametrize("name", OFFLOADED)
def test_xla_reads_offloaded_programs(name):
    function, calls = OFFLOADED[name]
    text = jax.jit(function).lower(X).as_text("hlo", debug_info=True)
    started = opt(text, ASYNC)
    assert len(re.findall(r" call-start\(.*thread=\"host\"", as_xla_reads(started))) == calls
    assert opt(started, ASYNC) == started
    converted = opt(started, ELIDE, CONVERT)
    in_one_go = opt(text, ASYNC, ELIDE, CONVERT)
    assert as_xla_reads(in_one_go).count('custom_call_target="HostExecute"') == calls
    assert as_xla_reads(converted).count('custom_call_target="HostExecute"') == calls
    check_round_trip(as_xla_reads(started))
    check_round_trip(as_xla_reads(converted))


def as_plain_calls(text):
    """XLA's CPU compiler has no host thread, so each start and its done become a call again."""
    start = r"%(\S+) = .* call-start(\(.*?\)), (to_apply=[^,\s]+).*\n"
    done = r"  (.*) call-done\(%\1\).*"
    text = re.sub(start + done, r"\4 call\2, \3", text)
    return text.replace(', execution_thread="host"', "")


def run_with_xla(text):
    device = jax.devices("cpu")[0]
    proto = _hlo.hlo_module_from_text(text).as_serialized_hlo_module_proto()
    program = _jax.mlir.hlo_to_stablehlo(proto)
    executable = device.client.compile_and_load(program, [device], _jax.CompileOptions())
    return executable.execute([jax.device_put(X, device)])


@pytest.mark.parametrize("name", OFFLOADED)
def test_offloaded_programs_keep_their_results(name):
    function = jax.jit(OFFLOADED[name][0])
    got = run_with_xla(as_plain_calls(opt(function.lower(X).as_text("hlo"), ASYNC)))
    for ours, theirs in zip(got, jax.tree.leaves(function(X)), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-6)
