"""saep's work in JAX. An MLP's whole training is one compiled loop; convolutions, which XLA runs
slowly inside a loop, are compiled a step at a time."""

import time
from functools import partial
from itertools import pairwise

import jax
import numpy as np
from jax import Array, lax
from jax import numpy as jnp
from numpy.typing import NDArray

STEPS, BATCH, RATE, CLASSES = 5000 // 7, 64, 0.003, 10
Pictures = tuple[NDArray[np.uint8], NDArray[np.uint8]]
Network = list[tuple[Array, Array]]
State = tuple[Network, Network]


def shapes(space: str, depth: int) -> list[tuple[int, ...]]:
    if space == "mlp":
        return [(784, 32), *[(32, 32)] * (depth - 1), (32, CLASSES)]
    head = [(3136, 64), (64, CLASSES)] if space == "cnn-pool" else [(12544, CLASSES)]
    return [(3, 3, 1, 16), *[(3, 3, 16, 16)] * (depth - 1), *head]


def convolve(values: Array, weights: Array) -> Array:
    layout = ("NHWC", "HWIO", "NHWC")
    return lax.conv_general_dilated(values, weights, (1, 1), "SAME", dimension_numbers=layout)


def pool(values: Array) -> Array:
    rows, half, channels = len(values), values.shape[1] // 2, values.shape[3]
    return values[:, : 2 * half, : 2 * half].reshape(rows, half, 2, half, 2, channels).max((2, 4))


def logits(space: str, network: Network, values: Array) -> Array:
    for index, (weights, biases) in enumerate(network):
        if weights.ndim == 4:
            values = convolve(values, weights)
        else:
            values = values.reshape(len(values), -1) @ weights
        values = jnp.maximum(values + biases, 0) if index < len(network) - 1 else values + biases
        if space == "cnn-pool" and index == 0:
            values = pool(values)
    return values


@jax.jit
def loss(outputs: Array, labels: Array) -> Array:
    return (jax.nn.logsumexp(outputs, 1) - outputs[jnp.arange(len(labels)), labels]).mean()


@partial(jax.jit, static_argnums=0)
def outputs(space: str, network: Network, inputs: Array) -> Array:
    return logits(space, network, inputs)


def all_outputs(space: str, network: Network, blocks: list[Array]) -> Array:
    return jnp.concatenate([outputs(space, network, block) for block in blocks])


@partial(jax.jit, static_argnums=(0, 1))
def started(space: str, depth: int, seed: int) -> State:
    starts = jax.nn.initializers
    start = starts.glorot_uniform() if space == "mlp" else starts.he_normal()
    network = [
        (start(jax.random.key(100 * seed + i), shape), jnp.zeros(shape[-1]))
        for i, shape in enumerate(shapes(space, depth))
    ]
    return network, jax.tree.map(jnp.zeros_like, network)


@partial(jax.jit, static_argnums=0, donate_argnums=4)
def step(space: str, batches: Array, data: tuple[Array, Array], index: int, state: State) -> State:
    weights, memory = state
    inputs, labels = data[0][batches[index]], data[1][batches[index]]
    slopes = jax.grad(lambda w: loss(logits(space, w, inputs), labels))(weights)
    if space == "mlp":
        memory = jax.tree.map(lambda m, g: m + 0.1 * (g * g - m), memory, slopes)
        moves = jax.tree.map(lambda m, g: g * lax.rsqrt(m + 1e-16), memory, slopes)
    else:
        memory = jax.tree.map(lambda m, g: 0.9 * m + g, memory, slopes)
        moves = jax.tree.map(lambda m: m * jnp.cos(np.pi / 2 * index / STEPS) ** 2, memory)
    return jax.tree.map(lambda w, move: w - RATE * move, weights, moves), memory


@jax.jit
def mlp_loop(batches: Array, data: tuple[Array, Array], state: State) -> State:
    final: State = lax.fori_loop(0, len(batches), partial(step, "mlp", batches, data), state)
    return final


