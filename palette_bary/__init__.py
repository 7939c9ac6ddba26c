"""Give a set of images one shared, averaged color palette.

Each name loads its module when it is first used, so importing the package costs almost nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from palette_bary.color.agreement import Agreement
    from palette_bary.errors import DivergenceError, FileError, PaletteBaryError, UsageError
    from palette_bary.jobs.apply import apply
    from palette_bary.jobs.arrays import (
        average_arrays,
        deflicker_arrays,
        harmonize_arrays,
        match_arrays,
    )
    from palette_bary.jobs.average import average
    from palette_bary.jobs.deflicker import deflicker
    from palette_bary.jobs.fit import fit
    from palette_bary.jobs.harmonize import harmonize
    from palette_bary.jobs.inspect import inspect
    from palette_bary.jobs.match import match
    from palette_bary.page.serving import tune
    from palette_bary.pipeline.fit.correction import Correction
    from palette_bary.pipeline.report.results import FileResult, Report
    from palette_bary.transport.result import Barycenter
    from palette_bary.transport.settings import (
        Anchor,
        DefaultMethod,
        PaperMethod,
        SharpMethod,
        Solver,
    )
    from palette_bary.transport.training import barycenter, transport_to

__version__ = "0.3.0"

__all__ = [
    "Agreement", "Anchor", "Barycenter", "Correction", "DefaultMethod", "DivergenceError",
    "FileError", "FileResult", "PaletteBaryError", "PaperMethod", "Report", "SharpMethod", "Solver",
    "UsageError", "apply", "average", "average_arrays", "barycenter", "deflicker",
    "deflicker_arrays", "fit", "harmonize", "harmonize_arrays", "inspect", "match", "match_arrays",
    "transport_to", "tune",
]  # fmt: skip

_MODULES = {
    "errors": ("DivergenceError", "FileError", "PaletteBaryError", "UsageError"),
    "jobs.apply": ("apply",),
    "jobs.arrays": ("average_arrays", "deflicker_arrays", "harmonize_arrays", "match_arrays"),
    "jobs.harmonize": ("harmonize",),
    "jobs.average": ("average",),
    "jobs.deflicker": ("deflicker",),
    "jobs.inspect": ("inspect",),
    "jobs.match": ("match",),
    "pipeline.report.results": ("FileResult", "Report"),
    "pipeline.fit.correction": ("Correction",),
    "color.agreement": ("Agreement",),
    "page.serving": ("tune",),
    "jobs.fit": ("fit",),
    "transport.result": ("Barycenter",),
    "transport.settings": ("Anchor", "DefaultMethod", "PaperMethod", "SharpMethod", "Solver"),
    "transport.training": ("barycenter", "transport_to"),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        for module, names in _MODULES.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
