"""Matsui et al.'s claims, each against what notebooks 06, 07 and 10 found."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from shopperlens.common.prose import listed

LEVEL = 0.05
Claim = tuple[str, bool, str]  # the claim, whether it holds, and the evidence


def verdicts(metrics: dict[str, Any], links: pd.DataFrame | None) -> pd.DataFrame:
    """A row for each claim that the data can test, from the earlier notebooks' `metrics`."""
    found = [*_on_rhythms(metrics), *_on_clusters(metrics)]
    if links is not None:
        found += _on_links(links)
    table = pd.DataFrame(found, columns=["claim", "verdict", "evidence"])
    return table.assign(verdict=table["verdict"].map({True: "holds", False: "does not hold"}))


def _on_rhythms(metrics: dict[str, Any]) -> Iterator[Claim]:
    if "rank" not in metrics:
        return
    rank, dates = metrics["rank_by_evidence"], metrics["paper_components_that_are_dates"]
    yield (
        "Customers differ in their weekly rhythm",
        rank > 1,
        f"held-out visits bear out {rank} rhythms" if rank > 1 else "one pattern does as well",
    )
    control = "also" if metrics["control_finds_both_days"] else "do not"
    yield (
        "Its method finds a weekday, a Saturday and a Sunday pattern",
        metrics["paper_patterns_appear"],
        f"{dates or 'none'} of its components are single dates; shuffled customers {control} give "
        "a Saturday and a Sunday",
    )
    by_rule = metrics["rank_by_paper_rule"]
    yield "Core consistency picks three patterns", by_rule == 3, f"it picks {by_rule}"


def _on_clusters(metrics: dict[str, Any]) -> Iterator[Claim]:
    if "k_medoids_more_even" in metrics:
        yield (
            "k-medoids gives more even clusters than k-means",
            metrics["k_medoids_more_even"],
            "by the share of the largest cluster, averaged over k",
        )
    if "attributes" not in metrics:
        return
    differing, attributes = metrics["attributes_at_the_papers_level"], metrics["attributes"]
    yield (
        "Its clusters differ in every attribute",
        differing == attributes,
        f"{differing} of {attributes} at its p < .001; {metrics['attributes_given_volume']} at a "
        "corrected 5% with volume allowed for",
    )
    pairs, tested = metrics["paper_pairs_below_5_percent"], metrics["paper_pairs_tested"]
    yield (
        "Most pairs of clusters differ",
        pairs > tested / 2,
        f"{pairs} of {tested} tests; {metrics['paper_pairs_after_holm']} after correction",
    )


def _on_links(links: pd.DataFrame) -> Iterator[Claim]:
    claims = {
        "weekday": "The days on which people shop go with who they are",
        "time of day": "So does the time of day (beyond the paper)",
    }
    for by, tests in links.groupby("by", sort=False):
        clear = tests[tests["p_given_volume_holm"] < LEVEL].droplevel("by")["cramers_v"]
        named = listed((f"{name} (V = {v:.2f})" for name, v in clear.items()))
        evidence = f"segments differ in {named}" if len(clear) else "no difference remains"
        yield claims[by], bool(len(clear)), f"after correction, {evidence}"
