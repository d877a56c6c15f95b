"""The reliability network in PyTorch. `activeloc.hearing.reliability` runs the same weights."""

import torch
from torch import Tensor, nn

from activeloc.arrays import Integers
from activeloc.hearing.features import FEATURES, SHAPE
from activeloc.hearing.reliability import BANDS, MOST_SURE, PITCH_BINS, POOL, SPREAD, UNIT
from activeloc.hearing.spectra import BINS, FRAMES

# Where the processor must imitate bfloat16, training in it takes four times as long.
_HAS_BFLOAT16 = any(has for name, has in torch.cpu.get_capabilities().items() if "bf16" in name)
_QUICK = torch.bfloat16 if _HAS_BFLOAT16 else torch.float32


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
        self.spread, self.pool = (torch.tensor(bands).tile(FRAMES) for bands in (SPREAD, POOL))

    def forward(self, features: Tensor, traits: Tensor, state: Tensor) -> tuple[Tensor, ...]:
        """Features are (FEATURES, clips, steps, frames, bins), and traits (clips, 3, bins).

        Returns the weights of phase and balance, the logit that a bin is direct sound (which
        only guides training), the logit that a wanted sound is present, the trust in the step,
        and the last state.
        """
        _, clips, steps = features.shape[:3]
        # Units come first and bins last throughout, so that no large array is ever transposed.
        bias = torch.tensordot(self.head.weight, traits.tile(FRAMES), ([1], [1]))
        bias = bias + (self.frequency.T @ self.spread)[:, None]
        with torch.autocast("cpu", enabled=_HAS_BFLOAT16):
            hidden = self.describe.weight @ features.flatten(1).to(_QUICK)
            hidden = hidden.view(-1, clips, steps, FRAMES * BINS) + bias[:, :, None].to(_QUICK)
            hidden = hidden.relu_()
            bands = (hidden @ self.pool.T).movedim(0, 2).flatten(2)
            pitch = features[SHAPE, ..., :PITCH_BINS].flatten(2)
            summary = self.summarise(torch.cat([bands, pitch], dim=2)).relu_()
        context, state = self.recur(summary.float(), state)
        with torch.autocast("cpu", enabled=_HAS_BFLOAT16):
            advice = self.advise(context).view(clips, steps, -1, BANDS).movedim(2, 0)
            advice = (advice.contiguous() @ self.spread).flatten(1)
            hidden = advice.addmm(self.judge.weight.to(_QUICK), hidden.flatten(1)).relu_()
            scores = torch.addmm(self.weigh.bias[:, None], self.weigh.weight, hidden)
        phase, balance, direct = scores.float().view(3, *features.shape[1:])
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
