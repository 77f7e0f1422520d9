# SPDX-License-Identifier: MIT
"""Writes the GGUF files of the tests and the benchmark.

models.py NAME FILE

NAME is tiny, adapter (a LoRA for it), recurrent, or a Llama on Hugging Face that has
SmolLM2's tokenizer.
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np

WIDTH, HIDDEN, LAYERS, HEADS, KV_HEADS = 128, 256, 2, 4, 2
SPECIAL = ["<unk>", "<s>", "</s>"]
# Any text can be spelt in bytes. The words are what keeps a random model's output valid UTF-8.
BYTES = [f"<0x{byte:02X}>" for byte in range(256)]
WORDS = [f"\u2581w{i}" for i in range(253)]
TOKENS = SPECIAL + BYTES + WORDS


def add(writer, name, values):
    matrix = values.ndim == 2 and not name.endswith(("conv1d.weight", "ssm_a"))
    writer.add_tensor(name, values.astype(np.float16 if matrix else np.float32))


def describe(writer, context, width, hidden, layers, heads, eps):
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_F16)
    writer.add_context_length(context)
    writer.add_embedding_length(width)
    writer.add_feed_forward_length(hidden)
    writer.add_block_count(layers)
    writer.add_head_count(heads)
    writer.add_layer_norm_rms_eps(eps)


def generate(writer, layer):
    """Gives it random weights: `layer` has the shape of each of a layer's."""
    random = np.random.default_rng(1)

    def draw(*shape):
        if len(shape) == 1:
            return random.uniform(0.5, 1.5, shape)
        return random.normal(0, 1.5 / shape[-1] ** 0.5, shape)

    kind = gguf.TokenType
    writer.add_tokenizer_model("llama")
    writer.add_token_list(TOKENS)
    writer.add_token_scores([0.0] * len(TOKENS))
    writer.add_token_types(
        [kind.UNKNOWN, kind.CONTROL, kind.CONTROL]
        + [kind.BYTE] * len(BYTES)
        + [kind.NORMAL] * len(WORDS)
    )
    output = draw(len(TOKENS), WIDTH)
    output[: -len(WORDS)] = 0
    add(writer, "token_embd.weight", draw(len(TOKENS), WIDTH))
    add(writer, "output_norm.weight", draw(WIDTH))
    add(writer, "output.weight", output)
    for i in range(LAYERS):
        for name, shape in layer.items():
            values = draw(*shape)
            add(writer, f"blk.{i}.{name}", -abs(values) / 20 if name == "ssm_a" else values)


def tiny(writer):
    describe(writer, 4096, WIDTH, HIDDEN, LAYERS, HEADS, 1e-5)
    writer.add_head_count_kv(KV_HEADS)
    narrow = WIDTH // HEADS * KV_HEADS
    layer = {
        "attn_norm.weight": (WIDTH,),
        "attn_q.weight": (WIDTH, WIDTH),
        "attn_k.weight": (narrow, WIDTH),
        "attn_v.weight": (narrow, WIDTH),
        "attn_output.weight": (WIDTH, WIDTH),
        "ffn_norm.weight": (WIDTH,),
        "ffn_gate.weight": (HIDDEN, WIDTH),
        "ffn_up.weight": (HIDDEN, WIDTH),
        "ffn_down.weight": (WIDTH, HIDDEN),
    }
    generate(writer, layer)


def adapter(writer):
    random = np.random.default_rng(2)
    writer.add_type("adapter")
    writer.add_string("adapter.type", "lora")
    writer.add_float32("adapter.lora.alpha", 4.0)
    for half, shape in ("a", (4, WIDTH)), ("b", (WIDTH, 4)):
        add(writer, f"blk.0.attn_q.weight.lora_{half}", random.normal(0, 0.3, shape))


def recurrent(writer):
    inner, state, rank, kernel = 2 * WIDTH, 16, 32, 4
    describe(writer, 4096, WIDTH, 0, LAYERS, 0, 1e-5)
    writer.add_ssm_conv_kernel(kernel)
    writer.add_ssm_inner_size(inner)
    writer.add_ssm_state_size(state)
    writer.add_ssm_time_step_rank(rank)
    layer = {
        "attn_norm.weight": (WIDTH,),
        "ssm_in.weight": (2 * inner, WIDTH),
        "ssm_conv1d.weight": (inner, kernel),
        "ssm_conv1d.bias": (inner,),
        "ssm_x.weight": (rank + 2 * state, inner),
        "ssm_dt.weight": (inner, rank),
        "ssm_dt.bias": (inner,),
        "ssm_a": (inner, state),
        "ssm_d": (inner,),
        "ssm_out.weight": (WIDTH, inner),
    }
    generate(writer, layer)


def convert_tokenizer(writer, folder):
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    numbers = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(numbers, key=numbers.get)
    kind = gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([kind.CONTROL if t in special else kind.NORMAL for t in tokens])
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)


def convert(writer, name):
    import ml_dtypes  # noqa: F401 (NumPy then knows bfloat16)
    from huggingface_hub import snapshot_download
    from safetensors.numpy import load_file

    files = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
    folder = Path(snapshot_download(name, allow_patterns=files))
    config = json.loads((folder / "config.json").read_bytes())
    if config["model_type"] != "llama":
        sys.exit(f"{name} is a {config['model_type']}, and only a llama can be converted")
    layers, heads = config["num_hidden_layers"], config["num_attention_heads"]
    sizes = [config[key] for key in ("max_position_embeddings", "hidden_size", "intermediate_size")]
    describe(writer, *sizes, layers, heads, config["rms_norm_eps"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    convert_tokenizer(writer, folder)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, layers)
    half_head = config["hidden_size"] // heads // 2
    for key, values in load_file(folder / "model.safetensors").items():
        # ggml rotates neighbours, and Transformers the two halves of a head.
        if key.endswith(("q_proj.weight", "k_proj.weight")):
            halves = values.reshape(-1, 2, half_head, values.shape[1])
            values = halves.swapaxes(1, 2).reshape(values.shape)
        add(writer, names.get_name(key, try_suffixes=[".weight"]), values)


def main(name, path):
    writer = gguf.GGUFWriter(path, "mamba" if name == "recurrent" else "llama")
    if name in ("tiny", "adapter", "recurrent"):
        globals()[name](writer)
    else:
        convert(writer, name)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
