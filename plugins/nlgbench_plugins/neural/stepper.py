"""One step of training."""

import torch
from torch import Tensor
from torch.optim.adam import adam

from nlgbench_plugins.neural import checkpoints
from nlgbench_plugins.neural.corpus import Batch
from nlgbench_plugins.neural.hardware import computing_in, device_of, keep_freed_memory, training_precision
from nlgbench_plugins.neural.model import Model
from nlgbench_plugins.neural.settings import Training

# Under autocast cuDNN's recurrent layers may work in float16, where the gradients of a mean would underflow.
LOSS_SCALE = 256


def precision_used(model: torch.nn.Module, precision: str, device: torch.device) -> str:
    """The precision as a run records it. Autocast gives cuDNN's recurrent layers float16, whichever it is asked for."""
    recurrent = any(isinstance(module, torch.nn.RNNBase) for module in model.modules())
    return "bfloat16 and float16" if precision == "bfloat16" and device.type == "cuda" and recurrent else precision


class Stepper:
    """The loss, its clipped gradient, and fused Adam. It reads nothing back from the device.

    A step whose gradient is not finite, as after an overflow in float16, changes nothing but the count `skipped`.
    It calls Adam as a function, because the class imports torch's compiler, which takes seconds.
    """

    def __init__(self, model: Model, config: Training) -> None:
        keep_freed_memory()
        self.model, self.clip, self.device = model, config.clip, device_of(model)
        self.precision = training_precision(config.precision, self.device)
        self.weights = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
        self.skipped = torch.zeros((), device=self.device)
        self.state: checkpoints.Groups = {
            "means": {name: torch.zeros_like(weight) for name, weight in self.weights.items()},
            "squares": {name: torch.zeros_like(weight) for name, weight in self.weights.items()},
            "steps": {name: torch.zeros((), device=self.device) for name in self.weights},
            "counts": {"skipped": self.skipped},
        }

    def __call__(self, batch: Batch, learning_rate: float) -> tuple[Tensor, int]:
        with computing_in(self.precision, self.device):
            loss, count = self.model.loss(batch)
        (loss * (LOSS_SCALE / count)).backward()
        gradients = {name: weight.grad for name, weight in self.weights.items() if weight.grad is not None}
        norm = torch.nn.utils.get_total_norm(gradients.values(), foreach=True)
        weights: list[Tensor] = [self.weights[name] for name in gradients]
        means, squares, steps = (
            [self.state[part][name] for name in gradients] for part in ("means", "squares", "steps")
        )
        overflowed = (norm * 0).isnan().float()
        self.skipped += overflowed
        with torch.no_grad():
            adam(
                weights,
                list(gradients.values()),
                means,
                squares,
                [],
                steps,
                fused=True,
                grad_scale=(norm / self.clip).clamp_min(LOSS_SCALE).float(),  # unscales and clips, in Adam's own pass
                found_inf=overflowed,
                lr=learning_rate,
                beta1=0.9,
                beta2=0.999,
                eps=1e-8,
                weight_decay=0,
                amsgrad=False,
                maximize=False,
            )
        for weight in weights:
            weight.grad = None
        return loss.detach(), count
