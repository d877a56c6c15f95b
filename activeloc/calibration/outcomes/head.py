"""A calibration of the head, from a take to words, charts and a rig's settings."""

from dataclasses import asdict

import numpy as np

from activeloc.calibration.fitting.axes import AxisFit, fit_axis, moved, pan_by_ear, pose_by_eye
from activeloc.calibration.fitting.servo import FASTEST_DEG_S, Servo
from activeloc.calibration.outcomes import Chart, Outcome, Result
from activeloc.calibration.outcomes.keys import Keys, camera_in, setting, tidy
from activeloc.calibration.taking.bench import Bench
from activeloc.calibration.taking.take import Take
from activeloc.errors import InputError
from activeloc.settings.rig import Calibration

WRONG_HEAD_SIZE = 0.35
"""Ears of the wrong size can feign an error of scale up to this."""


def head_outcome(bench: Bench, take: Take, trust_ears: bool = False) -> Outcome:
    """The camera is the better judge of angles, and only the ears know the audio's clock."""
    heard, seen, notes = _watch_head(bench, take)
    axes = seen or heard
    findings = [*notes, *(_direction(name, fit.servo.gain) for name, fit in axes.items())]
    guessed = not (trust_ears or seen)
    pan = axes["pan"]
    if guessed and pan.lag_s is not None and abs(abs(pan.servo.gain) - 1) < WRONG_HEAD_SIZE:
        servo, tried = (s._replace(gain=float(np.sign(s.gain))) for s in (pan.servo, pan.tried))
        axes = {"pan": (pan := pan._replace(servo=servo, tried=tried))}
        findings.append(
            "The scale is left as it is: encoders are surer than the size of the ears. "
            "Run `calibrate ears`, or if their size is right, give --trust-ears."
        )
    now = bench.settings | {"head": asdict(bench.motor) | (bench.settings.get("head") or {})}
    measured = _head_settings(bench.settings, axes, heard.get("pan"))
    findings.append(_timing(measured["head"]))
    if heard and (lag_s := heard["pan"].lag_s) is not None:
        findings.append(f"The sound is {1000 * lag_s:+.0f} ms late against the encoders.")

    def servo_of(keys: Keys) -> Servo:
        """The pan's servo that some settings describe, in the terms of this take."""
        gain = _gain(keys, "pan") / _gain(now, "pan")
        return pan.servo._replace(
            gain=gain,
            delay_s=pan.servo.delay_s + _lateness_s(keys) - _lateness_s(measured),
            speed_deg_s=setting(keys, "head.speed_deg_s", bench.motor.speed_deg_s) / abs(gain),
            backlash_deg=setting(keys, "head.backlash_deg", 0) / abs(gain),
        )

    def error_of(other: Result) -> float:
        assert isinstance(other, Calibration)
        if not axes.keys() <= (other.head or {}).keys():
            return np.inf  # it lacks an axis
        return pan.error_deg(servo_of(other.model_dump()))

    before, after_deg = servo_of(now), pan.error_deg(pan.tried)
    kept = measured if bench.own_clock else {"head": measured["head"]}
    result = Calibration(rig=bench.name, error_deg=round(after_deg, 2), **kept)
    charts = _head_charts(pan, before)
    return Outcome(result, findings, charts, pan.error_deg(before), after_deg, error_of)


def _head_settings(now: Keys, axes: dict[str, AxisFit], heard: AxisFit | None) -> Keys:
    pan, timed = axes["pan"].servo, heard or axes["pan"]
    lag_s = min(timed.servo.delay_s, 0) if timed.lag_s is None else timed.lag_s
    head: Keys = {
        "delay_s": tidy(timed.servo.delay_s - lag_s, 0, 1),
        "backlash_deg": tidy(abs(pan.gain) * pan.backlash_deg, 0, 10),
    }
    if pan.speed_deg_s < 0.9 * setting(now, "head.speed_deg_s", FASTEST_DEG_S):
        head["speed_deg_s"] = tidy(abs(pan.gain) * pan.speed_deg_s, 1, 720)
    for name, fit in axes.items():
        gain = fit.servo.gain * _gain(now, name)
        head[name] = {"scale": tidy(abs(gain), 0.05, 20), "reversed": gain < 0}
    latency_s = setting(now, "microphone.latency_s", 0) + (lag_s if heard else 0)
    return {"head": head, "microphone": {"latency_s": tidy(latency_s, -0.5, 0.5)}}


def _direction(axis: str, gain: float) -> str:
    way = "wrong" if gain < 0 else "right"
    return f"The {axis} goes the {way} way, {abs(gain):.3f} times as far as told."


def _timing(head: Keys) -> str:
    speed_deg_s = head.get("speed_deg_s")
    speed = f"turns at {speed_deg_s:.0f} deg/s at most" if speed_deg_s else "is fast enough"
    return (
        f"The head starts {1000 * head['delay_s']:.0f} ms late, {speed}, "
        f"and has {head['backlash_deg']:.1f} deg of backlash."
    )


def _watch_head(
    bench: Bench, take: Take
) -> tuple[dict[str, AxisFit], dict[str, AxisFit], list[str]]:
    """The axes as heard and as seen, and why any could not be measured."""
    if not moved(take, 0):
        raise InputError("this needs the head's commands (commanded_pan_deg), over a wide pan")
    heard, seen, notes = {}, {}, []
    try:
        if not bench.knows_ears:
            raise InputError("the ears are not known (--ears)")
        bench.require_wired(take.audio, take.sample_rate)
        heard["pan"] = fit_axis(take, 0, pan_by_ear(take, bench.ears.model))
    except InputError as error:
        notes.append(f"Not measured by ear: {error}.")
    try:
        if not take.pictures:
            raise InputError("there are no pictures")
        for axis, observed in enumerate(pose_by_eye(take, camera_in(bench.settings))):
            if moved(take, axis):
                seen[("pan", "tilt")[axis]] = fit_axis(take, axis, observed)
    except InputError as error:
        notes.append(f"Not measured by camera: {error}.")
    if not (heard or seen):
        raise InputError(" ".join(notes))
    if heard and seen and heard["pan"].servo.gain * seen["pan"].servo.gain < 0:
        raise InputError(
            "the ears and the camera disagree on which way the head turns: the channels are "
            "swapped (0 is the left ear), or the camera is upside down (give it roll_deg: 180)"
        )
    if not seen:
        notes.append(
            "So the sign and scale are only as good as the ears, and a tilt is not measured."
        )
    elif "tilt" not in seen and not moved(take, 1):
        notes.append("The head did not tilt far enough for its tilt to be measured.")
    return heard, seen, notes


def _head_charts(pan: AxisFit, before: Servo) -> list[Chart]:
    goals, trial = pan.goals, pan.trial
    paths = {
        "commanded": goals,
        "fitted": (goals.times_s, pan.servo.angles_deg(goals, goals.times_s)),
    }
    misses = {
        name: (trial.times_s, trial.misses_deg(servo.angles_deg(goals, trial.times_s)))
        for name, servo in (("before", before), ("after", pan.tried))
    }
    return [
        Chart("The head's motion", "time, s", "pan, deg", paths, "-"),
        Chart("Held out from the fit", "time, s", "error, deg", misses),
    ]


def _gain(keys: Keys, axis: str) -> float:
    sign = -1 if setting(keys, f"head.{axis}.reversed", False) else 1
    return sign * (setting(keys, f"head.{axis}.scale", 1.0) or 1.0)


def _lateness_s(keys: Keys) -> float:
    return setting(keys, "head.delay_s", 0) + setting(keys, "microphone.latency_s", 0)
