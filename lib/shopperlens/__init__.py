"""Who the shoppers are and when they shop, from their receipts.

Names are imported on first use, so that a command pays only for what it needs.
"""

lazy from shopperlens.common.archive import load
lazy from shopperlens.common.errors import InputError
lazy from shopperlens.data.members import read_demographics
lazy from shopperlens.data.receipts import read_receipts
lazy from shopperlens.demographics.baselines.boosting import Boosting
lazy from shopperlens.demographics.baselines.linear import SVD, Logistic
lazy from shopperlens.demographics.baselines.popular import POP
lazy from shopperlens.demographics.contenders.sequential import GRU, Transformer
lazy from shopperlens.demographics.metrics import scores
lazy from shopperlens.demographics.neural.models import ETN, ETNA, JNE, SEP, SNE
lazy from shopperlens.demographics.neural.sequences import SequenceModel
lazy from shopperlens.demographics.recommended.model import DemographicModel
lazy from shopperlens.report.fitting import fit_models
lazy from shopperlens.report.models import load_models
lazy from shopperlens.report.writing import write_report
lazy from shopperlens.rhythms.association import association
lazy from shopperlens.rhythms.components import Rhythms
lazy from shopperlens.rhythms.factorisation.rank import choose_rank
lazy from shopperlens.rhythms.factorisation.sweep import rank_sweep
lazy from shopperlens.rhythms.forecast.model import VisitForecast
lazy from shopperlens.rhythms.habits.model import HabitModel
lazy from shopperlens.rhythms.segmentation.segmenting import segment
lazy from shopperlens.rhythms.segmentation.segments import Segments
lazy from shopperlens.rhythms.tensor import weekly_tensor

__all__ = [
    "ETN",
    "ETNA",
    "GRU",
    "JNE",
    "POP",
    "SEP",
    "SNE",
    "SVD",
    "Boosting",
    "DemographicModel",
    "HabitModel",
    "InputError",
    "Logistic",
    "Rhythms",
    "Segments",
    "SequenceModel",
    "Transformer",
    "VisitForecast",
    "association",
    "choose_rank",
    "fit_models",
    "load",
    "load_models",
    "rank_sweep",
    "read_demographics",
    "read_receipts",
    "scores",
    "segment",
    "weekly_tensor",
    "write_report",
]
