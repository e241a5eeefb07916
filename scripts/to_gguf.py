"""Converts a Hugging Face checkpoint (Llama, SmolLM3, Qwen2 or Qwen3) to 8-bit GGUF.

    python to_gguf.py CHECKPOINT_FOLDER OUT.gguf

llama.cpp's own converter needs PyTorch, a download larger than the models this is for.
"""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

Config = dict[str, Any]
Weights = NDArray[np.float32]

# model_type -> llama.cpp's architecture and its name for the tokenizer's splitting rule.
FAMILIES = {
    "llama": (gguf.MODEL_ARCH.LLAMA, "smollm"),
    "smollm3": (gguf.MODEL_ARCH.SMOLLM3, "smaug-bpe"),
    "qwen2": (gguf.MODEL_ARCH.QWEN2, "qwen2"),
    "qwen3": (gguf.MODEL_ARCH.QWEN3, "qwen2"),
}
INTERLEAVED = {gguf.MODEL_ARCH.LLAMA, gguf.MODEL_ARCH.SMOLLM3}


def read_tensors(folder: Path) -> Iterator[tuple[str, Weights]]:
    """Yields each tensor of a checkpoint as float32."""
    for shard in sorted(folder.glob("*.safetensors")):
        yield from read_shard(shard)


def read_shard(path: Path) -> Iterator[tuple[str, Weights]]:
    """The safetensors package cannot give numpy bfloat16."""
    data = np.memmap(path, mode="r")
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    for name, info in json.loads(data[8:start].tobytes()).items():
        if name == "__metadata__" or name.endswith("position_ids"):
            continue
        begin, end = info["data_offsets"]
        raw = data[start + begin : start + end]
        if info["dtype"] == "BF16":
            raw = raw.view(np.uint16).astype(np.uint32) << 16
        elif info["dtype"] != "F32":
            sys.exit(f"{path}: {name} is {info['dtype']}; only BF16 and F32 checkpoints are supported")
        yield name, raw.view(np.float32).reshape(info["shape"])


def interleave(weights: Weights, heads: int) -> Weights:
    """Reorders rotary pairs from Hugging Face's split halves to llama.cpp's neighbours."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def add_shape(out: gguf.GGUFWriter, config: Config) -> None:
    head = config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"]
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_block_count(config["num_hidden_layers"])
    out.add_head_count(config["num_attention_heads"])
    out.add_head_count_kv(config["num_key_value_heads"])
    out.add_key_length(head)
    out.add_value_length(head)
    out.add_rope_freq_base(config["rope_theta"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])
    out.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)


def add_vocabulary(out: gguf.GGUFWriter, folder: Path, size: int, splitter: str) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_text(encoding="utf-8"))
    tokens = [f"[PAD{i}]" for i in range(size)]
    kinds = [gguf.TokenType.UNUSED] * size
    for text, i in tokenizer["model"]["vocab"].items():
        tokens[i], kinds[i] = text, gguf.TokenType.NORMAL
    for added in tokenizer["added_tokens"]:
        tokens[added["id"]] = added["content"]
        kinds[added["id"]] = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre(splitter)
    out.add_token_list(tokens)
    out.add_token_types(kinds)
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(out)


def add_tensors(out: gguf.GGUFWriter, folder: Path, config: Config, arch: gguf.MODEL_ARCH) -> None:
    names = gguf.get_tensor_name_map(arch, config["num_hidden_layers"])
    rotary = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, weights in read_tensors(folder):
        if arch in INTERLEAVED and (heads := rotary.get(name.split(".")[-2])):
            weights = interleave(weights, heads)
        kind = gguf.GGMLQuantizationType.Q8_0 if weights.ndim == 2 else gguf.GGMLQuantizationType.F32
        target = names.get_name(name, try_suffixes=(".weight", ".bias"))
        out.add_tensor(target, gguf.quants.quantize(weights, kind), raw_dtype=kind)


def save(out: gguf.GGUFWriter) -> None:
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


def convert(folder: Path, target: Path) -> None:
    config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    arch, splitter = FAMILIES[config["model_type"]]
    out = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[arch], use_temp_file=True)
    add_shape(out, config)
    add_vocabulary(out, folder, config["vocab_size"], splitter)
    add_tensors(out, folder, config, arch)
    save(out)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
