"""Index the events of ROOT files once, then count, pick and skim them in milliseconds.

>>> skimdex.index("ttbar.skx", "data/*.root")
>>> events = skimdex.open("ttbar.skx").select("nMuon >= 2 && MET_pt > 100")
>>> events["MET_pt"], events.entries(), events.rdataframe()
"""

from . import _core
from ._analysis import Filled
from ._dataset import Dataset, index, open, trust
from ._errors import BadRequest, Error, SkimdexWarning
from ._histogram import Histogram
from ._pack import Pack, PackReport
from ._results import Comparison, IndexReport, Jagged, Overlap, SkimReport, SplitReport, Tally
from ._selection import Selection

__version__: str = _core.version
__all__ = [
    "BadRequest",
    "Comparison",
    "Dataset",
    "Error",
    "Filled",
    "Histogram",
    "IndexReport",
    "Jagged",
    "Overlap",
    "Pack",
    "PackReport",
    "Selection",
    "SkimReport",
    "SkimdexWarning",
    "SplitReport",
    "Tally",
    "index",
    "open",
    "trust",
]
