"""PyTorch modules that take one tensor of rows."""

import copy
from itertools import chain
from typing import Any

import torch

from paribus._models.adapters.base import Adapter, as_numbers


class TorchAdapter(Adapter):
    """Calls a copy in evaluation mode, which shares the module's weights."""

    batch_rows = 2**13  # its hidden layers then stay in the processor's cache

    def __init__(self, fitted: Any) -> None:
        self.fitted = fitted
        # Tensors that were computed from weights can't be copied, and needn't be.
        attributes = (value for part in fitted.modules() for value in vars(part).values())
        shared = chain(fitted.parameters(), (one for one in attributes if torch.is_tensor(one) and one.requires_grad))
        self._module = copy.deepcopy(fitted, {id(tensor): tensor for tensor in shared}).eval()
        floats = (tensor for tensor in chain(fitted.parameters(), fitted.buffers()) if tensor.is_floating_point())
        like = next(floats, torch.empty(0))
        self._dtype, self._device = like.dtype, like.device
        first = fitted
        while isinstance(first, torch.nn.Sequential) and len(first):
            first = first[0]
        if isinstance(first, torch.nn.Embedding | torch.nn.EmbeddingBag):
            self._dtype = torch.int64
        elif type(first) is torch.nn.Linear:
            self.width = first.in_features

    def response(self, x: Any) -> Any:
        values = as_numbers(x, whole=not self._dtype.is_floating_point)
        with torch.no_grad():
            output = self._module(torch.tensor(values, dtype=self._dtype, device=self._device))
        if not torch.is_tensor(output):
            raise TypeError(f"the module returned a {type(output).__name__}; wrap it in one that returns one tensor")
        output = output.detach().cpu()
        # NumPy has no bfloat16.
        return (output.float() if output.dtype == torch.bfloat16 else output).numpy()


def adapt(fitted: Any) -> Adapter:
    return TorchAdapter(fitted) if isinstance(fitted, torch.nn.Module) else Adapter(fitted)
