"""The network in the form that is exported. Tracing would freeze its periods, so that step is spelled out in ONNX."""

import copy
from typing import Any

import torch
from onnxscript import opset20 as op
from torch import Tensor, nn

from gazeserver_models.paper.timesnet import PeriodConvolution, TimesBlock


@torch.library.custom_op("gazeserver::convolve_periods", mutates_args=())
def _convolve_periods(sequence: Tensor, periods: Tensor, weights: list[Tensor]) -> Tensor:
    raise NotImplementedError("only the exporter sees this operation; PeriodConvolution is its PyTorch form")


@_convolve_periods.register_fake
def _result_like(sequence: Tensor, periods: Tensor, weights: list[Tensor]) -> Tensor:
    return sequence.new_empty(1, periods.shape[1], *sequence.shape[1:])


def _convolve_periods_in_onnx(sequence: Any, periods: Any, weights: list[Any]) -> Any:
    def ints(*values: int) -> Any:
        return op.Constant(value_ints=values)

    (_, width, length), top_k = sequence.shape, periods.shape[1]
    pads = [weights[0].shape[2] // 2] * 4
    periods, results = op.Reshape(periods, ints(-1)), []
    for rank in range(top_k):
        period = op.Gather(periods, ints(rank))
        missing = op.Mod(ints(-length), period)
        padded = op.Pad(sequence, op.Concat(ints(0, 0, 0, 0, 0), missing, axis=0))
        image = op.Reshape(padded, op.Concat(ints(1, width, -1), period, axis=0))
        image = op.Conv(op.Gelu(op.Conv(image, *weights[:2], pads=pads)), *weights[2:], pads=pads)
        results.append(op.Slice(op.Reshape(image, ints(1, 1, width, -1)), ints(0), ints(length), ints(3)))
    return op.Concat(*results, axis=1)


TRANSLATIONS = {torch.ops.gazeserver.convolve_periods.default: _convolve_periods_in_onnx}


class _FoldedConvolution(nn.Module):
    def __init__(self, trained: PeriodConvolution) -> None:
        super().__init__()
        self.weights = nn.ParameterList([*trained.widen.folded(), *trained.narrow.folded()])

    def forward(self, sequence: Tensor, periods: Tensor) -> Tensor:
        results: Tensor = _convolve_periods(sequence, periods, list(self.weights))
        return results


def exportable(network: nn.Module) -> nn.Module:
    """A copy with each inception block folded into one kernel."""
    network = copy.deepcopy(network)
    for block in network.modules():
        if isinstance(block, TimesBlock) and isinstance(block.convolution, PeriodConvolution):
            block.convolution = _FoldedConvolution(block.convolution)
    return network
