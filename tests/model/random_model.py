"""Tiny GGUF files of real architectures. Their weights are random, so their answers are noise."""

import struct

import gguf
import numpy as np

VOCABULARY = "ggml-vocab-qwen2.gguf"
TEMPLATES = {
    "qwen2": "Qwen-Qwen2.5-7B-Instruct.jinja",
    "qwen35": "Qwen3.5-4B.jinja",
    "lfm2": "LFM2.5-Instruct.jinja",
    "granitehybrid": "ibm-granite-granite-4.0.jinja",
    "mamba2": "Qwen-Qwen2.5-7B-Instruct.jinja",  # with no attention at all
}
CONTROL = ["<|endoftext|>", "<|im_start|>", "<|im_end|>", "<|start_of_role|>", "<|end_of_role|>"]
FEW = 2000  # tokens, for all but Qwen2.5-Coder

WIDTH, HEADS, KEY_HEADS, HEAD = 32, 2, 1, 16
INNER, STATE, STATE_HEADS, KERNEL = 64, 16, 4, 4
ATTENDS = (False, True, False)  # by layer, in a hybrid

FEED = {f"ffn_{name}.weight": (WIDTH, WIDTH) for name in ("gate", "up", "down")}
NORMS = {"attn_norm.weight": (WIDTH,), "ffn_norm.weight": (WIDTH,)}
HEAD_NORMS = {"attn_q_norm.weight": (HEAD,), "attn_k_norm.weight": (HEAD,)}
ATTENTION = {
    "attn_q.weight": (WIDTH, WIDTH),
    "attn_k.weight": (KEY_HEADS * HEAD, WIDTH),
    "attn_v.weight": (KEY_HEADS * HEAD, WIDTH),
    "attn_output.weight": (WIDTH, WIDTH),
}
BIASES = {f"attn_{name}.bias": ATTENTION[f"attn_{name}.weight"][:1] for name in "qkv"}
MIXED = INNER + 2 * STATE
STATE_SPACE = {
    "ssm_conv1d.weight": (MIXED, KERNEL),
    "ssm_dt.bias": (STATE_HEADS,),
    "ssm_out.weight": (WIDTH, INNER),
}
MAMBA = STATE_SPACE | {
    "attn_norm.weight": (WIDTH,),
    "ssm_in.weight": (INNER + MIXED + STATE_HEADS, WIDTH),
    "ssm_conv1d.bias": (MIXED,),
    "ssm_a": (STATE_HEADS, 1),
    "ssm_d": (STATE_HEADS, 1),
    "ssm_norm.weight": (1, INNER),
}
DELTA_NET = STATE_SPACE | {
    "attn_qkv.weight": (MIXED, WIDTH),
    "attn_gate.weight": (INNER, WIDTH),
    "ssm_a": (STATE_HEADS,),
    "ssm_alpha.weight": (STATE_HEADS, WIDTH),
    "ssm_beta.weight": (STATE_HEADS, WIDTH),
    "ssm_norm.weight": (STATE,),
}
CONVOLUTION = {
    "shortconv.conv.weight": (WIDTH, KERNEL),
    "shortconv.in_proj.weight": (3 * WIDTH, WIDTH),
    "shortconv.out_proj.weight": (WIDTH, WIDTH),
}


def layer(architecture, attends):
    """The shapes of its tensors."""
    match architecture:
        case "qwen2":
            return NORMS | FEED | ATTENTION | BIASES
        case "qwen35":
            norms = {"attn_norm.weight": (WIDTH,), "post_attention_norm.weight": (WIDTH,)}
            gated = ATTENTION | HEAD_NORMS | {"attn_q.weight": (2 * WIDTH, WIDTH)}
            return norms | FEED | (gated if attends else DELTA_NET)
        case "lfm2":
            return NORMS | FEED | (ATTENTION | HEAD_NORMS if attends else CONVOLUTION)
        case "granitehybrid":
            return NORMS | FEED | (ATTENTION if attends else MAMBA)
    return MAMBA


def write(path, architecture, source):
    """`source` is the folder with the vocabulary and the templates."""
    writer = gguf.GGUFWriter(path, architecture)
    describe_network(writer, architecture)
    size = describe_tokenizer(writer, architecture, source)
    last_norm = "token_embd_norm" if architecture == "lfm2" else "output_norm"
    shapes = {f"{last_norm}.weight": (WIDTH,)}
    for number, attends in enumerate(ATTENDS):
        shapes |= {f"blk.{number}.{name}": s for name, s in layer(architecture, attends).items()}
    random = np.random.default_rng(0)
    for name, shape in shapes.items():
        writer.add_tensor(name, weights(name, shape, random).astype(np.float32))
    for name in ("token_embd.weight", "output.weight"):
        writer.add_tensor(name, random.standard_normal((size, WIDTH), np.float32) / 2)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def weights(name, shape, random):
    if "norm" in name:
        return np.ones(shape)
    if name.endswith("ssm_a"):  # a slow decay, so that a wrong state still shows many tokens later
        return -random.uniform(0.002, 0.05, shape)
    return random.standard_normal(shape) / np.sqrt(shape[-1])


def describe_network(writer, architecture):
    writer.add_block_count(len(ATTENDS))
    writer.add_context_length(512)
    writer.add_embedding_length(WIDTH)
    writer.add_layer_norm_rms_eps(1e-6)
    if architecture != "mamba2":
        writer.add_feed_forward_length(WIDTH)
        writer.add_head_count(HEADS)
        by_layer = architecture in ("lfm2", "granitehybrid")
        writer.add_head_count_kv([KEY_HEADS * a for a in ATTENDS] if by_layer else KEY_HEADS)
    if architecture == "qwen35":
        writer.add_full_attention_interval(2)
        writer.add_rope_dimension_sections([3, 3, 2, 0])
    if architecture == "lfm2":
        writer.add_shortconv_l_cache(KERNEL)
    elif architecture != "qwen2":
        writer.add_ssm_conv_kernel(KERNEL)
        writer.add_ssm_inner_size(INNER)
        writer.add_ssm_state_size(STATE)
        writer.add_ssm_time_step_rank(STATE_HEADS)
        writer.add_ssm_group_count(1)


def describe_tokenizer(writer, architecture, source):
    """Returns the number of tokens."""
    data = (source / VOCABULARY).read_bytes()
    few = None if architecture == "qwen2" else FEW
    tokens, merges = strings(data, "tokens", few), strings(data, "merges", few and few - 256)
    tokens += CONTROL if few else []
    kinds = [
        "CONTROL" if token in CONTROL else "UNUSED" if token.startswith("[PAD") else "NORMAL"
        for token in tokens
    ]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("qwen2")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType[kind].value for kind in kinds])
    writer.add_token_merges(merges)
    writer.add_bos_token_id(tokens.index("<|endoftext|>"))
    writer.add_eos_token_id(tokens.index("<|im_end|>"))
    writer.add_add_bos_token(architecture == "lfm2")
    writer.add_chat_template((source / TEMPLATES[architecture]).read_text())
    return len(tokens)


def strings(data, name, limit):
    """A list in a GGUF file's header, for which `gguf.GGUFReader` needs many seconds."""
    key = f"tokenizer.ggml.{name}".encode()
    at = data.index(key) + len(key) + 8  # past the types of the list and of its items
    (count,) = struct.unpack_from("<Q", data, at)
    found, at = [], at + 8
    for _ in range(limit or count):
        (length,) = struct.unpack_from("<Q", data, at)
        at += 8 + length
        found.append(data[at - length : at].decode())
    return found
