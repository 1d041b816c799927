"""The paper's whole 64-sample forecast on one core, in onnxruntime and in PyTorch: python benchmarks/paper_model.py

Needs the extra `train`. Exits with 1 if ONNX is not 4 times faster, or does not fit in one 60 Hz frame.
"""

import sys
import time

import numpy as np
import torch

from gazeserver_models import runtime
from gazeserver_models.generator import generate
from gazeserver_models.paper.recipe import PaperRecipe
from gazeserver_models.training.files import restore

FRAME_MS = 1000 / 60
SPEED_UP = 4
ROUNDS, CALLS = 5, 60


def time_ms(forecast, history):
    began = time.perf_counter()
    forecast(history)
    return 1e3 * (time.perf_counter() - began)


@torch.inference_mode()
def main():
    torch.set_num_threads(1)
    recipe = PaperRecipe()
    network, model = restore(recipe), runtime.load(recipe.signature)
    folded = restore(recipe).train()  # training folds the inception kernels too, though anew at each call
    histories = recipe.examples(generate(seed=7, count=20))[0][:CALLS, None]
    forecasts = {
        "PyTorch": network,
        "PyTorch, kernels folded": folded,
        "ONNX": lambda history: model.run(history.numpy()),
    }
    times = {name: [] for name in forecasts}
    for _ in range(ROUNDS + 1):
        for name, forecast in forecasts.items():
            times[name].append([time_ms(forecast, history) for history in histories])

    # The first round only warms up.
    figures = {name: np.percentile(rounds[1:], [50, 99]) for name, rounds in times.items()}
    onnx_ms, onnx_p99_ms = figures["ONNX"]
    for name, (median_ms, p99_ms) in figures.items():
        print(f"{name:24} median {median_ms:6.2f} ms, p99 {p99_ms:6.2f} ms, {median_ms / onnx_ms:5.1f} times ONNX")
    print(f"Weights: {recipe.signature.shipped.stat().st_size / 1e6:.2f} MB")
    met = figures["PyTorch"][0] >= SPEED_UP * onnx_ms and onnx_p99_ms < FRAME_MS
    print(f"At least {SPEED_UP} times faster, and p99 inside {FRAME_MS:.1f} ms: {'met' if met else 'MISSED'}")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
