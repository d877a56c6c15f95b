"""A calibration of the camera, from a take to words, a chart and a rig's settings."""

from dataclasses import asdict

import numpy as np

from activeloc.calibration.fitting.mounting import fit_camera
from activeloc.calibration.outcomes import Chart, Outcome, Result, mean_size
from activeloc.calibration.outcomes.keys import camera_in, setting, tidy
from activeloc.calibration.taking.bench import Bench
from activeloc.calibration.taking.take import Take
from activeloc.settings.rig import Calibration, CameraSettings


def camera_outcome(bench: Bench, take: Take) -> Outcome:
    believed = camera_in(bench.settings)
    fit = fit_camera(take, believed)
    camera, has_encoders = fit.camera, np.isfinite(take.measured_deg).any()
    latency_s = setting(bench.settings, "camera.latency_s", CameraSettings().latency_s)
    names = ["fov_deg", "tilt_deg", "roll_deg"] + ["pan_deg"] * fit.tilted
    measured = {name: round(getattr(camera, name), 2) for name in names}
    findings = [
        f"The field of view is {camera.fov_deg:.1f} deg.",
        f"The camera's tilt is {camera.tilt_deg:+.1f} deg, its roll {camera.roll_deg:+.1f} deg.",
        f"Its pan is {camera.pan_deg:+.1f} deg."
        if fit.tilted
        else "Only a head that tilts shows its pan. `tuning.adapt` aligns the ears with it.",
        f"Its pictures are {1000 * fit.lag_s:+.0f} ms older than their stamps"
        + ("." if has_encoders else ", if the head's delay is right: it has no encoders."),
    ]
    if bench.own_clock:
        measured["latency_s"] = tidy(latency_s + fit.lag_s, -0.5, 1)
    if np.abs(fit.scales - 1).max() > 0.03:
        findings.append("The head does not turn as far as it says: run `calibrate head`.")

    def error_of(other: Result) -> float:
        assert isinstance(other, Calibration)
        keys = {"camera": asdict(believed) | (other.camera or {})}
        lag_s = setting(keys, "camera.latency_s", latency_s) - latency_s
        return mean_size(fit.errors_deg(camera_in(keys), lag_s))

    errors = {"before": fit.errors_deg(believed, 0), "after": fit.errors_deg(camera, fit.lag_s)}
    before_deg, after_deg = map(mean_size, errors.values())
    chart = Chart("Held out from the fit", "the head's turn, deg", "error, deg", errors)
    result = Calibration(rig=bench.name, error_deg=round(after_deg, 2), camera=measured)
    return Outcome(result, findings, [chart], before_deg, after_deg, error_of)
