"""Profiles JAX programs with many kinds of op, on eight CPU devices. It runs in JAX's environment.

It prints what JAX itself says of each program's memory.
"""

import json
import sys

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

RUNS = 3


def sharded(x, w):
    return jnp.tanh(x @ w).sum(0), (x @ w).T


def manual(x):
    x = lax.psum(x, "b") + lax.ppermute(x, "a", [(0, 1), (1, 0)])
    x += lax.all_gather(x, ("c", "a")).sum(0) + lax.all_to_all(x, "c", 0, 0, tiled=True)
    return x + lax.psum_scatter(x, "a", tiled=True).sum()


def varied(x, rows, kernel):
    y = lax.conv_general_dilated(
        x, kernel, (2, 1), "SAME", rhs_dilation=(1, 2), feature_group_count=2
    )
    y = lax.reduce_window(y, -jnp.inf, lax.max, (1, 1, 2, 2), (1, 1, 2, 2), "VALID")
    z = jnp.sort(jnp.pad(y, 1)[:, ::2, 1:].reshape(4, -1), axis=1)[rows].at[rows].add(1.5)
    z = lax.fori_loop(0, 5, lambda n, z: z * 0.3 + lax.dynamic_slice(z, (n, 0), (1, 2)).sum(), z)
    z = lax.cond(z.sum() > 0, lambda z: z + jnp.array([1.0, 2, 3])[:, None], jnp.cos, z)
    square = jnp.einsum("ab,cb->ac", z, z, precision="highest")
    return jnp.linalg.cholesky(square)[::-1], jnp.fft.rfft(z), lax.top_k(z, 2), jnp.argmax(z)


def main():
    jax.config.update("jax_num_cpu_devices", 8)
    mesh = Mesh(np.array(jax.devices()).reshape(2, 2, 2), ("a", "b", "c"))
    split = P(("c", "a"), "b")
    x = jax.device_put(np.ones((512, 256), "f"), NamedSharding(mesh, split))
    w = jax.device_put(np.ones((256, 128), "f"), NamedSharding(mesh, P("b", "a")))
    images = np.ones((2, 4, 64, 64), "f"), np.arange(3), np.ones((6, 2, 3, 3), "f")
    mapped = jax.shard_map(manual, mesh=mesh, in_specs=split, out_specs=split, check_vma=False)
    sizes = {}
    with jax.profiler.trace(sys.argv[1]):
        for function, arguments in ((sharded, (x, w)), (mapped, (x,)), (varied, images)):
            program = jax.jit(function).lower(*arguments).compile()
            for _ in range(RUNS):
                jax.block_until_ready(program(*arguments))
            memory = program.memory_analysis()
            sizes[f"jit_{function.__name__}"] = {
                "parameter": memory.argument_size_in_bytes,
                "output": memory.output_size_in_bytes,
            }
    print(json.dumps(sizes))


if __name__ == "__main__":
    main()
