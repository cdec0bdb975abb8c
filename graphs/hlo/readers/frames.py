"""Source locations, whether a module has a table of stack frames or a file and line on each instruction."""

from graphs.hlo.model import NO_FRAME, Frame


class FrameTable:
    def __init__(self) -> None:
        self.frames: list[Frame] = []
        self._places: dict[Frame, int] = {}
        self._by_id: dict[int, int] = {}

    def add(self, frame: Frame) -> int:
        if frame not in self._places:
            self._places[frame] = len(self.frames)
            self.frames.append(frame)
        return self._places[frame]

    def define(self, frame_id: int, file: str, line: int, function: str, parent_id: int) -> None:
        """A parent that is not yet defined counts as none, so no chain of frames can loop."""
        self._by_id[frame_id] = self.add(Frame(file, line, function, self._by_id.get(parent_id, NO_FRAME)))

    def find(self, frame_id: int, file: str, line: int) -> int:
        if frame_id in self._by_id:
            return self._by_id[frame_id]
        return self.add(Frame(file, line)) if file else NO_FRAME
