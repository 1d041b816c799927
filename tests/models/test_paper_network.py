"""The published network, and its ONNX form."""

import numpy as np
import pytest

torch = pytest.importorskip("torch", reason="needs the extra `train`")

from gazeserver_models import runtime  # noqa: E402
from gazeserver_models.generator import generate  # noqa: E402
from gazeserver_models.paper import data  # noqa: E402
from gazeserver_models.paper.network import Architecture, TimeGazer  # noqa: E402
from gazeserver_models.paper.recipe import PaperRecipe, paper_loss  # noqa: E402
from gazeserver_models.paper.timesnet import Inception  # noqa: E402
from gazeserver_models.scoring import paper_figures  # noqa: E402
from gazeserver_models.training import files  # noqa: E402

torch.set_num_threads(1)


def scrambled(**choices):
    """Every weight random, so that every part shows in the output."""
    torch.manual_seed(0)
    network = TimeGazer(Architecture(**choices)).eval().requires_grad_(False)
    for parameter in network.parameters():
        parameter += 0.05 * torch.randn_like(parameter)
    return network


def waves(count=24):
    phase = torch.linspace(0, 2 * torch.pi, 64)[:, None] * torch.arange(1, count + 1)[:, None, None]
    return 0.05 * torch.sin(phase + torch.tensor([0.0, 1.0]))


def watch_periods(network):
    picked = []
    for block in network.blocks:
        block.convolution.register_forward_pre_hook(lambda _, inputs: picked.append(inputs[1].flatten().tolist()))
    return picked


def test_a_new_export_agrees_with_pytorch_on_inputs_that_pick_different_periods(tmp_path):
    recipe, network = PaperRecipe(), scrambled(layers=1)
    network.embedding.token.weight *= 30  # the gaze, and not the position embedding, decides the periods
    files.export(recipe, network, (waves(1),), tmp_path / "model.onnx")
    model, picked = runtime.load(recipe.signature, tmp_path / "model.onnx"), watch_periods(network)
    for history in waves()[:, None]:
        assert model.run(history.numpy())[0] == pytest.approx(network(history).numpy(), abs=1e-5)
    periods = {period for chosen in picked for period in chosen}
    assert len(periods) >= 10
    assert any(128 % period for period in periods), "some periods must need padding"

    # The comparison would have noticed frozen periods.
    history = waves()[-1:]
    network.blocks[0].convolution.register_forward_pre_hook(lambda _, inputs: (inputs[0], torch.tensor([picked[0]])))
    assert np.abs(model.run(history.numpy())[0] - network(history).numpy()).max() > 1e-4


@torch.no_grad()
def test_the_shipped_graph_is_the_shipped_network_with_its_periods_still_free():
    recipe = PaperRecipe()
    network, model = files.restore(recipe), runtime.load(recipe.signature)
    picked = watch_periods(network)
    for (history,) in recipe.parity_inputs(network, recipe.examples(generate(5, 6))):
        assert model.run(history.numpy())[0] == pytest.approx(network(history).numpy(), abs=1e-4)
    assert len(set(map(tuple, picked))) >= 2


@torch.no_grad()
def test_the_shipped_forecast_is_tighter_than_unseen_gaze_and_no_further_from_the_target():
    found = data.windows(generate(5, 20))
    forecast_m = files.restore(PaperRecipe())(torch.tensor(found.history_m, dtype=torch.float32)).numpy()
    trials = list(map(paper_figures, found.future_m - found.target_m, forecast_m - found.target_m))
    assert np.median([trial["ci_sd"] for trial in trials]) > 3
    assert np.median([trial["ai"] for trial in trials]) > 0.95


def test_one_sequence_does_not_change_anothers_forecast():
    network, batch = scrambled(), waves(6)
    assert torch.allclose(network(batch), torch.cat([network(one[None]) for one in batch]), atol=1e-5)


def test_folded_kernels_equal_the_parallel_ones():
    block, images = Inception(3, 5, kernels=6), torch.randn(2, 3, 7, 19)
    assert torch.allclose(block.train()(images), block.eval()(images), atol=1e-5)


def test_standardizing_makes_the_forecast_follow_a_shift_and_a_scale():
    network, history = scrambled(), 10 * waves(3)
    assert torch.allclose(network(3 * history + 1), 3 * network(history) + 1, atol=1e-2)


def test_the_rollout_feeds_each_16_forecast_points_back():
    network, history = scrambled(), waves(1)
    forecast = network(history)
    last_input = torch.cat([history[:, 48:], forecast[:, :48]], dim=1)
    assert forecast.shape == (1, 64, 2)
    assert torch.equal(forecast[:, 48:], network.next_window(last_input, network.t_s[48:112]))


@pytest.mark.parametrize("part", ["token", "position", "time", "attention", "linear"])
def test_each_ablation_takes_a_working_part_away(part):
    whole, ablated = scrambled(), scrambled(**{part: False})
    ablated.load_state_dict(whole.state_dict())
    assert (whole(waves(2)) - ablated(waves(2))).abs().max() > 1e-5


def test_the_loss_has_the_papers_four_terms():
    still = torch.zeros(1, 64, 2)
    assert paper_loss(still + torch.tensor([3.0, 4.0]), still).item() == pytest.approx(0.9 * (25 + 0.001 * 25))
    shaking = torch.tensor([[1.0, 0.0], [-1.0, 0.0]]).repeat(32, 1)[None]
    assert paper_loss(shaking, still).item() == pytest.approx(0.9 * (1 + 0.05 * 1) + 0.1 * 4)
