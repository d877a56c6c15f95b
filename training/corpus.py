"""Dry sounds for training and validation, from Debian's packages, a data folder and synthesis."""

import re
import subprocess
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

import av
import numpy as np

from activeloc.arrays import Floats
from training import synthesis
from training.synthesis import RATE

SOUND_FONT = "fluid-soundfont-gm"
# kind, package, and a pattern for its files. Files that agree in the pattern's group are one
# voice, tune or sound, and go to training or to validation together.
RECORDED = [
    *[("speech", f"asterisk-core-sounds-{language}-g722",
       r"_(?:f|m)_(\w+)/(?!.*(?:beep|tone|silence|monkeys|jingle)).*g722$")
      for language in ("en", "es", "fr", "it", "ru")],
    ("speech", "fillets-ng-data-cs", r"/(cs)/\w+-([mv])-.*ogg$"),
    ("speech", "fillets-ng-data-nl", r"/(nl)/\w+-([mv])-.*ogg$"),
    ("speech", "klettres-data", r"klettres/(\w+)/.*ogg$"),
    ("speech", "ktuberling-data", r"sounds/([\w@]+)/.*(?:ogg|wav|opus)$"),
    ("speech", "tuxpaint-stamps-default", r"_desc_(\w+)\.ogg$"),
    ("music", "asterisk-moh-opsound-g722", r"(.*)\.g722$"),
    ("music", "drascula-music", r"(.*)\.ogg$"),
    ("music", "fillets-ng-data", r"music/(.*)\.ogg$"),
    ("music", "hedgewars-data", r"Music/(.*)\.ogg$"),
    ("music", "hyperrogue-music", r"music/(.*)\.ogg$"),
    ("music", "lincity-ng-data", r"music/(.*)\.ogg$"),
    ("music", "neverball-common", r"bgm/(.*)\.ogg$"),
    ("music", "scratch", r"Music Loops/(?!Human)(.*)\.mp3$"),
    ("music", "sonic-pi-samples", r"/((?:loop|guit)_.*)\.flac$"),
    ("music", "supertux-data", r"music/(.*)\.ogg$"),
    ("music", "warzone2100-music", r"music/(.*)\.(?:ogg|opus)$"),
    ("music", "wesnoth-1.16-music", r"music/(?!silence)(.*)\.ogg$"),
    ("music", "xmoto-data", r"Musics/(.*)\.ogg$"),
    ("clatter", "hyperrogue-music", r"sounds/((?:hit|click|close|open|pickup|splash).*)\.ogg$"),
    ("clatter", "lmms-common", r"(?:drums|effects)/(.*)\.ogg$"),
    ("clatter", "scratch",
     r"((?:Effects|Electronic|Percussion|Animal)/.*|(?:Cough|Foot|Finger|Sneeze).*)\.(?:wav|mp3)$"),
    ("clatter", "sonic-pi-samples", r"/((?:drum|elec|glitch|perc|tabla|vinyl)_.*)\.flac$"),
    ("clatter", "supertux-data", r"sounds/(.*)\.(?:wav|ogg)$"),
    ("clatter", "tuxpaint-stamps-default",
     r"(?:household|hobbies|sports|vehicles|animals)/(?:\w+/)*([a-zA-Z-]+)\.ogg$"),
    ("clatter", "lincity-ng-data", r"sounds/((?:Blacksmith|Build|Pottery|Raze|Tip)\d*)\.wav$"),
    ("machine", "lincity-ng-data",
     r"sounds/((?:Industry|Mill|Power|Recycle|Substation\d|Trafic|Water|WindMill)\w*)\.wav$"),
]  # fmt: skip
SECONDS_PER_GROUP = {"speech": 1200, "music": 50, "clatter": 30, "machine": 60}
SYNTHESISED = {"machine": 400, "clatter": 400, "alarm": 100, "music": 400}

Sounds = dict[str, dict[str, Floats]]
"""By kind and name. Each is one voice, tune or source, at unit level."""


def unpacked(package: str, folder: Path) -> Path:
    """The package's files, fetched once. Nothing is installed."""
    if not (folder / package).exists():
        subprocess.run(["apt-get", "download", package], cwd=folder, check=True)
        archive = next(folder.glob(f"{package}_*.deb"))
        subprocess.run(["dpkg-deb", "-x", archive, folder / package], check=True)
        archive.unlink()
    return folder / package


def decode(path: Path, seconds: int) -> Floats:
    """The start of a file, without the silence at either end, at unit level."""
    resampler = av.AudioResampler("flt", "mono", RATE, frame_size=RATE)
    with av.open(path) as container:
        frames = chain.from_iterable(
            map(resampler.resample, chain(container.decode(audio=0), [None]))
        )
        sound = np.hstack([[0], *(frame.to_ndarray()[0] for frame in islice(frames, seconds))])
    loud = np.flatnonzero(np.abs(sound) >= 0.02 * np.abs(sound).max())
    sound = sound[max(0, loud[0] - 320) : loud[-1] + 1600]
    return sound / (sound.std() + 1e-9)


def _recorded(folder: Path, data: Path | None) -> Iterator[tuple[str, str, Floats]]:
    groups = defaultdict(list)
    for kind, package, pattern in RECORDED:
        for path in sorted(unpacked(package, folder).rglob("*.*")):
            if path.is_file() and (match := re.search(pattern, str(path.relative_to(folder)))):
                groups[kind, package.split("-")[0] + "".join(match.groups())].append(path)
    for path in sorted(data.glob("*/train/*")) if data else []:
        kind = "speech" if path.parts[-3] == "speech" else path.stem.split("-")[0]
        groups[kind, f"data {path.stem}"].append(path)
    for (kind, name), paths in groups.items():
        sounds, seconds = [], SECONDS_PER_GROUP[kind]
        for path in np.random.default_rng(0).permutation(paths):
            if sum(map(len, sounds)) < seconds * RATE:
                with suppress(av.FFmpegError):  # a few are chained Ogg streams
                    sounds.append(decode(path, seconds))
        if sum(map(len, sounds)) > RATE // 50:
            yield kind, name, np.concatenate(sounds, dtype=np.float32)


def _synthesised(folder: Path) -> Iterator[tuple[str, str, Floats]]:
    rng, sound_font = np.random.default_rng(0), next(unpacked(SOUND_FONT, folder).rglob("*.sf2"))
    for kind, count in SYNTHESISED.items():
        for index in range(count):
            sound = getattr(synthesis, kind)(rng, sound_font if kind == "music" else 6 * RATE)
            yield kind, f"synthetic {index}", sound / (sound.std() + 1e-9)


def load(folder: Path, data: Path | None) -> dict[str, Sounds]:
    """Sounds by split. One group in eight is kept for validation."""
    cache = folder / "sounds.npz"
    if not cache.exists():
        folder.mkdir(parents=True, exist_ok=True)
        sounds = [*_recorded(folder, data), *_synthesised(folder)]
        np.savez(cache, **{f"{kind} {name}": s.astype(np.float16) for kind, name, s in sounds})
    splits = {"training": defaultdict(dict), "validation": defaultdict(dict)}
    for key, sound in np.load(cache).items():
        kind, name = key.split(" ", 1)
        splits["training" if zlib.crc32(key.encode()) % 8 else "validation"][kind][name] = sound
    return splits
