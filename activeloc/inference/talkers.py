"""Everyone who has spoken lately, each with a belief of their own over azimuth.

Each step is shared among the known talkers and a newcomer, by how well each explains it and how
much each has said. A talker's belief holds their mirror image too, so the image is never taken for
someone else.
"""

from operator import itemgetter

import numpy as np
from numpy import float32

from activeloc.arrays import Floats
from activeloc.compiled import compiled
from activeloc.estimate import Talker
from activeloc.geometry import wrap
from activeloc.inference.belief import Belief
from activeloc.inference.grid import CELLS, ROWS, blur, likeliest, lobe, over_azimuth
from activeloc.inference.prior import ELEVATION_WEIGHTS

MOST, _SLOTS = 4, 8
RECENT_S = 1.0
_ID, _SUPPORT, _BEGAN_S, _HEARD_S, _AZIMUTH_DEG = range(5)
"""Each slot's facts. Support counts the clear steps that it explained. A candidate's id is 0."""
_support = itemgetter(_SUPPORT)
_KEPT = 0.96  # of the support, in each step
_CONFIRMED = 1.2  # the support that makes a talker of a candidate
_NOTICED = 0.05  # the share of a step that counts as being heard
_ALIKE = 0.5  # two beliefs that overlap this much are one talker's
_STRIDE = 0.5
_TAIL = 3e-5  # comes off each cell of a belief, so that no stray step can make it jump
_DOUBT_LEFT = 0.05  # of the network's: trust falls in overlapping speech, where each voice counts
_WALKED_DEG = 15.0  # a new talker this near a known one is that one, who has moved


@compiled
def _summarise(
    grid_ratio: Floats, trust: float, belief: Floats, facing_deg: float
) -> tuple[Floats, float]:
    """The step's likelihood of each azimuth, with a mean of 1, and how far it is from flat."""
    ratio = np.zeros(CELLS, float32)
    for row in range(ROWS):
        for cell in range(CELLS):
            ratio[cell] += float32(ELEVATION_WEIGHTS[row]) * grid_ratio[row, cell]
    # The filter may know which of two mirror images is real, so that the other credits nobody.
    around, sharpness, mean = (
        blur(over_azimuth(belief).reshape(1, CELLS), 0.0, 2.0)[0],
        float32(0),
        float32(0),
    )
    axis, mirrored = round(2 * facing_deg + 180) % CELLS, np.empty(CELLS, float32)
    for cell in range(CELLS):  # apart: an index that wraps makes a loop's rounding vary by chance
        mirrored[cell] = around[axis - cell]
    doubt = float32((1 - trust) * (1 - _DOUBT_LEFT))
    for cell in range(CELLS):
        ratio[cell] = max(ratio[cell] - doubt, float32(1e-4)) / (float32(1) - doubt)
        sharpness += ratio[cell] * ratio[cell] / float32(CELLS)
        ratio[cell] *= ratio[cell]  # the network understates a voice that is overlapped
        ratio[cell] *= float32(0.02) + around[cell] / (around[cell] + mirrored[cell])
        mean += ratio[cell] / float32(CELLS)
    for cell in range(CELLS):
        ratio[cell] /= mean
    return ratio, max(0.0, 1 - 1.1 / float(sharpness))


@compiled
def _follow(belief: Floats, ratio: Floats, fit: float, share: float) -> None:
    before, first, total = belief[-1], belief[0], 0.0
    for cell in range(CELLS):
        after = belief[cell + 1] if cell + 1 < CELLS else first
        moved = belief[cell] + _STRIDE * share * (before + after - 2 * belief[cell])
        updated = max(moved - _TAIL, 0) * (1 - share + share * ratio[cell] / fit)
        before, belief[cell] = belief[cell], updated + 1e-9
        total += belief[cell]
    for cell in range(CELLS):
        belief[cell] /= float32(total)


@compiled
def _standing(facts: Floats, slot: int) -> float:
    return float(facts[slot, _SUPPORT] + min(facts[slot, _ID], 1))


@compiled
def _stands_out(fits: Floats, facts: Floats, slot: int) -> bool:
    """A vague step that fits a neighbour nearly as well does not show that this one spoke."""
    for other in range(_SLOTS):
        if other != slot and facts[other, _ID] and 4 * fits[other] > fits[slot]:
            return False
    return bool(fits[slot] > 2)


