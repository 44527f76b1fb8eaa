"""A training step of an attention block and an MLP in JAX. Usage: jax_model.py"""

import jax
import jax.numpy as jnp
from cupy.cuda import profiler
from turns import wait_for_the_gpu

WIDTH, HEADS = 1024, 8


def loss(weights, x):
    normed = (x - x.mean(-1, keepdims=True)) * jax.lax.rsqrt(x.var(-1, keepdims=True) + 1e-5)
    q, k, v = (part.reshape(*x.shape[:2], HEADS, -1) for part in jnp.split(normed @ weights["qkv"], 3, -1))
    scores = jax.nn.softmax(jnp.einsum("bqhd,bkhd->bhqk", q, k) * (WIDTH // HEADS) ** -0.5)
    x = x + jnp.einsum("bhqk,bkhd->bqhd", scores, v).reshape(x.shape)
    return jnp.square(x + jax.nn.gelu(x @ weights["up"]) @ weights["down"]).mean()


@jax.jit
def step(weights, x):
    return jax.tree.map(lambda weight, gradient: weight - 1e-3 * gradient, weights, jax.grad(loss)(weights, x))


key = jax.random.key(0)
shapes = {"qkv": (WIDTH, 3 * WIDTH), "up": (WIDTH, 4 * WIDTH), "down": (4 * WIDTH, WIDTH)}
weights = {name: 0.02 * jax.random.normal(key, shape, jnp.bfloat16) for name, shape in shapes.items()}
x = jax.random.normal(key, (8, 512, WIDTH), jnp.bfloat16)
for _ in range(2):
    weights = jax.block_until_ready(step(weights, x))
wait_for_the_gpu()
profiler.start()
jax.block_until_ready(step(weights, x))
profiler.stop()
