"""llama.cpp from conda-forge, on a small model with random weights."""

import random
import shutil
import struct
from pathlib import Path

from session import ROOT, Session, find, require, require_scoria

WIDTH, HIDDEN, HEADS, LAYERS = 256, 512, 4, 2
TOKENS = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256))]
TOKEN_KINDS = [2, 3, 3] + [6] * 256  # unknown, control, byte
QUANTISATIONS = ("F16", "Q8_0", "Q4_K_M")
# After the second of three chunks: the last lines of the log can be lost at exit.
PERPLEXITY = r"\[2\]([^,]+),"
ALIGNMENT = 32
GGUF_VERSION = 3
UINT32, INT32, FLOAT32, STRING, ARRAY = 4, 5, 6, 8, 9


def string(text: str) -> bytes:
    return struct.pack("<Q", len(text.encode())) + text.encode()


def metadata() -> dict[str, bytes]:
    counts = {"context_length": 256, "embedding_length": WIDTH, "block_count": LAYERS, "feed_forward_length": HIDDEN,
              "attention.head_count": HEADS, "attention.head_count_kv": HEADS}
    return {f"llama.{name}": struct.pack("<II", UINT32, count) for name, count in counts.items()} | {
        "general.architecture": struct.pack("<I", STRING) + string("llama"),
        "llama.attention.layer_norm_rms_epsilon": struct.pack("<If", FLOAT32, 1e-5),
        "tokenizer.ggml.model": struct.pack("<I", STRING) + string("llama"),
        "tokenizer.ggml.tokens": struct.pack("<IIQ", ARRAY, STRING, len(TOKENS)) + b"".join(map(string, TOKENS)),
        "tokenizer.ggml.token_type": struct.pack(f"<IIQ{len(TOKENS)}i", ARRAY, INT32, len(TOKENS), *TOKEN_KINDS),
    }


def shapes() -> dict[str, tuple[int, ...]]:
    layer = {"attn_norm": (WIDTH,), "ffn_norm": (WIDTH,), "ffn_gate": (WIDTH, HIDDEN), "ffn_up": (WIDTH, HIDDEN),
             "ffn_down": (HIDDEN, WIDTH), **{f"attn_{part}": (WIDTH, WIDTH) for part in ("q", "k", "v", "output")}}
    return {"token_embd": (WIDTH, len(TOKENS)), "output_norm": (WIDTH,), "output": (WIDTH, len(TOKENS)),
            **{f"blk.{index}.{name}": shape for index in range(LAYERS) for name, shape in layer.items()}}


def write_model(file: Path) -> None:
    """The weights are large enough that the predictions are far from uniform, and so depend on every layer."""
    generator = random.Random(1)
    header = b"GGUF" + struct.pack("<IQQ", GGUF_VERSION, len(shapes()), len(metadata()))
    header += b"".join(string(name) + value for name, value in metadata().items())
    data = b""
    for name, shape in shapes().items():
        header += string(f"{name}.weight") + struct.pack(f"<I{len(shape)}QIQ", len(shape), *shape, 0, len(data))
        count, mean = (shape[0], 1) if len(shape) == 1 else (shape[0] * shape[1], 0)
        data += struct.pack(f"<{count}f", *(generator.gauss(mean, 1.5 / shape[0] ** 0.5) for _ in range(count)))
    file.write_bytes(header + bytes(-len(header) % ALIGNMENT) + data)


def install(session: Session) -> Path:
    prefix = ROOT / "build-apps/llama.cpp"
    if not (prefix / "bin/llama-perplexity").exists():
        require(shutil.which("micromamba"), "installing llama.cpp needs micromamba")
        session.run(["micromamba", "create", "-y", "-p", prefix, "-c", "conda-forge", "llama.cpp=*=cpu*"])
    return prefix / "bin"


def perplexity(session: Session) -> str:
    programs = install(session)
    write_model(session.folder / "source.gguf")
    worst = 0.0
    for quantisation in QUANTISATIONS:
        session.run([programs / "llama-quantize", "source.gguf", "model.gguf", quantisation])
        command: list[str | Path] = [programs / "llama-perplexity", "-v", "-m", "model.gguf", "-f", ROOT / "LICENSE",
                                     "-c", "128", "-b", "128", "--chunks", "3", "--no-warmup"]
        expected = float(find(PERPLEXITY, session.run([*command, "--device", "none"])))
        # A batch of one token takes the matrix-vector kernels that generating text uses.
        for batch in ("128", "1"):
            log = session.run([*command, "-ngl", "99", "-ub", batch], session.device, GGML_VK_VISIBLE_DEVICES="0")
            require_scoria("using device Vulkan0", log)
            actual = float(find(PERPLEXITY, log))
            require(abs(actual / expected - 1) < 0.01, f"{quantisation} has perplexity {actual}, not {expected}")
            worst = max(worst, abs(actual / expected - 1))
    return f"perplexity within {worst:.2%} of its CPU back end, for {', '.join(QUANTISATIONS)}"
