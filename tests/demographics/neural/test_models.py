from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.special import softmax

import padded
import shopperlens as sl
from planted_shoppers import hide, shoppers
from shopperlens.demographics.baskets import Baskets
from shopperlens.demographics.labels import Heads, encode_labels
from shopperlens.demographics.model import fit_together
from shopperlens.demographics.neural.batches import make_batches
from shopperlens.demographics.neural.training import train
from shopperlens.study.etna.released import ETN_OPTIONS, VARIANTS

RECEIPTS, DEMOGRAPHICS = shoppers(150)
BOUGHT = Baskets(RECEIPTS).counts("item").matrix
FAMILY = {kind.__name__: kind() for kind in (sl.JNE, sl.SEP, sl.ETN)}
FAMILY |= {name: sl.ETNA(**options) for name, options in VARIANTS.items()}
FAMILY |= {f"ETN with {name}": sl.ETN(**{name: True}) for name in ETN_OPTIONS}
FAMILY["released ETN"] = sl.ETN(**ETN_OPTIONS)


@pytest.mark.parametrize("name", FAMILY)
def test_outputs_and_gradients_match_padded_histories(name):
    network = FAMILY[name]._network
    starts = [network.start(BOUGHT.shape[1], np.ones((3, 4), bool), 12, seed) for seed in range(2)]
    starts = [{key: 3 * values + 0.1 for key, values in start.items()} for start in starts]
    rows = [BOUGHT[:20], BOUGHT[20:40]]
    (batch,) = make_batches([network.inputs(own) for own in rows], 20, torch.device("cpu"))
    fast, backward = network.forward(
        {k: torch.stack([s[k] for s in starts]) for k in starts[0]}, batch
    )
    slope = torch.randn(fast.shape, generator=torch.Generator().manual_seed(0))
    gradients = backward(slope.clone())

    for replica, weights in enumerate(starts):
        leaves = [values.requires_grad_() for values in weights.values()]
        slow = torch.stack(
            padded.logits(network, weights, padded.histories(rows[replica], network.repeats))
        ).mT
        torch.testing.assert_close(fast[replica], slow, atol=1e-4, rtol=1e-4)
        for key, expected in zip(
            weights, torch.autograd.grad(slow, leaves, slope[replica]), strict=True
        ):
            torch.testing.assert_close(gradients[key][replica], expected, atol=2e-4, rtol=1e-3)


@pytest.mark.parametrize(
    ("kind", "items"), [(sl.JNE, 40), (sl.ETNA, 40), (sl.SEP, 5000), (sl.ETNA, 5000)]
)
def test_training_ends_where_padded_training_with_adam_does(kind, items):
    receipts, demographics = shoppers(300, items)
    partial = hide(demographics, 0.4)
    model = kind(max_epochs=5, patience=None, dimension=16, weight_decay=1e-3).fit(
        receipts, partial
    )
    labels = encode_labels(partial, demographics.index, 1)
    bought = Baskets(receipts).only(labels.customers).counts("item", model.items_).matrix
    assert model.epoch_ == 5
    for key, expected in padded.train(model, bought, labels.codes, labels.sizes).items():
        np.testing.assert_allclose(model.learned_["weights"][key], expected, atol=1e-4)


@pytest.mark.parametrize("kind", [sl.SNE, sl.ETNA])
def test_a_replica_ends_as_it_would_alone(kind):
    labels = [DEMOGRAPHICS[:140], hide(DEMOGRAPHICS, 0.3), DEMOGRAPHICS[10:], DEMOGRAPHICS[:4]]
    settings = {"dimension": 8, "learning_rate": 0.03, "patience": 2}
    together = [kind(seed=seed, **settings) for seed in range(4)]
    fit_together(together, RECEIPTS, labels)
    assert len({model.epoch_ for model in together}) > 1
    for seed, (model, known) in enumerate(zip(together, labels, strict=True)):
        alone = kind(seed=seed, **settings).fit(RECEIPTS, known)
        pd.testing.assert_frame_equal(
            model.predict_proba(RECEIPTS), alone.predict_proba(RECEIPTS), atol=1e-3
        )


def test_etn_is_a_jne():
    etn, jne = (
        kind(max_epochs=3, patience=None).fit(RECEIPTS, DEMOGRAPHICS) for kind in (sl.ETN, sl.JNE)
    )
    weights = etn.learned_["weights"]
    jne.learned_["weights"] = {
        "embedding": weights["embedding"],
        "output": weights["output"] @ weights["transform"],
    }
    pd.testing.assert_frame_equal(
        jne.predict_proba(RECEIPTS), etn.predict_proba(RECEIPTS), atol=1e-6
    )


def test_a_log_bilinear_softmax_over_combinations_is_jnes():
    heads, scores = Heads([2, 4, 2], 64), np.random.default_rng(0).normal(size=8)
    joint = softmax(heads.members @ scores, axis=-1)
    apart = np.hstack([softmax(part) for part in np.split(scores, [2, 6])])
    np.testing.assert_allclose(heads.marginals(joint), apart, atol=1e-6)


def test_missing_labels_allow_every_combination_that_agrees():
    allowed = Heads([2, 3, 2], 64).allowed(np.array([1, -1, 0]))[0] == 0
    assert allowed.tolist() == [
        a == 1 and c == 0 for a, _, c in product(range(2), range(3), range(2))
    ]


def test_attention_finds_telling_items_among_a_varying_number_of_idle_ones():
    rng = np.random.default_rng(0)
    classes, lines = rng.integers(2, size=3000), []
    for customer, kind in enumerate(classes):
        telling = [f"telling {k} for {kind ^ (rng.random() < 0.15)}" for k in range(3)]
        idle = rng.choice(300, int(np.exp(rng.uniform(0, 5))), replace=False)
        lines += [(str(customer), item) for item in [*telling, *(f"idle {k}" for k in idle)]]
    receipts = pd.DataFrame(lines, columns=["customer", "item"])
    truth = pd.DataFrame({"kind": classes})
    etna, etn = (kind().fit(receipts, truth[:1000]) for kind in (sl.ETNA, sl.ETN))
    losses = [sl.scores(truth[1000:], model.predict(receipts))["HL"] for model in (etna, etn)]
    assert losses[0] < losses[1] - 0.01
    assert etna.attention_scores()["kind"].nlargest(6).index.str.startswith("telling").all()


@pytest.mark.parametrize(
    "settings", [{"stop_on": "F1"}, {"max_epochs": 0}, {"validation": 1}, {"device": "gpu"}]
)
def test_a_bad_setting_is_named(settings):
    with pytest.raises(sl.InputError, match=next(iter(settings))):
        sl.ETNA(**settings).fit(RECEIPTS, DEMOGRAPHICS)


@pytest.mark.parametrize("name", ["SEP", "as published", "all four, as released"])
def test_training_stays_on_its_device_and_never_reads_from_it(name):
    """Tensors on the meta device hold no values, so a read fails, as does mixing in a CPU one."""
    receipts, demographics = shoppers(100, items=3000)
    model = replace(FAMILY[name], max_epochs=1, patience=None, batch_size=50)
    labels = encode_labels(demographics, demographics.index, 1)
    replica = model._replica(Baskets(receipts).counts("item").matrix, labels)
    train([replica], model._recipe(), Heads(labels.sizes, 1), torch.device("meta"))
    assert all(values.is_meta for values in replica.weights.values())
    assert replica.epoch == 1
