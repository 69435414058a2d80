"""Converts SmolLM2 from the files that its makers publish to GGUF, which llama.cpp reads."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np

from agentpackage.core.data import Json

# The model's own template leaves tools out. With this before it, they cost tokens as elsewhere.
TOOLS_TEMPLATE = (
    "{% if tools %}<|im_start|>system\nYou have these tools:\n"
    "{% for tool in tools %}{{ tool | tojson }}\n{% endfor %}<|im_end|>\n{% endif %}"
)
EIGHT_BITS = gguf.GGMLQuantizationType.Q8_0


def convert(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    writer = gguf.GGUFWriter(target, "llama")
    _add_shape(writer, config)
    _add_tokenizer(writer, source, config)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    for published, weights in _tensors(source / "model.safetensors"):
        name = names.get_name(published, try_suffixes=[".weight"])
        if name.endswith(("attn_q.weight", "attn_k.weight")):
            weights = weights[_paired_rows(len(weights), head_size)]
        if weights.ndim == 1:
            writer.add_tensor(name, weights)
        else:
            writer.add_tensor(name, gguf.quantize(weights, EIGHT_BITS), raw_dtype=EIGHT_BITS)

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_shape(writer: Any, config: Json) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def _add_tokenizer(writer: Any, source: Path, config: Json) -> None:
    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    template = json.loads((source / "tokenizer_config.json").read_bytes())["chat_template"]
    ids = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(TOOLS_TEMPLATE + template)


def _tensors(file: Path) -> Iterator[tuple[str, Any]]:
    """The file is a header's length, that header as JSON, and the data. numpy has no bfloat16,
    which is the upper half of a float32."""
    with file.open("rb") as stream:
        header = json.loads(stream.read(int.from_bytes(stream.read(8), "little")))
        data = memoryview(stream.read())
    del header["__metadata__"]
    for name, entry in header.items():
        assert entry["dtype"] == "BF16"
        halves = np.frombuffer(data[slice(*entry["data_offsets"])], "<u2")
        yield name, (halves.astype("<u4") << 16).view("<f4").reshape(entry["shape"])


def _paired_rows(rows: int, head_size: int) -> list[int]:
    """A position rotates pairs of rows. As published, the two lie half a head apart, and
    llama.cpp wants them side by side."""
    half = head_size // 2
    return [
        head + row + offset
        for head in range(0, rows, head_size)
        for row in range(half)
        for offset in (0, half)
    ]
