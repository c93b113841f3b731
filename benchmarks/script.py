"""The report's peer: what an analyst might write with scikit-learn, for Ta-Feng alone.

python script.py SALES MEMBERS OUT
"""

import sys

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.decomposition import NMF
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegressionCV
from sklearn.preprocessing import normalize


def main(sales_file: str, members_file: str, out: str) -> None:
    ids = {"CUSTOMER_ID": "str"}
    sales = pd.read_csv(
        sales_file, dtype=ids, parse_dates=["TRANSACTION_DT"], date_format="%m/%d/%Y"
    )
    members = pd.read_csv(members_file, dtype=ids, index_col="CUSTOMER_ID")
    who, customers = pd.factorize(sales["CUSTOMER_ID"])

    def counts(column: pd.Series) -> sparse.csr_array:
        return sparse.csr_array((np.ones(len(who)), (who, pd.factorize(column)[0])))

    features = TfidfTransformer(sublinear_tf=True).fit_transform(counts(sales["subclass"]))
    ages = members["age"].reindex(customers)
    known = ages.notna().to_numpy()
    model = LogisticRegressionCV(alphas=[10, 3.3, 1], cv=5, scoring="neg_log_loss", max_iter=500)
    model.fit(features[known], ages[known])
    table = pd.DataFrame(model.predict_proba(features), customers, model.classes_)

    loadings = NMF(3, random_state=0).fit_transform(counts(sales["TRANSACTION_DT"].dt.weekday))
    table["segment"] = KMeans(3, random_state=0).fit_predict(normalize(loadings, "l1"))
    table.round(4).to_csv(out)


if __name__ == "__main__":
    main(*sys.argv[1:])
