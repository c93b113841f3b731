"""Save one file of every kind, from generated data, with the answers that each gives.

Run it once for each new format, with the code that writes that format:

    PYTHONPATH=tests python tests/stored/write.py tests/stored/format-3.zip
"""

import shutil
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np

import shopperlens as sl
from planted_shop import shop
from shopperlens.cli import main

NEURAL = {"dimension": 4, "learning_rate": 0.03, "max_epochs": 10}
RELEASED = {"repeats": True, "score_relu": True, "transform_relu": True, "pooled_tanh": True}


def write_models(receipts, members):
    models = {kind.__name__: kind(**NEURAL) for kind in (sl.JNE, sl.SNE, sl.SEP, sl.ETN, sl.ETNA)}
    models |= {kind.__name__: kind() for kind in (sl.POP, sl.SVD, sl.Logistic, sl.DemographicModel)}
    models["Boosting"] = sl.Boosting(learning_rate=0.5)
    models["released ETNA"] = sl.ETNA(**NEURAL, **RELEASED)
    for name, model in models.items():
        model.fit(receipts, members).save(f"models/{name}.shopperlens")
        chances = model.predict_proba(receipts, known=members[:20])
        chances.to_parquet(f"answers/{name}.parquet")
    recommended = models["DemographicModel"]
    recommended.audience(receipts).to_parquet("answers/audience.parquet")
    recommended.top_items().to_parquet("answers/top items.parquet")
    recommended.explain(receipts, "c00007").to_parquet("answers/explanation.parquet")
    Path("answers/summary.txt").write_text(recommended.summary())


def write_rhythms(receipts):
    rhythms = sl.choose_rank(sl.weekly_tensor(receipts)).rhythms
    rhythms.save("rhythms.shopperlens")
    rhythms.transform(receipts).to_parquet("answers/loadings.parquet")
    segments = sl.segment(rhythms, receipts)
    segments.save("segments.shopperlens")
    segments.assign(receipts).to_parquet("answers/segments.parquet")


def write_folders(receipts, members):
    models = sl.fit_models(receipts, members, confidence=0.6)
    models.save("saved")
    models.score(receipts, known=members).to_parquet("answers/saved.parquet")

    # Every date of the month reads both ways, so only the report's memory can settle it.
    export = receipts.rename(columns={"customer": "Who"})
    month = export[export["time"].between("2024-02-02", "2024-02-12")]
    for name, lines in (("year.csv", export), ("month.csv", month)):
        lines.to_csv(name, index=False, date_format="%d/%m/%Y %H:%M")
    noise = np.random.default_rng(0).integers(15_000, size=len(members))
    income = 20_000 + 12_000 * members["age"].cat.codes.astype(int) + noise
    members.assign(Income=income).rename_axis("Who").to_csv("members.csv")
    for command in (
        "report year.csv --demographics members.csv --customer-col Who --context-col aisle "
        "--attribute pet --out report",
        "list report --where gender=F --top 50 --out answers/list.csv",
        "score report month.csv --out answers/month.csv",
        "score report month.csv --demographics members.csv --out answers/declared.csv",
    ):
        assert main(command.split()) == 0


if __name__ == "__main__":
    target = Path(sys.argv[1]).resolve().with_suffix("")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        Path("answers").mkdir()
        receipts, members = shop(count=120, lines=40)
        receipts.to_parquet("receipts.parquet")
        members.to_parquet("members.parquet")
        write_models(receipts, members)
        write_rhythms(receipts)
        write_folders(receipts, members)
        shutil.make_archive(str(target), "zip", folder)
