"""Serve SmolLM2-135M-Instruct on the loopback interface with llama.cpp, to try enrichment without an account.

The first run downloads the publisher's checkpoint (270 MB) and converts it to GGUF in the cache folder, which takes
the development extras. Options that are not listed here go to llama-server, as in `--threads 1`.
"""

import argparse
import os
import shutil
from pathlib import Path

from minicontiguard.system.files import atomic, cache_dir, read_json

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
REVISION = "12fd25f77366fa6b3b4b768ec3050bf629380bac"
ALIAS = "smollm2-135m"
SLOTS = 4  # as many as the client's calls at once
CONTEXT = 4096  # tokens for each slot


def convert(folder: Path, path: Path) -> None:
    """Write a SmolLM2 checkpoint as GGUF, with 8-bit matrices. conda-forge's llama.cpp comes with no converter."""
    import gguf
    from safetensors.torch import load_file

    config = read_json(folder / "config.json")
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])

    tokenizer = read_json(folder / "tokenizer.json")
    vocabulary, special = tokenizer["model"]["vocab"], {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(read_json(folder / "tokenizer_config.json")["chat_template"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head = config["hidden_size"] // config["num_attention_heads"]
    for name, tensor in load_file(folder / "model.safetensors").items():
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # The checkpoint rotates feature i of a head with feature i + head/2; llama.cpp rotates neighbours.
            tensor = tensor.unflatten(0, (-1, 2, head // 2)).transpose(1, 2).flatten(0, 2)
        kind = gguf.GGMLQuantizationType.Q8_0 if tensor.ndim == 2 else gguf.GGMLQuantizationType.F32
        theirs = names[name.removesuffix(".weight")] + ".weight"
        writer.add_tensor(theirs, gguf.quantize(tensor.float().numpy(), kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def model_file() -> Path:
    path = cache_dir() / "gguf" / f"{ALIAS}-{REVISION[:8]}-q8_0.gguf"
    if not path.exists():
        from huggingface_hub import snapshot_download

        needed = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
        with atomic(path) as scratch:
            convert(Path(snapshot_download(MODEL, revision=REVISION, allow_patterns=needed)), scratch)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--server", default=os.environ.get("LLAMA_SERVER", "llama-server"), help="the program to run")
    parser.add_argument("--port", type=int, default=8080)
    args, others = parser.parse_known_args()
    program = shutil.which(args.server)
    if program is None:
        parser.error(f"found no {args.server}; install llama.cpp, or give its llama-server in --server or LLAMA_SERVER")
    options = {
        "--model": model_file(),
        "--alias": ALIAS,
        "--host": "127.0.0.1",
        "--port": args.port,
        "--parallel": SLOTS,
        "--ctx-size": SLOTS * CONTEXT,
        "--cache-ram": 0,  # comments do not recur, and each slot keeps the fixed part of the prompt anyway
    }
    print(f"Use it with: --llm-url http://127.0.0.1:{args.port}/v1 --llm-model {ALIAS}", flush=True)
    os.execv(program, [program, *(str(part) for option in options.items() for part in option), *others])


if __name__ == "__main__":
    main()
