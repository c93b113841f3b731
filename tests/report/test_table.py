import numpy as np
import pandas as pd
import pytest

from shopperlens.report.table import write_table


@pytest.mark.parametrize("rows", [0, 4])
@pytest.mark.parametrize("name", ["list.csv", "it's.csv.gz"])
def test_a_table_is_written_as_pandas_writes_it(tmp_path, rows, name):
    columns = {
        "customer": ["007", "Lee, A", 'the "shop"', "two\nlines"],
        "spend": [3.0, 0.0001, 12_000_000_000.5, np.nan],
        "best hour": pd.array([9, None, 0, 23], "Int64"),
        "income=25,000+ probability": 1.0,
        "tier": pd.Categorical(["gold", None, "gold", "silver"]),
        "Tier": pd.array([None] * 4, "str"),
    }
    table = pd.DataFrame(columns).set_index("customer")[:rows]
    write_table(table, tmp_path / name)
    assert (tmp_path / name).read_bytes() == table.to_csv(lineterminator="\n").encode()
