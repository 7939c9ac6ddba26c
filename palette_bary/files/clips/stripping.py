"""What `--strip-metadata` keeps of a video. Anything else could say where it was taken."""

import re

from av import VideoFrame
from av.container import InputContainer
from av.filter import Graph
from av.sidedata.sidedata import Type
from av.stream import Disposition, Stream

KEPT_STREAMS = ("audio",)  # Besides the video that is recolored.
KEPT_STREAM_TAGS = ("language",)
KEPT_IN_FRAMES = (
    Type.AFD,
    Type.AMBIENT_VIEWING_ENVIRONMENT,
    Type.CONTENT_LIGHT_LEVEL,
    Type.DISPLAYMATRIX,
    Type.ICC_PROFILE,
    Type.MASTERING_DISPLAY_METADATA,
    Type.PANSCAN,
    Type.SPHERICAL,
    Type.STEREO3D,
)
NAMES_IN_FRAMES = {
    Type.A53_CC: "closed captions",
    Type.EXIF: "EXIF in its frames",
    Type.S12M_TIMECODE: "timecode in its frames",
    Type.SEI_UNREGISTERED: "user data in its frames",
}
# Nearly every file has these, and the new one gets its own, so they aren't worth naming.
ENCODER_SETTINGS = re.compile(rb".{16}x26[45] ", re.DOTALL)
ROUTINE_TAGS = {"compatible_brands", "encoder", "major_brand", "minor_version", "software"}


def name_of(stream: Stream) -> str:
    if Disposition.attached_pic in stream.disposition:
        return "cover art"
    return f"{stream.type} stream {stream.index}"


class Stripper:
    """Keeps the names of what it drops."""

    def __init__(self, source: InputContainer) -> None:
        self.dropped: dict[str, None] = {}
        self._graph: Graph | None = None
        if {tag.lower() for tag in source.metadata} - ROUTINE_TAGS:
            self.dropped["tags"] = None
        if source.chapters():
            self.dropped["chapters"] = None

    def keeps(self, stream: Stream) -> bool:
        if stream.type not in KEPT_STREAMS:
            self.dropped[name_of(stream)] = None
        return stream.type in KEPT_STREAMS

    def stripped(self, frame: VideoFrame) -> VideoFrame:
        """Encoders write a frame's side data into the new one."""
        for kind, data in frame.side_data.items():
            if kind in NAMES_IN_FRAMES and not ENCODER_SETTINGS.match(bytes(data)):
                self.dropped[NAMES_IN_FRAMES[kind]] = None
        self._graph = self._graph or side_data_filter(frame)
        self._graph.vpush(frame)
        return self._graph.vpull()

    def notes(self) -> list[str]:
        return [f"--strip-metadata dropped: {', '.join(self.dropped)}"] if self.dropped else []


def side_data_filter(like: VideoFrame) -> Graph:
    """PyAV has no other way to take side data off a frame."""
    graph = Graph()
    unwanted = [kind for kind in Type if kind not in KEPT_IN_FRAMES]
    deletions = [graph.add("sidedata", mode="delete", type=str(kind.value)) for kind in unwanted]
    graph.link_nodes(graph.add_buffer(like), *deletions, graph.add("buffersink")).configure()
    return graph
