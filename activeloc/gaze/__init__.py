"""From estimates to where the head should look."""

from activeloc.gaze.steering import Gaze

__all__ = ["Gaze"]