@compiled
def _merge(beliefs: Floats, facts: Floats, slot: int) -> None:
    """Fold into this slot any other that is the same talker, under the older name."""
    is_new = not facts[slot, _ID] and facts[slot, _SUPPORT] > _CONFIRMED
    for other in range(_SLOTS):
        if other == slot or not _standing(facts, other):
            continue
        overlap = float32(0)
        for cell in range(CELLS):
            overlap += np.sqrt(beliefs[slot, cell] * beliefs[other, cell])
        is_alike = overlap > _ALIKE and _standing(facts, other) <= _standing(facts, slot)
        apart_deg = abs((facts[slot, _AZIMUTH_DEG] - facts[other, _AZIMUTH_DEG] + 180) % 360 - 180)
        has_walked = is_new and facts[other, _ID] > 0 and apart_deg < _WALKED_DEG
        if is_alike or has_walked:
            facts[slot, _SUPPORT] += facts[other, _SUPPORT]
            if 0 < facts[other, _ID] < (facts[slot, _ID] or np.inf):
                facts[slot, _ID] = facts[other, _ID]
            if facts[other, _HEARD_S] > facts[slot, _HEARD_S]:
                for fact in _BEGAN_S, _HEARD_S:
                    facts[slot, fact] = facts[other, fact]
            facts[other, _ID], facts[other, _SUPPORT], facts[other, _HEARD_S] = 0, 0, -np.inf
            beliefs[other] = 0


@compiled
def _step(
    beliefs: Floats,
    facts: Floats,
    grid_ratio: Floats,
    trust: float,
    belief: Floats,
    speaking: float,
    facing_deg: float,
    time_s: float,
    named: int,
) -> int:
    """`named` is the last id given. Returns it, as it is afterwards."""
    ratio, clarity = _summarise(grid_ratio, trust, belief, facing_deg)
    fits, claims, total = np.zeros(_SLOTS, float32), np.zeros(_SLOTS), 1.0  # a newcomer claims 1
    for slot in range(_SLOTS):
        facts[slot, _SUPPORT] *= _KEPT
        fit = float32(0)
        for cell in range(CELLS):
            fit += beliefs[slot, cell] * ratio[cell]
        fits[slot], claims[slot] = fit, fit * _standing(facts, slot)
        total += claims[slot]
    weakest, least = 0, np.inf
    for slot in range(_SLOTS):
        share = speaking * clarity * claims[slot] / total
        if share > _NOTICED / 5 and _standing(facts, slot):
            facts[slot, _SUPPORT] += share
            _follow(beliefs[slot], ratio, fits[slot], share)
            facts[slot, _AZIMUTH_DEG] = lobe(beliefs[slot], likeliest(beliefs[slot], facing_deg))[0]
            _merge(beliefs, facts, slot)
            is_heard = share > _NOTICED and speaking > 0.5 and _stands_out(fits, facts, slot)
            if is_heard and (facts[slot, _ID] or facts[slot, _SUPPORT] > _CONFIRMED):
                if time_s - facts[slot, _HEARD_S] > RECENT_S:
                    facts[slot, _BEGAN_S] = time_s
                facts[slot, _HEARD_S] = time_s
        worth = _standing(facts, slot) + 1 / (2 + abs(time_s - facts[slot, _HEARD_S]))
        if worth < least:
            weakest, least = slot, worth
    unexplained = speaking * clarity / total
    if unexplained > _NOTICED:
        # Only where the step points, or a later voice could draw this one across the room.
        favoured = np.maximum(ratio - float32(1), float32(1e-7))
        beliefs[weakest] = favoured / favoured.sum()
        facts[weakest, _ID], facts[weakest, _HEARD_S] = 0, -np.inf
        facts[weakest, _SUPPORT] = unexplained
    for slot in range(_SLOTS):
        if not facts[slot, _ID] and facts[slot, _HEARD_S] == time_s:
            facts[slot, _ID] = named = named + 1
    return named


class Talkers:
    def __init__(self) -> None:
        self._beliefs, self._facts = np.zeros((_SLOTS, CELLS), float32), np.zeros((_SLOTS, 5))
        self._facts[:, _HEARD_S] = -np.inf
        self._named = 0

    def update(
        self, ratio: Floats, trust: float, belief: Belief, facing_deg: float, time_s: float
    ) -> None:
        """Take one step's likelihood ratio and the belief after it, in the world's frame."""
        self._named = _step(
            self._beliefs,
            self._facts,
            ratio,
            trust,
            belief.direction,
            belief.speaking,
            facing_deg,
            time_s,
            self._named,
        )

    def recent(self, time_s: float, heading_deg: float) -> tuple[Talker, ...]:
        """Those heard within the last second, the most heard first."""
        rows = [row for row in self._facts.tolist() if time_s - row[_HEARD_S] <= RECENT_S]
        rows.sort(key=_support, reverse=True)
        total = sum(map(_support, rows))
        return tuple(
            Talker(int(name), wrap(azimuth_deg - heading_deg), began_s, heard_s, support / total)
            for name, support, began_s, heard_s, azimuth_deg in rows[:MOST]
        )