def trained(space: str, state: State, batches: Array, data: tuple[Array, Array]) -> Network:
    if space == "mlp":
        state = mlp_loop(batches, data, state)
    else:
        for index in range(len(batches)):
            state = step(space, batches, data, index, state)
    return state[0]


def search(
    space: str, rounds: list[list[int]], train: Pictures, test: Pictures
) -> tuple[float, float]:
    """As peer_torch.search. The first call for some depths includes their compilation."""
    shape = (-1, 784) if space == "mlp" else (-1, 28, 28, 1)
    data, held = (
        (jnp.asarray(x.reshape(shape) / np.float32(255)), jnp.asarray(y, jnp.int32))
        for x, y in (train, test)
    )
    blocks, held_blocks = (
        [x] if space == "mlp" else jnp.split(x, len(x) // 250) for x in (data[0], held[0])
    )
    random = np.random.default_rng(0)
    began, members, total = time.perf_counter(), [], jnp.zeros((len(data[1]), CLASSES))
    for size, depths in enumerate(rounds, 1):
        networks = []
        for depth in depths:
            batches = jnp.asarray(
                random.permutation(len(total))[: STEPS * BATCH].reshape(STEPS, -1)
            )
            networks.append(trained(space, started(space, depth, 10 * size + depth), batches, data))
        totals = [total + all_outputs(space, network, blocks) for network in networks]
        best = int(np.argmin([loss(t / size, data[1]) for t in totals]))
        total = totals[best]
        members.append(networks[best])
    seconds = time.perf_counter() - began
    votes = sum(all_outputs(space, member, held_blocks) for member in members)
    return seconds, float((jnp.argmax(votes, 1) == held[1]).mean())


def image_logits(network: Network, values: Array) -> Array:
    """As peer_torch.image_epoch's network. Batch norm uses the batch at hand, in testing too."""

    def normalised(values: Array, shift: Array) -> Array:
        centred = values - values.mean((0, 1, 2))
        return jnp.maximum(centred * lax.rsqrt((centred**2).mean((0, 1, 2)) + 1e-5) + shift, 0)

    for down, branch in zip(network[0:-1:2], network[1::2], strict=True):
        values = normalised(pool(convolve(values, down[0])), down[1])
        values += normalised(convolve(values, branch[0]), branch[1])
    return values.reshape(len(values), -1) @ network[-1][0] + network[-1][1]


@partial(jax.jit, donate_argnums=0)
def image_step(state: State, inputs: Array, labels: Array, rate: float) -> State:
    weights, memory = state
    slopes = jax.grad(lambda w: loss(image_logits(w, inputs / 255), labels))(weights)
    memory = jax.tree.map(lambda m, g: 0.9 * m + g, memory, slopes)
    return jax.tree.map(lambda w, m: w - rate * m, weights, memory), memory


def image_epoch(steps: int, train: Pictures, test: Pictures) -> tuple[float, float]:
    """Momentum is a cheaper step than saep's Muon. The clock starts after the first step."""
    channels = [1, 16, 16, 32, 32, 48, 48]
    sizes: list[tuple[int, ...]] = [*((3, 3, *pair) for pair in pairwise(channels)), (432, CLASSES)]
    start = jax.nn.initializers.lecun_normal()
    network = [
        (start(jax.random.key(i), size), jnp.zeros(size[-1])) for i, size in enumerate(sizes)
    ]
    state = network, jax.tree.map(jnp.zeros_like, network)
    batches = np.random.default_rng(0).permutation(len(train[1]))[: steps * 128].reshape(steps, -1)
    began = 0.0
    for index, rows in enumerate(batches):
        rate = 0.02 * (1 - index / steps)
        state = image_step(state, train[0][rows, ..., None], train[1][rows], rate)
        if index == 0:
            jax.block_until_ready(state)
            began = time.perf_counter()
    jax.block_until_ready(state)
    seconds = time.perf_counter() - began
    run = jax.jit(image_logits)
    blocks = np.split(test[0][..., None] / np.float32(255), len(test[0]) // 250)
    votes = np.concatenate([run(state[0], block) for block in blocks]).argmax(1)
    return seconds, float((votes == test[1]).mean())
