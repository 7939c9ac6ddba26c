"""The same job on files, on arrays, and on point clouds of any dimension."""

from pathlib import Path

import numpy as np
from skimage import data

import palette_bary

photos = Path(__file__).parent.parent / "photos"
report = palette_bary.average(photos, output="recolored/api", format="png", overwrite=True)
print(report.agreement, [str(file.output) for file in report.files])

cat, coffee = palette_bary.average_arrays([data.chelsea(), data.coffee()], weights=[1, 3])
print("mean colors:", cat.mean((0, 1)).round(), coffee.mean((0, 1)).round())

rng = np.random.default_rng(0)
blob, square = rng.normal(size=(20_000, 2)), rng.uniform(2, 4, (20_000, 2))
result = palette_bary.barycenter([blob, square], solver=palette_bary.Solver(steps=150))
print(f"converged: {result.converged}, cost: {result.cost:.2f}")
print("the blob's center goes to", result.to_barycenter(0, [[0, 0]]).round(2))
