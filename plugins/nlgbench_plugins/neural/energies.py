"""Equation 15 of Gete (2018) as one compiled loop, for generating with a large model on a CPU.

sigmoid(a + b) is 1 / (1 + exp(-a) exp(-b)). With the keys' powers known, a step needs no exponential for each word.
"""

import numpy as np

from nlgbench import compiled


@compiled(fastmath={"reassoc", "contract"}, error_model="numpy")
def energies(query_powers: np.ndarray, key_powers: np.ndarray, weights: np.ndarray, padding: np.ndarray) -> np.ndarray:
    """From powers (inputs, beams, units) and (inputs, words, units) to (inputs, beams, words), unset at padding."""
    inputs, beams, units = query_powers.shape
    result = np.empty((inputs, beams, key_powers.shape[1]), dtype=weights.dtype)
    one = np.float32(1)  # a plain 1 would turn the whole sum into float64
    for input in range(inputs):
        for word in np.flatnonzero(~padding[input]):
            for beam in range(beams):
                total = np.float32(0)
                for unit in range(units):
                    total += weights[unit] / (one + query_powers[input, beam, unit] * key_powers[input, word, unit])
                result[input, beam, word] = total
    return result
