"""The cues in a recording, each weighted by how surely it is direct sound."""

import logging
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.ndimage import uniform_filter1d

from activeloc.arrays import Complexes, Floats, Integers, Samples
from activeloc.errors import InputError, require_between
from activeloc.geometry import unit_vectors
from activeloc.hearing.heads import HeadModel, OpenArray, RigidSphere
from activeloc.hearing.likelihood import Hearing
from activeloc.hearing.spectra import BINS, FIRST_BIN, FRAMES

TRACE_OF_VOICE, LEAST_PRESENCE, PLAINLY_VOICED = 0.05, 0.2, 0.35
"""Shares of the time. A sweep of tones can pass for a voice now and then."""
PIECE_FRAMES, SHORT_WAVES = 12, np.s_[45:]
AGREEMENT_AT_ONSETS, AGREEMENT_THROUGHOUT = 0.45, 0.15
"""Sound from all round reaches about 0.3 in the bins that the network picks, and 0.1 in all."""
SHARPNESS = 1.5
"""A long recording can afford to be choosier than a live ear: the network's weights are raised
to this power, within each frequency."""

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Evidence:
    """Each microphone against the first, as weighted sums (rows, microphones - 1, frequencies).

    A row is a moment, or all the moments with the source in one direction.
    """

    frequencies_hz: Floats
    echo_levels: Floats
    """(microphones - 1, frequencies): the usual level difference in nepers, which is mostly that
    of the echoes. `contrasts` and `crosses` are taken after evening it out."""
    weights: Floats
    """(rows, 1, frequencies)"""
    phasors: Complexes
    """The phase difference."""
    contrasts: Floats
    """The difference of the two powers over their sum: tanh of the level difference in nepers."""
    crosses: Complexes
    """Twice the cross-spectrum over that sum: the phasor times sech of the level difference."""

    @property
    def strengths(self) -> Floats:
        """How much each row says about a delay."""
        return np.asarray(self.weights[:, 0] @ (self.frequencies_hz / 1000) ** 2)

    def pooled(self, groups: Integers, count: int, shares: Floats | float = 1) -> Self:
        """Add each row to its group. The rows of group -1 are left out."""
        rows = np.flatnonzero(groups >= 0)
        factors = np.broadcast_to(shares, len(groups))[rows].astype(np.float32)
        adder = sparse.csr_array((factors, (groups[rows], rows)), shape=(count, len(groups)))
        sums = [(adder @ p.reshape(len(p), -1)).reshape(count, *p.shape[1:]) for p in self._sums]
        return type(self)(self.frequencies_hz, self.echo_levels, *sums)

    def purest(self) -> Self:
        """Favour the surest moments and the shortest waves, which echoes bend the least."""
        factors = self.weights / (self.weights.max(axis=0) + 1e-20)
        factors *= self.weights.sum(axis=0) / (np.sum(factors * self.weights, axis=0) + 1e-20)
        factors *= (self.frequencies_hz / 3000) ** 2
        return type(self)(
            self.frequencies_hz, self.echo_levels, *(factors * part for part in self._sums)
        )

    @property
    def _sums(self) -> list[Any]:
        return [self.weights, self.phasors, self.contrasts, self.crosses]

    def expected(self, model: HeadModel, directions: Floats) -> tuple[Complexes, Floats]:
        """The unit phasors and the level differences that a model predicts."""
        return _cues(model.response(directions, self.frequencies_hz).astype(np.complex64))

    def scores(self, model: HeadModel, directions: Floats) -> Floats:
        """(rows, directions): how well the phases fit each direction."""
        predicted = self.expected(model, directions)[0].view(np.float32)
        return np.tensordot(self.phasors.view(np.float32), predicted, ((1, 2), (1, 2)))

    def level_misses(self, phasors: Complexes, levels: Floats) -> Floats:
        """By how much the level differences exceed those of a model, weighted.

        Echoes reach both microphones equally, and out of step. So they shrink the contrast and the
        cross-spectrum by one factor, and the ratio of the two is still the direct sound's.
        """
        levels = levels - self.echo_levels
        in_step = (self.crosses * phasors.conj()).real
        return np.asarray(self.contrasts / np.cosh(levels) - in_step * np.tanh(levels))


def stand_in(channels: int) -> HeadModel:
    """A head for when none is known yet. The network is told only its rough traits."""
    require_between("the number of channels", channels, 2, 16)
    if channels == 2:
        return RigidSphere(0.0875)
    return OpenArray(0.06 * unit_vectors(360 * np.arange(channels) / channels))


