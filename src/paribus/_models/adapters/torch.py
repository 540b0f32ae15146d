"""PyTorch modules that take one tensor of rows."""

import copy
from contextlib import suppress
from itertools import chain
from typing import Any

import torch

from paribus._models.adapters.base import Adapter, as_numbers, in_fixed_batches
from paribus._types import Floats


class TorchAdapter(Adapter):
    """Calls a copy in evaluation mode, which shares the module's weights."""

    batch_rows = 2**13  # its hidden layers then stay in the processor's cache

    def __init__(self, fitted: Any) -> None:
        self.fitted = fitted
        # Tensors that were computed from weights can't be copied, and needn't be.
        attributes = (value for part in fitted.modules() for value in vars(part).values())
        shared = chain(fitted.parameters(), (one for one in attributes if torch.is_tensor(one) and one.requires_grad))
        self._module = copy.deepcopy(fitted, {id(tensor): tensor for tensor in shared})
        with suppress(NotImplementedError):  # an exported module keeps the mode that it was exported in
            self._module.eval()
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
        self._n_rows = None  # in every call
        if (example := _exported_example(fitted)) is not None:
            self._dtype = example.dtype
            self._n_rows, self.width = (size if isinstance(size, int) else None for size in example.shape)

    def response(self, x: Any) -> Any:
        values = as_numbers(x, whole=not self._dtype.is_floating_point)
        return in_fixed_batches(lambda batch: self._run(values[batch]), len(values), self._n_rows)

    def _run(self, values: Floats) -> Any:
        with torch.no_grad():
            output = self._module(torch.tensor(values, dtype=self._dtype, device=self._device))
        if not torch.is_tensor(output):
            raise TypeError(f"the module returned a {type(output).__name__}; wrap it in one that returns one tensor")
        output = output.detach().cpu()
        # NumPy has no bfloat16.
        return (output.float() if output.dtype == torch.bfloat16 else output).numpy()


def _exported_example(module: Any) -> Any:
    """A stand-in for the one table that a module was exported with. Sizes that may vary are symbols."""
    nodes = module.graph.nodes if isinstance(module, torch.fx.GraphModule) else ()
    inputs = [node.meta.get("val") for node in nodes if node.op == "placeholder"]
    return inputs[0] if len(inputs) == 1 and torch.is_tensor(inputs[0]) and inputs[0].ndim == 2 else None


def adapt(fitted: Any) -> Adapter:
    if isinstance(fitted, torch.export.ExportedProgram):
        fitted = fitted.module()
    return TorchAdapter(fitted) if isinstance(fitted, torch.nn.Module) else Adapter(fitted)
