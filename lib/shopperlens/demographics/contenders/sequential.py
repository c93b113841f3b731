"""A GRU and a small Transformer over a customer's purchases, in order."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from shopperlens.demographics.neural.histories import HOURS_A_WEEK, Padded
from shopperlens.demographics.neural.sequences import SequenceModel


class Encoder(nn.Module):
    """Embeds each purchase with its time, lets `mix` add its context, and takes the mean."""

    def __init__(self, items: int, classes: int, width: int, dropout: float) -> None:
        super().__init__()
        self.items, self.hours = nn.Embedding(items, width), nn.Embedding(HOURS_A_WEEK, width)
        self.age = nn.Linear(1, width, bias=False)
        self.dropout, self.output = nn.Dropout(dropout), nn.Linear(2 * width, classes)
        nn.init.normal_(self.items.weight, std=0.1)  # so that a rare item starts with little to say
        nn.init.zeros_(self.hours.weight)
        nn.init.zeros_(self.age.weight)

    def mix(self, purchases: Tensor, mask: Tensor) -> Tensor:
        raise NotImplementedError

    def forward(self, history: Padded) -> Tensor:
        when = self.hours(history.hours) + self.age(history.days.log1p()[..., None] / 5)
        purchases = self.items(history.items) + when
        both = torch.cat([purchases, self.mix(purchases, history.mask)], dim=2)
        weights = history.mask / history.mask.sum(dim=1, keepdim=True)
        return self.output(self.dropout((weights[:, None] @ both)[:, 0]))


class Recurrent(Encoder):
    def __init__(self, items: int, classes: int, width: int, dropout: float) -> None:
        super().__init__(items, classes, width, dropout)
        self.gru = nn.GRU(width, width, batch_first=True)

    def mix(self, purchases: Tensor, mask: Tensor) -> Tensor:
        return self.gru(purchases)[0]  # the padding comes last, so it reaches no purchase


class Attentive(Encoder):
    def __init__(self, items: int, classes: int, width: int, dropout: float, length: int) -> None:
        super().__init__(items, classes, width, dropout)
        self.places = nn.Parameter(torch.zeros(length, width))
        self.layer = nn.TransformerEncoderLayer(
            width, 2, 2 * width, dropout=0, batch_first=True, norm_first=True
        )

    def mix(self, purchases: Tensor, mask: Tensor) -> Tensor:
        return self.layer(purchases + self.places[: mask.shape[1]], src_key_padding_mask=~mask)


@dataclass(kw_only=True, repr=False, eq=False)
class GRU(SequenceModel):
    """One layer."""

    width: int = 32
    dropout: float = 0.2

    def module(self, items: int, classes: int) -> nn.Module:
        return Recurrent(items, classes, self.width, self.dropout)


@dataclass(kw_only=True, repr=False, eq=False)
class Transformer(GRU):
    """One layer, with two heads."""

    def module(self, items: int, classes: int) -> nn.Module:
        return Attentive(items, classes, self.width, self.dropout, self.length)
