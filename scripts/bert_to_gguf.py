"""Converts a sentence-transformers BERT checkpoint with mean pooling to GGUF.

    python bert_to_gguf.py CHECKPOINT_FOLDER OUT.gguf
"""

from __future__ import annotations

import json
import sys
from pathlib import Path

import gguf

from to_gguf import read_tensors, save


def spell(token: str) -> str:
    """llama.cpp marks the start of a word, where WordPiece marks its continuation."""
    if token.startswith("[") and token.endswith("]"):
        return token
    return token[2:] if token.startswith("##") else "\u2581" + token


def convert(folder: Path, target: Path) -> None:
    config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    vocabulary = json.loads((folder / "tokenizer.json").read_text(encoding="utf-8"))["model"]["vocab"]
    out = gguf.GGUFWriter(target, "bert")
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_block_count(config["num_hidden_layers"])
    out.add_head_count(config["num_attention_heads"])
    out.add_layer_norm_eps(config["layer_norm_eps"])
    out.add_causal_attention(False)
    out.add_pooling_type(gguf.PoolingType.MEAN)
    out.add_token_type_count(config["type_vocab_size"])
    out.add_tokenizer_model("bert")
    out.add_token_list([spell(token) for token in sorted(vocabulary, key=vocabulary.get)])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.BERT, config["num_hidden_layers"])
    for name, weights in read_tensors(folder):
        if not name.startswith("pooler."):
            out.add_tensor(names.get_name(name, try_suffixes=(".weight", ".bias")), weights)
    save(out)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
