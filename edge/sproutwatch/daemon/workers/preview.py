"""Taking the previews that the page asks for, in time that no capture needs."""

from sproutwatch.cameras.backends import BACKENDS
from sproutwatch.cameras.lamp import lamp_lit
from sproutwatch.cameras.protocol import Settings
from sproutwatch.daemon.context import Context
from sproutwatch.daemon.workers.capture import CaptureWorker
from sproutwatch.rig import previews
from sproutwatch.store.frames import last_frame, next_frame_id
from sproutwatch.store.state import Preview
from sproutwatch.util.files import atomic_path

MAX_PICTURES_A_CAPTURE = 12
# Beyond a picture's deadline: ending a camera that hangs, and a lamp that does not answer.
_ENDING_S, _LAMP_S = 6, 45
_PLAYBACK_S = 5


class PreviewWorker:
    """Answers requests for a preview, in the thread that captures: a camera serves one caller."""

    def __init__(self, context: Context, capturer: CaptureWorker) -> None:
        self._context, self._store, self._config = context, context.store, context.config
        self._capturer = capturer

    def step(self, captured: bool) -> None:
        """A preview begins only if it would end in time even with a camera that hangs."""
        if not (preview := Preview.read(self._store)).waiting:
            return
        number = preview.asked
        now, frame = self._context.clock.now(), last_frame(self._store)
        wait_s, settings = self._capturer.wait_s(now), frame and frame.camera.get("settings")
        if captured:  # that frame is as good as a preview
            Preview.update(self._store, answered=number, after_frame=0, problem="")
        elif wait_s > self._longest_s(MAX_PICTURES_A_CAPTURE):
            self._answer(number, now.wall_s, None)
        elif settings and wait_s > self._longest_s(1):  # no time to measure the light afresh
            self._answer(number, now.wall_s, settings)

    def _longest_s(self, pictures: int) -> float:
        lamp_s = 0 if self._config.capture.lamp_gpio is None else _LAMP_S
        if not BACKENDS[self._config.camera.backend].hardware:
            return lamp_s + _PLAYBACK_S
        return lamp_s + pictures * (self._config.camera.timeout_s + _ENDING_S)

    def _answer(self, number: int, at_s: float, settings: Settings | None) -> None:
        """Take a preview. It is no frame, so playback cameras give the same picture again."""
        problem = ""
        try:
            with atomic_path(previews.preview_path(self._store)) as path, lamp_lit(self._config):
                self._capturer.camera.capture(path, settings)
        except Exception as error:  # unanswered, the request would hold the camera for ever
            problem = getattr(error, "strerror", None) or str(error)
        last = next_frame_id(self._store) - 1
        Preview.update(self._store, answered=number, at_s=at_s, after_frame=last, problem=problem)
