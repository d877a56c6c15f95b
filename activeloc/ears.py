"""The user's description of the microphones."""

from dataclasses import dataclass
from itertools import combinations
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from activeloc.errors import InputError, require_between
from activeloc.files.paths import typed_path
from activeloc.hearing.heads import HeadModel, OpenArray, RigidSphere

SPEC_FORMS = "pair:0.15 (spacing, m), sphere:0.0875 (radius, m), or a SOFA, calibration or rig file"


@dataclass(frozen=True)
class Ears:
    """The microphones, and the head that they sit on. Channel 0 of a pair is the left ear."""

    model: HeadModel
    rig: str = ""
    """The name of the rig on which they were calibrated, if any."""

    @property
    def channels(self) -> int:
        return len(self.model.positions_m)

    @classmethod
    def pair(cls, spacing_m: float) -> Self:
        """Two microphones in free air."""
        require_between("spacing_m", spacing_m, 0.005, 1)
        return cls.array([[0, spacing_m / 2, 0], [0, -spacing_m / 2, 0]])

    @classmethod
    def sphere(cls, radius_m: float = 0.0875) -> Self:
        """Two microphones on opposite sides of a solid, round head."""
        require_between("radius_m", radius_m, 0.01, 0.3)
        return cls(RigidSphere(radius_m))

    @classmethod
    def array(cls, positions_m: ArrayLike) -> Self:
        """From 2 to 16 microphones in free air, each at (x, y) or (x, y, z)."""
        try:
            given = np.array(positions_m, float)
        except TypeError, ValueError:
            given = np.empty(0)
        if given.ndim != 2 or given.shape[1] not in (2, 3) or not np.isfinite(given).all():
            raise InputError("positions_m needs a row for each microphone: all (x, y) or (x, y, z)")
        require_between("the number of microphones", len(given), 2, 16)
        if np.abs(given).max() > 1:
            raise InputError("positions_m must lie within 1 m of the head's centre: are they in m?")
        for (a, here), (b, there) in combinations(enumerate(given), 2):
            if np.linalg.norm(here - there) < 0.001:
                raise InputError(f"microphones {a} and {b} are less than 1 mm apart")
        if np.ptp(given[:, :2], axis=0).max() < 0.001:
            raise InputError("microphones on one vertical line cannot hear azimuth (z is up)")
        return cls(OpenArray(np.pad(given, [(0, 0), (0, 3 - given.shape[1])])))

    @classmethod
    def from_sofa(cls, path: str | PathLike[str]) -> Self:
        """A head measured in a SOFA file of impulse responses."""
        from activeloc.files.sofa import read_sofa

        return cls(read_sofa(Path(path)))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Ears that `save` or `activeloc calibrate` wrote."""
        from activeloc.files.calibration import read_ears

        return cls(*read_ears(Path(path)))

    def save(self, path: str | PathLike[str]) -> None:
        """Write a NumPy archive (.npz). It may replace earlier ears, but no other file."""
        from activeloc.files.calibration import write_ears

        write_ears(Path(path), self.model, self.rig)

    @staticmethod
    def from_spec(spec: str | PathLike[str], folder: Path = Path()) -> Ears:
        """`pair:0.15`, `sphere:0.0875`, or a SOFA, calibration or rig file, found from `folder`."""
        text = str(spec).strip()
        kind, _, size = text.lower().partition(":")
        path = typed_path(text, folder)
        if make := {"pair": Ears.pair, "sphere": Ears.sphere}.get(kind.strip()):
            try:
                size_m = float(size.replace(",", ".").removesuffix("m"))
            except ValueError:
                raise InputError(f"ears are {SPEC_FORMS}; not {text!r}") from None
            return make(size_m)
        if not path.is_file():
            raise InputError(f"ears are {SPEC_FORMS}; there is no file {str(path)!r}")
        if path.suffix.lower() in (".yaml", ".yml"):  # not `is_yaml`, whose module is slow to load
            from activeloc.settings.rig import load_rig

            return load_rig(path).load_ears()
        return Ears.from_sofa(path) if path.suffix.lower() == ".sofa" else Ears.load(path)
