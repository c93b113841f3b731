"""Who the shoppers are and when they shop, from their receipts.

Names are imported on first use, so that a command pays only for what it needs.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "InputError": "common.errors",
    "load": "common.archive",
    "read_receipts": "data.receipts",
    "read_demographics": "data.members",
    "scores": "demographics.metrics",
    "DemographicModel": "demographics.recommended.model",
    "POP": "demographics.baselines.popular",
    "SVD": "demographics.baselines.linear",
    "Logistic": "demographics.baselines.linear",
    "Boosting": "demographics.baselines.boosting",
    "JNE": "demographics.neural.models",
    "SNE": "demographics.neural.models",
    "SEP": "demographics.neural.models",
    "ETN": "demographics.neural.models",
    "ETNA": "demographics.neural.models",
    "SequenceModel": "demographics.neural.sequences",
    "GRU": "demographics.contenders.sequential",
    "Transformer": "demographics.contenders.sequential",
    "HabitModel": "rhythms.habits.model",
    "VisitForecast": "rhythms.forecast.model",
    "weekly_tensor": "rhythms.tensor",
    "rank_sweep": "rhythms.factorisation.sweep",
    "choose_rank": "rhythms.factorisation.rank",
    "Rhythms": "rhythms.components",
    "Segments": "rhythms.segmentation.segments",
    "segment": "rhythms.segmentation.segmenting",
    "association": "rhythms.association",
    "fit_models": "report.fitting",
    "load_models": "report.models",
    "write_report": "report.writing",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
