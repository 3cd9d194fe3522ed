"""Small Flax and JAX jobs, each profiled into a subfolder of the folder that is given."""

import sys
from pathlib import Path

import flax.linen as nn
import jax
import jax.numpy as jnp
import optax
from flax.training.train_state import TrainState
from jax.sharding import AxisType, NamedSharding
from jax.sharding import PartitionSpec as P

WIDTH, LENGTH, STEPS = 128, 64, 12
jax.config.update("jax_num_cpu_devices", 4)
MESH = jax.make_mesh((2, 2), ("data", "model"), axis_types=(AxisType.Auto,) * 2)


class Mlp(nn.Module):
    hidden: int

    @nn.compact
    def __call__(self, x):
        x = nn.gelu(nn.Dense(self.hidden, name="up")(x))  # up
        return nn.Dense(WIDTH, name="down")(x)  # down


class Block(nn.Module):
    hidden: int

    @nn.compact
    def __call__(self, x):
        x = x + nn.SelfAttention(num_heads=2, name="attention")(nn.LayerNorm()(x))
        return x + nn.remat(Mlp)(self.hidden, name="mlp")(x)


class Model(nn.Module):
    hidden: tuple[int, ...]

    @nn.compact
    def __call__(self, x):
        for i, hidden in enumerate(self.hidden):
            x = Block(hidden, name=f"layers_{i}")(x)
        return x


@jax.jit(donate_argnums=0)
def train_step(state, batch):
    def loss_of(params):
        return jnp.mean(state.apply_fn({"params": params}, batch) ** 2)

    return state.apply_gradients(grads=jax.grad(loss_of)(state.params))


def state_of(hidden):
    model = Model(hidden)
    params = jax.jit(model.init)(jax.random.key(0), jnp.ones((1, LENGTH, WIDTH)))["params"]
    return TrainState.create(apply_fn=model.apply, params=params, tx=optax.adamw(1e-3))


def put(array, *axes):
    return jax.device_put(array, NamedSharding(MESH, P(*axes)))


def profile(name, step, state):
    """Runs `state = step(state, number)`."""
    for _ in range(2):
        state = jax.block_until_ready(step(state, 0))
    options = jax.profiler.ProfileOptions()
    options.python_tracer_level = 0
    with jax.profiler.trace(Path(sys.argv[1], name), profiler_options=options):
        for number in range(STEPS):
            with jax.profiler.StepTraceAnnotation("train", step_num=number):
                state = jax.block_until_ready(step(state, number))


def train():
    batch = jnp.ones((8, LENGTH, WIDTH))
    profile("plain", lambda state, _: train_step(state, batch), state_of((256, 256, 256)))
    profile("wide", lambda state, _: train_step(state, batch), state_of((256, 4096, 256)))

    def shard(path, array):
        axes = {"['up']['kernel']": (None, "model"), "['down']['kernel']": ("model", None)}
        return put(jnp.asarray(array), *axes.get(jax.tree_util.keystr(path[-2:]), ()))

    state = jax.tree_util.tree_map_with_path(shard, state_of((256, 256)))
    shards = put(batch, "data")
    profile("sharded", lambda state, _: train_step(state, shards), state)


def recompile():
    @jax.jit
    def score(weights, tokens):
        return weights + jnp.tanh(tokens @ weights).mean()

    batches = [jnp.ones((8 + number // 3, WIDTH)) for number in range(STEPS)]
    profile("recompiling", lambda weights, n: score(weights, batches[n]), jnp.eye(WIDTH))


def update_cache():
    def write(cache, row):
        return jax.lax.dynamic_update_slice(cache, jnp.ones((1, 4096)), (row, 0))  # write

    profile("copied", jax.jit(write), jnp.zeros((4096, 4096)))
    profile("donated", jax.jit(write, donate_argnums=0), jnp.zeros((4096, 4096)))


def constrain():
    def step_with(*axes):
        def step(x, _):
            y = jax.lax.with_sharding_constraint(jnp.sin(x), NamedSharding(MESH, P(*axes)))
            return jnp.cos(y)  # reads

        return jax.jit(step, out_shardings=x.sharding)

    x = put(jnp.ones((2048, 1024)), "data")
    profile("gathered", step_with(), x)
    profile("kept-sharded", step_with("data"), x)


if __name__ == "__main__":
    for job in (train, recompile, update_cache, constrain):
        job()
