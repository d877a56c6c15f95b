"""The reliability network in PyTorch. `activeloc.hearing.reliability` runs the same weights."""

import torch
from torch import Tensor, nn

from activeloc.arrays import Integers
from activeloc.hearing.features import FEATURES, SHAPE
from activeloc.hearing.reliability import BANDS, MOST_SURE, PITCH_BINS, POOL, SPREAD, UNIT
from activeloc.hearing.spectra import BINS, FRAMES


def _positive(x: Tensor) -> Tensor:
    return ((x + torch.sqrt(x * x + 1)) / 2) ** 2


class Network(nn.Module):
    def __init__(self, width: int, memory: int) -> None:
        super().__init__()
        self.describe = nn.Linear(FEATURES, width, bias=False)
        self.head = nn.Linear(3, width, bias=False)
        self.frequency = nn.Parameter(torch.zeros(BANDS, width))
        self.summarise = nn.Linear(BANDS * width + FRAMES * PITCH_BINS, memory)
        self.recur = nn.GRU(memory, memory, batch_first=True)
        self.advise = nn.Linear(memory, BANDS * width)
        self.decide = nn.Linear(memory, 2)
        self.judge = nn.Linear(width, width, bias=False)
        self.weigh = nn.Linear(width, 3)
        self.weigh.bias.data[:] = torch.tensor([-1.0, -1.5, -2.0])
        self.decide.bias.data[:] = torch.tensor([0.0, 1.0])
        self.spread, self.pool = torch.tensor(SPREAD.T.copy()), torch.tensor(POOL).tile(FRAMES)

    def forward(self, features: Tensor, traits: Tensor, state: Tensor) -> tuple[Tensor, ...]:
        """Features are (clips, steps, frames, bins, FEATURES), and traits (clips, bins, 3).

        Returns the weights of phase and balance, the logit that a bin is direct sound (which
        only guides training), the logit that a wanted sound is present, the trust in the step,
        and the last state.
        """
        clips, steps = features.shape[:2]
        with torch.autocast("cpu"):
            bias = self.head(traits) + self.spread @ self.frequency
            hidden = (self.describe(features) + bias[:, None, None]).relu_()
            bands = self.pool @ hidden.view(clips * steps, FRAMES * BINS, -1)
            pitch = features[..., :PITCH_BINS, SHAPE]
            summary = torch.cat([bands.mT.reshape(clips, steps, -1), pitch.flatten(2)], dim=2)
            summary = self.summarise(summary).relu_()
        context, state = self.recur(summary.float(), state)
        with torch.autocast("cpu"):
            advice = self.spread @ self.advise(context).view(clips, steps, 1, -1, BANDS).mT
            hidden = (self.judge(hidden) + advice).relu_().flatten(0, -2)
            scores = torch.addmm(self.weigh.bias[:, None], self.weigh.weight, hidden.T)
        phase, balance, direct = scores.float().view(3, *features.shape[:-1])
        voice, aimed = self.decide(context).unbind(-1)
        trust = MOST_SURE * voice.detach().sigmoid() * aimed.sigmoid()
        return _positive(phase), 4 * _positive(balance), direct, voice, trust, state

    def export(self) -> dict[str, Integers]:
        """The weights as the package takes them."""

        def joined(weight: Tensor, bias: Tensor) -> Tensor:
            return torch.column_stack([weight, bias])

        verdicts = [joined(layer.weight, layer.bias) for layer in (self.advise, self.decide)]
        weights = {
            "describe": self.describe.weight,
            "head": self.head.weight,
            "frequency": self.frequency.T,
            "judge": self.judge.weight,
            "weigh": joined(self.weigh.weight, self.weigh.bias)[:2],
            "summarise": joined(self.summarise.weight, self.summarise.bias).T,
            "admit": joined(self.recur.weight_ih_l0, self.recur.bias_ih_l0).T,
            "recall": joined(self.recur.weight_hh_l0, self.recur.bias_hh_l0).T,
            "advise": torch.cat(verdicts).T,
        }
        return {
            name: (weight.detach() / UNIT).round().short().contiguous().numpy()
            for name, weight in weights.items()
        }
