import pickle

import torch

from palette_bary import match, match_arrays
from palette_bary.fitting.to_target import fit_to_targets
from palette_bary.transport import training
from palette_bary.transport.default_method import DefaultTrainer
from tests.helpers import FAST, fit_settings, palette_of, photo, rms, save


def test_images_fitted_together_stay_independent(monkeypatch):
    sizes, train = [], training.train

    def counting(problem, *arguments):
        sizes.append(problem.count)
        return train(problem, *arguments)

    monkeypatch.setattr(training, "train", counting)
    first, second = (
        match_arrays([photo(other), photo("rocket")], [photo()], jobs=1, device="cpu")[1]
        for other in ("astronaut", "chelsea")
    )
    assert sizes == [2, 2] and rms(first, second) < 0.3


def test_a_fit_that_breaks_down_fails_alone_in_its_batch(trio, monkeypatch):
    step = DefaultTrainer.step

    def spoiled(trainer, *arguments):
        trainer.phi.parameters[0] = torch.nan
        step(trainer, *arguments)

    monkeypatch.setattr(DefaultTrainer, "step", spoiled)
    report = match(trio, save(photo("rocket"), "to.png"), jobs=1, **FAST)
    assert [file.status for file in report.files] == ["failed", "written", "written"]


def test_a_map_is_a_small_value_that_pickles():
    palette = palette_of(photo())
    (fit,) = fit_to_targets([(palette, palette_of(photo("rocket")))], fit_settings(**FAST))
    data = pickle.dumps(fit.color_map.function)
    assert len(data) < 100_000
    assert (pickle.loads(data)(palette.colors) == fit.color_map.function(palette.colors)).all()
