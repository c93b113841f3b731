"""The door for any PyTorch module over ordered histories."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from shopperlens.common.device import resolve_device
from shopperlens.common.errors import InputError
from shopperlens.common.threads import one_thread
from shopperlens.demographics.baskets import Baskets
from shopperlens.demographics.labels import Labels
from shopperlens.demographics.model import Model
from shopperlens.demographics.neural.histories import Histories

_SCORED_AT_ONCE = 256  # customers


@dataclass(kw_only=True, repr=False, eq=False)
class SequenceModel(Model):
    """A subclass adds its own settings as fields, and gives its `module`.

    It is trained by AdamW on each customer's last `length` purchases. Unknown labels teach nothing.
    The epoch that is best on a `validation` share of the customers is kept.
    """

    length: int = 150
    batch_size: int = 64
    learning_rate: float = 3e-3
    weight_decay: float = 0.01
    max_epochs: int = 50
    patience: int = 5
    validation: float = 1 / 9
    seed: int = 0
    device: str = "auto"

    def module(self, items: int, classes: int) -> nn.Module:
        """A new module, from `histories.Padded` to logits of customers x `classes`.

        `items` is the size of an embedding, with the padding. The classes are those of every
        attribute, side by side; each attribute gets its own softmax.
        """
        raise NotImplementedError

    @property
    def epoch_(self) -> int:
        """The epoch whose weights were kept."""
        self._require_fit()
        return self.learned_["epoch"]

    @property
    def reads_(self) -> list[str]:
        """What the model takes from receipts."""
        return ["item", "order and any times"]

    def _learn(self, baskets: Baskets, labels: Labels) -> dict[str, Any]:
        if not 0 < self.validation < 1 or min(self.length, self.max_epochs, self.patience) < 1:
            raise InputError(
                "Give a validation from 0 to 1, and a length, epochs and patience from 1."
            )
        histories, rng = Histories.of(baskets, self.items_), np.random.default_rng(self.seed)
        buyers = rng.permutation(np.flatnonzero(histories.lengths))
        if len(buyers) < 2:
            raise InputError("No item has two labelled buyers. Use a coarser column as the item.")
        held, training = np.split(
            buyers, [np.clip(round(len(buyers) * self.validation), 1, len(buyers) - 1)]
        )
        device = resolve_device(self.device)
        codes = torch.from_numpy(labels.codes).to(device)

        def loss_of(rows: np.ndarray) -> Tensor:
            parts = self._logits(module, histories, rows, device).split(labels.sizes, dim=1)
            pairs = zip(parts, codes[rows].T, strict=True)
            losses = [
                nn.functional.cross_entropy(z, y, ignore_index=-1, reduction="sum")
                for z, y in pairs
            ]
            return torch.stack(losses).sum()

        with torch.random.fork_rng([device] if device.type == "cuda" else []):
            torch.manual_seed(self.seed)
            module = self._new_module().to(device)
            optimiser = torch.optim.AdamW(
                module.parameters(), self.learning_rate, weight_decay=self.weight_decay, fused=True
            )
            lowest, best_epoch, weights = np.inf, 0, deepcopy(module.state_dict())
            for epoch in range(1, self.max_epochs + 1):
                module.train()
                batches = histories.batches(rng.permutation(training), self.batch_size)
                for place in rng.permutation(len(batches)):
                    optimiser.zero_grad()
                    (loss_of(batches[place]) / self.batch_size).backward()
                    optimiser.step()
                module.eval()
                with torch.no_grad():
                    loss = sum(
                        loss_of(rows).item() for rows in histories.batches(held, _SCORED_AT_ONCE)
                    )
                if loss < lowest:
                    lowest, best_epoch, weights = loss, epoch, deepcopy(module.state_dict())
                if epoch - best_epoch >= self.patience:
                    break
        return {
            "weights": {name: w.cpu().numpy() for name, w in weights.items()},
            "epoch": best_epoch,
        }

    @one_thread()
    @torch.no_grad()
    def _probabilities(self, baskets: Baskets, declared: np.ndarray) -> np.ndarray:
        with torch.random.fork_rng([]):  # building it draws numbers, which are not the caller's
            module = self._new_module().eval()
        module.load_state_dict(
            {name: torch.tensor(w, device="cpu") for name, w in self.learned_["weights"].items()}
        )
        histories = Histories.of(baskets, self.items_)
        values = np.tile(self.base_rates_, (len(baskets.customers), 1))
        for rows in histories.batches(np.arange(len(values)), _SCORED_AT_ONCE):
            logits = self._logits(module, histories, rows, torch.device("cpu")).double()
            values[rows] = np.hstack(
                [logits[:, span].softmax(dim=1).numpy() for span in self._spans]
            )
        return values

    def _new_module(self) -> nn.Module:
        with torch.device("cpu"):  # so that a seed gives the same start on any device
            return self.module(len(self.items_) + 1, len(self.base_rates_))

    def _logits(
        self, module: nn.Module, histories: Histories, rows: np.ndarray, device: torch.device
    ) -> Tensor:
        logits = module(histories.last(rows, self.length).to(device))
        if logits.shape != (wanted := (len(rows), len(self.base_rates_))):
            raise InputError(
                f"The module gave shape {tuple(logits.shape)}. Return logits of customers x "
                f"classes: {wanted}."
            )
        return logits
