"""A face set upright at a standard size, and what can be measured on it."""

import cv2
import numpy as np

from activeloc.arrays import Floats, Image
from activeloc.vision.detector import CloseUp

SIZE = (48, 60)
"""A portrait is about one face wide."""
BETWEEN_EYES = (24, 14)
EYES_TO_MOUTH_PX = 24
UPPER_LIP = np.s_[27:36, 17:31]
LOWER_LIP_AND_CHIN = np.s_[40:52, 16:32]
FEATURES = np.s_[6:50, 7:41]
"""From the brows to the lips, with no background."""
BROW_SIZE, BROW_EYES = (32, 24), (16, 22)

SHARPNESS = (0.28, 0.55)
"""Fine detail over coarse detail, in a face that is all blur and in a sharp one."""
PLAIN_CONTRAST = 3.0
"""Coarse detail in grey levels. A well-lit face has twice this or more."""
PLAIN_SCORE = 0.9


class Portrait:
    def __init__(self, face: CloseUp) -> None:
        self.face = face
        self._eyes = face.landmarks[:2].mean(axis=0)
        self.down = (face.landmarks[3:].mean(axis=0) - self._eyes) / EYES_TO_MOUTH_PX * face.scale
        """The picture's pixels to each row of the portrait: the face's size and lean."""
        self.grey = self._cut(self.down)

    def _cut(self, down: Floats) -> Image:
        colour = self._warp(down / self.face.scale, BETWEEN_EYES, SIZE)
        return np.asarray(cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY))

    def _warp(self, down: Floats, eyes: tuple[int, int], size: tuple[int, int]) -> Image:
        turn = np.array([[down[1], down[0]], [-down[0], down[1]]])
        to_close_up = np.column_stack([turn, self._eyes - turn @ eyes])
        flags, border = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
        return np.asarray(cv2.warpAffine(self.face.image, to_close_up, size, None, flags, border))

    def likeness(self, other: Portrait) -> float:
        """The correlation of two portraits, at the best of a few small shifts."""
        return float(cv2.matchTemplate(self.grey, other.grey[FEATURES], cv2.TM_CCOEFF_NORMED).max())

    def opened_since(self, before: Portrait, flow: cv2.DISOpticalFlow) -> float:
        """How far the jaw has dropped against the upper lip, in face widths.

        The landmarks jitter by more than lips move. Cutting both portraits at one size removes
        that from the scale, and the difference of two flows removes it from the position, along
        with any motion of the face or the camera.
        """
        now = self._cut(before.down)
        fall = flow.calc(before.grey, now, None)[..., 1]  # type: ignore[call-overload]
        return float(fall[LOWER_LIP_AND_CHIN].mean() - fall[UPPER_LIP].mean()) / SIZE[0]

    def clarity(self) -> float:
        """From 0 to 1. A tiny face has been enlarged, so it measures as a blurred one does."""
        grey = self.grey.astype(np.float32)
        fine, middle, coarse = (
            cv2.GaussianBlur(grey, (0, 0), s)[FEATURES] for s in (0.8, 1.6, 3.2)
        )
        contrast = float(np.std(middle - coarse)) + 1e-6
        sharp = float(np.interp(np.std(fine - middle) / contrast, SHARPNESS, (0.05, 1)))
        return sharp * min(1, contrast / PLAIN_CONTRAST) * min(1, self.face.score / PLAIN_SCORE)

    def appearance(self) -> tuple[float, ...]:
        """The layout of colours from the hair to the eyes, whatever the brightness.

        It is placed by the eyes and the box alone, which a mask leaves where they were.
        """
        right = np.diff(self.face.landmarks[:2], axis=0)[0]
        step = self.face.box.size[0] / self.face.scale / BROW_SIZE[0] / (np.hypot(*right) + 1e-6)
        brow = self._warp(step * np.array([-right[1], right[0]]), BROW_EYES, BROW_SIZE)
        logs = np.log(cv2.resize(brow, (4, 4), interpolation=cv2.INTER_AREA).ravel() + 2.0)
        return tuple((logs - logs.mean()).round(3).tolist())


def lip_flow() -> cv2.DISOpticalFlow:
    """Dense optical flow, set for portraits."""
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    flow.setFinestScale(0)
    flow.setPatchStride(3)
    flow.setVariationalRefinementIterations(2)
    return flow
