import pickle
from dataclasses import replace

import torch

from palette_bary import match, match_arrays
from palette_bary.fitting.to_target import fit_to_targets
from palette_bary.transport import training
from palette_bary.transport.methods.default.trainer import DefaultTrainer
from tests.helpers import FAST, FAST_EXACT, fit_settings, palette_of, photo, rms, save


def test_images_fitted_together_stay_independent(monkeypatch):
    sizes, train = [], training.train

    def counting(problem, *arguments):
        sizes.append(problem.count)
        return train(problem, *arguments)

    monkeypatch.setattr(training, "train", counting)
    first, second = (
        match_arrays(
            [photo(other), photo("rocket")], [photo()], jobs=1, device="cpu", natural=False
        )[1]
        for other in ("astronaut", "chelsea")
    )
    assert sizes == [2, 2] and rms(first, second) < 0.3


def test_an_image_comes_out_the_same_alone_as_in_any_batch():
    tiles = [photo("astronaut", 2)[at : at + 96, at // 2 :][:, :96] for at in range(0, 160, 16)]
    together = match_arrays(tiles, [photo()], jobs=1, device="cpu")
    for tile, result in zip(tiles[::3], together[::3], strict=True):
        assert rms(match_arrays([tile], [photo()], device="cpu")[0], result) < 0.8


def test_work_follows_an_images_size_and_how_hard_it_is(monkeypatch):
    steps, train = [], training.train

    def counting(*arguments):
        result = train(*arguments)
        steps.append([cloud.steps for cloud in result.clouds])
        return result

    monkeypatch.setattr(training, "train", counting)
    target, hard = palette_of(photo() // 2), palette_of(photo("astronaut"))
    easy, large = palette_of(photo() // 2 + 9), replace(hard, pixels=12e6)
    fits = fit_to_targets(
        [(palette, target) for palette in (easy, hard, large)], fit_settings(natural=False)
    )
    (easy_steps, hard_steps), (large_steps,) = steps
    assert 2 * easy_steps < hard_steps < large_steps
    assert [fit.color_map.lut_size for fit in fits] == [33, 33, 65]


def test_a_fit_that_breaks_down_fails_alone_in_its_batch(trio, monkeypatch):
    step = DefaultTrainer.step

    def spoiled(trainer, number, *arguments):
        if number == 3:
            trainer.phi.parameters[0] = torch.nan
        step(trainer, number, *arguments)

    monkeypatch.setattr(DefaultTrainer, "step", spoiled)
    report = match(trio, save(photo("rocket"), "to.png"), jobs=1, **FAST_EXACT)
    assert [file.status for file in report.files] == ["failed", "written", "written"]


def test_a_map_is_a_small_value_that_pickles():
    palette = palette_of(photo())
    (fit,) = fit_to_targets([(palette, palette_of(photo("rocket")))], fit_settings(**FAST))
    data = pickle.dumps(fit.color_map.function)
    assert len(data) < 100_000
    assert (pickle.loads(data)(palette.colors) == fit.color_map.function(palette.colors)).all()
