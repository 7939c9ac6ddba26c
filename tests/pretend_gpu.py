"""A stand-in for a CUDA card, so that the GPU path is tested where there is none.

Its tensors claim torch's "meta" device, which has no data, and carry CPU tensors that do. They
refuse what CUDA refuses, and the card notes each time that the host would have to wait for it.
"""

import re
import weakref
from collections import Counter
from contextlib import contextmanager
from unittest import mock

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing
from torch.utils._pytree import tree_leaves, tree_map_only

from palette_bary.transport import devices

CARD, HOST = torch.device("meta"), torch.device("cpu")
COPIES = {"_to_copy", "copy_"}
INDEXING = {"index", "index_put", "index_put_", "_index_put_impl_"}
# Each of these reads a value, a count or an error code back.
READ_BACK = {
    "_linalg_check_errors",
    "_linalg_eigh",
    "_linalg_svd",
    "_local_scalar_dense",
    "_unique2",
    "equal",
    "masked_select",
    "nonzero",
}


class CardTensor(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def __new__(cls, values):
        layout = {"strides": values.stride(), "storage_offset": values.storage_offset()}
        tensor = cls._make_wrapper_subclass(
            cls, values.shape, dtype=values.dtype, device=CARD, **layout
        )
        tensor.on_host = values
        return tensor

    @classmethod
    def __torch_dispatch__(cls, operation, *_, **__):
        raise RuntimeError(f"{operation}: only the thread that opened the card may use it")


class Card(TorchDispatchMode):
    """Runs the operations of the thread that enters it.

    Attributes:
        launches: How many operations have run on it.
        waits: How often the host has waited for it, by operation.
        peak: The most bytes that it has held. With more than `size`, it runs out of memory.
    """

    def __init__(self, size):
        super().__init__()
        self.size, self.peak, self.launches, self.waits = size, 0, 0, Counter()
        self._held, self._used = set(), 0

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), operation.overloadpacket.__name__
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
        # A lone number goes along with the launch.
        strangers = [each for each in tensors if each.is_cpu and each.ndim]
        destination = args[0].device if name == "copy_" else kwargs.get("device")
        if destination != CARD and all(each.is_cpu for each in tensors):
            return operation(*args, **kwargs)

        self.launches += not operation.is_view
        if strangers and not may_mix(name, args):
            raise RuntimeError(f"{operation}: expected all tensors to be on the same device")
        if strangers or destination == HOST or name in READ_BACK or has_a_mask(name, args):
            self.waits[name] += 1

        inputs = tree_map_only(CardTensor, lambda each: each.on_host, (args, kwargs))
        if "device" in kwargs:
            inputs[1]["device"] = HOST
        result = operation(*inputs[0], **inputs[1])
        if destination == HOST:
            return result
        changes_shape = torch.Tag.inplace_view in operation.tags
        if operation._schema.is_mutable and not changes_shape:
            return kwargs.get("out", args[0]) if operation._schema.returns else None
        result = tree_map_only(torch.Tensor, self._stored, result)
        return (
            return_and_correct_aliasing(operation, args, kwargs, result)
            if changes_shape
            else result
        )

    def _stored(self, values):
        storage = values.untyped_storage()
        address, size = storage.data_ptr(), storage.nbytes()
        if address not in self._held:
            if self._used + size > self.size:
                raise torch.OutOfMemoryError("CUDA out of memory")
            self._held.add(address)
            self._used += size
            self.peak = max(self.peak, self._used)
            weakref.finalize(storage, self._release, address, size)
        return CardTensor(values)

    def _release(self, address, size):
        self._held.discard(address)
        self._used -= size


def may_mix(name, args):
    """A copy may cross over, and the host may supply the indices into a tensor on the card."""
    if name in INDEXING:
        return not any(
            isinstance(each, torch.Tensor) and each.is_cpu and each.ndim for each in args
        )
    return name in COPIES


def has_a_mask(name, args):
    return name in INDEXING and any(i is not None and i.dtype == torch.bool for i in args[1])


class PythonValues(TorchFunctionMode):
    """torch turns lists into tensors and back by itself, and would skip the data on "meta"."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, is_on_card = kwargs or {}, bool(args) and isinstance(args[0], CardTensor)
        if function is torch.tensor and kwargs.get("device") == CARD:
            return function(*args, **kwargs | {"device": HOST}).to(CARD)
        if function is torch.Tensor.tolist and is_on_card:
            return args[0].cpu().tolist()
        if function is torch.Tensor.__getitem__ and is_on_card:
            parts = args[1] if isinstance(args[1], tuple) else [args[1]]
            index = (torch.tensor(i, device=HOST) if isinstance(i, list) else i for i in parts)
            return function(args[0], tuple(index))
        return function(*args, **kwargs)


@contextmanager
def pretend_gpu(size=8 << 30):
    """Within it, "cuda" names the card that it yields."""
    first_use = devices.first_use
    with (
        mock.patch("torch.cuda.device_count", return_value=1),
        mock.patch("torch.cuda.mem_get_info", return_value=(size, size)),
        mock.patch.object(devices, "first_use", lambda _: first_use(str(CARD))),
        mock.patch.object(devices, "GPU_NAME", re.compile(f"cuda|{CARD}")),
        PythonValues(),
        Card(size) as card,
    ):
        yield card