def listen(audio: Samples, sample_rate: float) -> tuple[Floats, Evidence]:
    """The middle of each frame, and its evidence."""
    spectra, weights, hearing = _clearest(audio, sample_rate)
    sharp = (weights / (weights.max(axis=0) + 1e-20)) ** SHARPNESS
    weights = sharp * weights.sum(axis=0) / (sharp.sum(axis=0) + 1e-20)
    phasors, levels = _cues(spectra)
    sounding = weights > 0
    usual = np.sum(levels, axis=0, where=sounding) / np.maximum(sounding.sum(axis=0), 1)
    echo_levels = uniform_filter1d(usual, 15).astype(np.float32)
    levels -= echo_levels
    phasors *= weights
    sums = weights, phasors, weights * np.tanh(levels), phasors / np.cosh(levels)
    times_s = np.arange(len(weights)) * hearing.framer.hop / sample_rate
    return times_s, Evidence(hearing.framer.frequencies_hz, echo_levels, *sums)


def _clearest(audio: Samples, sample_rate: float) -> tuple[Complexes, Floats, Hearing]:
    """Spectra and weights: of a voice, else of any sound with onsets, else of a steady one."""
    model = stand_in(audio.shape[1])
    spectra, weights, voiced = _weigh(hearing := Hearing(model, sample_rate, "speech"), audio)
    if voiced > PLAINLY_VOICED:
        return spectra, weights, hearing
    _, any_weights, sounding = _weigh(Hearing(model, sample_rate, "any"), audio)
    if voiced > max(LEAST_PRESENCE, PLAINLY_VOICED * sounding):
        return spectra, weights, hearing
    if sounding > LEAST_PRESENCE and _agreement(spectra, any_weights) > AGREEMENT_AT_ONSETS:
        return spectra, any_weights, hearing
    even_weights = np.asarray(spectra.all(axis=1, keepdims=True), np.float32)
    # If someone did try to talk, a steady sound is a machine in some other place.
    if voiced > TRACE_OF_VOICE or _agreement(spectra, even_weights) < AGREEMENT_THROUGHOUT:
        raise InputError(
            f"a voice was heard only {voiced:.0%} of the time, and no other clear source: "
            "keep talking or playing throughout, nearer or louder"
        )
    log.warning("no voice was heard, so a steady sound is taken for the source. Bursts do better")
    return spectra, even_weights, hearing


def _agreement(spectra: Complexes, weights: Floats) -> float:
    """How well one delay fits each piece, from 0 to 1. Long waves agree wherever they are from."""
    count = len(spectra) // PIECE_FRAMES * PIECE_FRAMES
    phasors, weights = _cues(spectra[:count, :, SHORT_WAVES])[0], weights[:count, :, SHORT_WAVES]
    pieces = (phasors * weights).reshape(-1, PIECE_FRAMES, *phasors.shape[1:]).sum(axis=1)
    agreement = np.abs(np.fft.fft(pieces, 512)).max(axis=2).mean(axis=1).sum()
    return float(agreement / (weights.sum() + 1e-20))


def _weigh(hearing: Hearing, audio: Samples) -> tuple[Complexes, Floats, float]:
    """Each frame's spectra and weights, and the share of the time that a source was heard."""
    length, channels = hearing.framer.step, audio.shape[1]
    steps = len(audio) // length
    spectra = np.zeros((steps, FRAMES, channels, BINS), np.complex64)
    weights, log_odds = np.zeros((steps, FRAMES, 1, BINS), np.float32), np.zeros(steps, np.float32)
    for step in range(steps):
        piece = hearing.framer.push(audio[step * length : (step + 1) * length])
        assert piece is not None
        whole = hearing.framer.spectra(piece)
        judged, log_odds[step], trust = hearing.hear(whole)[0].verdict
        heard = whole[..., FIRST_BIN : FIRST_BIN + BINS]  # fewer at low sample rates
        spectra[step, ..., : heard.shape[-1]], weights[step] = heard, trust * judged[:, :1]
    weights *= spectra.all(axis=2, keepdims=True)
    presence = np.count_nonzero(log_odds > 0) / max(steps, 1)
    return spectra.reshape(-1, channels, BINS), weights.reshape(-1, 1, BINS), presence


def _cues(spectra: Complexes) -> tuple[Complexes, Floats]:
    size = np.abs(spectra) + 1e-20
    unit, logs = spectra / size, np.log(size)
    return unit[:, 1:] * unit[:, :1].conj(), logs[:, 1:] - logs[:, :1]
