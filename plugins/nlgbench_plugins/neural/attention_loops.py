"""The loops of `CompiledAttentionSteps`. Queries and keys come as their powers, and the energy's weights doubled."""

import numpy as np
from numpy import ndarray as Array

from nlgbench import compiled

# A plain 1 or 0 would turn the sums into float64.
ONE, ZERO = np.float32(1), np.float32(0)

_vectorised = compiled(fastmath={"reassoc", "contract"}, error_model="numpy")


@_vectorised
def forward(queries: Array, weights: Array, energy: Array, keys: Array, values: Array, lengths: Array) -> Array:
    """Fills `weights` (inputs, beams, words), and gives the contexts (inputs * beams, size)."""
    inputs, beams, units = queries.shape
    contexts = np.zeros((inputs * beams, values.shape[2]), values.dtype)
    for input in range(inputs):
        for beam in range(beams):
            own, context = weights[input, beam, : lengths[input]], contexts[input * beams + beam]
            for word in range(len(own)):
                total = ZERO
                for unit in range(units):
                    total += energy[unit] / (ONE + queries[input, beam, unit] * keys[input, word, unit])
                own[word] = total
            largest, total = own.max(), ZERO
            for word in range(len(own)):
                own[word] = np.exp(own[word] - largest)
                total += own[word]
            for word in range(len(own)):
                own[word] = weight = own[word] / total
                for place in range(len(context)):
                    context[place] += weight * values[input, word, place]
    return contexts


@_vectorised
def backward(
    grad_contexts: Array,
    queries: Array,
    weights: Array,
    grad_energy: Array,
    grad_keys: Array,
    energy: Array,
    keys: Array,
    values: Array,
    lengths: Array,
) -> Array:
    """Gives the queries' gradient. Adds to `grad_energy` and `grad_keys`, without the factors that no step changes."""
    inputs, words, units = keys.shape
    grad_queries, grad_weights = np.zeros((inputs, units), keys.dtype), np.empty(words, keys.dtype)
    for input in range(inputs):
        mean = ZERO
        for word in range(lengths[input]):
            total = ZERO
            for place in range(values.shape[2]):
                total += grad_contexts[input, place] * values[input, word, place]
            grad_weights[word] = total
            mean += weights[input, 0, word] * total
        for word in range(lengths[input]):
            grad = weights[input, 0, word] * (grad_weights[word] - mean)
            for unit in range(units):
                squashed = ONE / (ONE + queries[input, 0, unit] * keys[input, word, unit])
                grad_energy[unit] += grad * squashed
                grad_sum = grad * squashed * (ONE - squashed)
                grad_keys[input, word, unit] += grad_sum
                grad_queries[input, unit] += grad_sum
        for unit in range(units):
            grad_queries[input, unit] *= (ONE + ONE) * energy[unit]
    return grad_queries
