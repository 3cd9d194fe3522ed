"""A small transformer on a mesh of four CPU devices, fed by a tokenizer with deep Python stacks."""

import itertools
import random
import time
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

from tools.workers.options import announce_when_warm, exit_with_parent, parse_options

LAYERS, WIDTH, HEADS, LENGTH, BATCH, WORDS = 6, 32, 4, 48, 4, 128


def norm(x: Any) -> Any:
    return x * jax.lax.rsqrt(jnp.mean(x * x, axis=-1, keepdims=True) + 1e-6)


def block(x: Any, weights: Any) -> Any:
    with jax.named_scope("attention"):
        q, k, v = ((norm(x) @ weights[name]).reshape(BATCH, LENGTH, HEADS, -1) for name in "qkv")
        mixed = jax.nn.dot_product_attention(q, k, v, is_causal=True)
        x += mixed.reshape(x.shape) @ weights["out"].T
    with jax.named_scope("mlp"):
        return x + jax.nn.gelu(norm(x) @ weights["up"]) @ weights["down"].T


def loss(model: Any, tokens: Any) -> Any:
    x = model["embedding"][tokens]
    for number, weights in enumerate(model["layers"]):
        with jax.named_scope(f"layer_{number}"):
            x = block(x, weights)
    scores = jax.nn.log_softmax(norm(x) @ model["embedding"].T)
    return -jnp.take_along_axis(scores[:, :-1], tokens[:, 1:, None], axis=-1).mean()


def train_step(model: Any, tokens: Any) -> Any:
    return jax.tree.map(lambda w, g: w - 0.01 * g, model, jax.grad(loss)(model, tokens))


def tokenize(words: list[str]) -> list[int]:
    """It recurses once for each word, as a parser may."""
    return [sum(map(ord, words[0].lower())) % WORDS, *tokenize(words[1:])] if words else []


def load_batch() -> Any:
    lines = [[str(random.getrandbits(20)) for _ in range(LENGTH)] for _ in range(BATCH)]
    return np.array([tokenize(words) for words in lines], dtype=np.int32)


def main() -> None:
    options = parse_options()
    exit_with_parent()
    jax.config.update("jax_num_cpu_devices", 4)
    jax.profiler.start_server(options.profiler_port)
    mesh = Mesh(np.array(jax.devices()).reshape(2, 2), ("data", "model"))
    chance = np.random.default_rng(0)

    def matrix(rows: int, columns: int) -> Any:
        values = chance.normal(0, 0.05, (rows, columns)).astype(np.float32)
        return jax.device_put(values, NamedSharding(mesh, P(None, "model")))

    widths = dict.fromkeys(["q", "k", "v", "out"], WIDTH) | dict.fromkeys(["up", "down"], 4 * WIDTH)
    layers = [{name: matrix(WIDTH, n) for name, n in widths.items()} for _ in range(LAYERS)]
    model = {"embedding": matrix(WORDS, WIDTH), "layers": layers}
    update = jax.jit(train_step, out_shardings=jax.tree.map(lambda w: w.sharding, model))
    for step in itertools.count():
        with jax.profiler.StepTraceAnnotation("train", step_num=step):
            with jax.profiler.TraceAnnotation("load_batch"):
                time.sleep(options.input_seconds)
                tokens = jax.device_put(load_batch(), NamedSharding(mesh, P("data")))
            model = jax.block_until_ready(update(model, tokens))
        announce_when_warm(step)


if __name__ == "__main__":
    main()
