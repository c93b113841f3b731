"""What Kim et al. (2019) report on MVP, to set beside our results."""

import pandas as pd

from shopperlens.demographics.metrics import METRICS
from shopperlens.study.comparing.splits import NEW_USER, PARTIAL

TRAINING_USERS = 44_822
TABLE_2 = {
    task: pd.DataFrame.from_dict(rows, orient="index", columns=METRICS).rename_axis("model")
    for task, rows in {
        PARTIAL: {
            "POP": [0.342, 0.082, 0.159, 0.108, 0.289, 0.514, 0.370],
            "SVD": [0.302, 0.274, 0.224, 0.247, 0.490, 0.562, 0.524],
            "JNE": [0.301, 0.323, 0.230, 0.269, 0.518, 0.563, 0.539],
            "SNE": [0.300, 0.324, 0.233, 0.271, 0.521, 0.563, 0.542],
            "ETN": [0.291, 0.350, 0.263, 0.300, 0.540, 0.576, 0.557],
            "ETNA": [0.284, 0.360, 0.283, 0.317, 0.554, 0.584, 0.569],
        },
        NEW_USER: {
            "POP": [0.344, 0.018, 0.062, 0.028, 0.086, 0.294, 0.134],
            "SVD": [0.309, 0.125, 0.112, 0.118, 0.275, 0.344, 0.306],
            "JNE": [0.307, 0.188, 0.110, 0.139, 0.321, 0.348, 0.334],
            "SNE": [0.306, 0.157, 0.121, 0.137, 0.295, 0.351, 0.321],
            "ETN": [0.295, 0.193, 0.144, 0.165, 0.310, 0.368, 0.336],
            "ETNA": [0.286, 0.216, 0.156, 0.182, 0.339, 0.382, 0.360],
        },
    }.items()
}
TABLE_3 = pd.DataFrame(
    [
        [0.1, "JNE", 0.308, 0.264, 0.355],
        [0.1, "SEP", 0.308, 0.262, 0.357],
        [0.1, "ETN", 0.306, 0.280, 0.365],
        [0.5, "JNE", 0.301, 0.268, 0.539],
        [0.5, "SEP", 0.301, 0.269, 0.540],
        [0.5, "ETN", 0.291, 0.300, 0.557],
        [0.9, "JNE", 0.300, 0.280, 0.662],
        [0.9, "SEP", 0.301, 0.284, 0.661],
        [0.9, "ETN", 0.293, 0.309, 0.674],
    ],
    columns=["share", "model", "HL", "macF1", "wF1"],
).set_index(["share", "model"])

# Section 5.6: a kind of company, how the data's own names for it start, and where it scored high.
ATTENTION_EXAMPLES = {
    "Duty free": ("Duty free", ["gender"]),
    "Insurance": ("Insuarance", ["age"]),
    "Automobile services": ("Automobile", ["age"]),
    "Home electronics": ("Home electronic", ["gender", "age", "marital status"]),
    "Cosmetics": ("Cosmetics", ["gender", "marital status"]),
}


def scores_at(task: str, share: float) -> pd.DataFrame:
    """Models x metrics: all that the paper gives for that task and share of labels."""
    if task == NEW_USER:
        return TABLE_2[task]
    return TABLE_2[task].combine_first(TABLE_3.loc[share]) if share == 0.5 else TABLE_3.loc[share]


def figure_3() -> pd.DataFrame:
    """The points of the paper's Figure 3 that its tables give as numbers."""
    half = pd.concat({0.5: TABLE_2[PARTIAL]}, names=["share"]).drop("POP", level="model")
    return half.combine_first(TABLE_3.drop("SEP", level="model"))


def beside(ours: pd.DataFrame, theirs: pd.DataFrame) -> pd.DataFrame:
    """Our table of text, with the published figure in brackets wherever there is one."""
    notes = theirs.map(lambda value: f" ({value:.3f})").reindex_like(ours).fillna("")
    return ours + notes.astype("str")
