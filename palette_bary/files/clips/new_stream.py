"""Adds the stream for the recolored frames to a new file, and opens its encoder."""

import os
from contextlib import suppress
from fractions import Fraction
from typing import Any

import av
from av import Packet, VideoCodecContext, VideoFrame, VideoStream
from av.codec.context import Flags
from av.container import OutputContainer
from av.video.frame import PictureType

from palette_bary.errors import FileError
from palette_bary.files.clips import side_data
from palette_bary.files.clips.decoding import as_fraction, flags_of
from palette_bary.files.clips.encoders import PRORES, Encoding, encodings_for, options_for
from palette_bary.files.clips.layouts import UNSPECIFIED, UNTAGGED, PixelLayout
from palette_bary.files.clips.priority import keeping_priority

NO_REORDERING = ("asf", "avi", "flv")  # These could only hold it by delaying every frame.
WITHOUT_DOLBY_VISION = {"dvh1": "hvc1", "dvhe": "hev1"}
CODEC_NAMES = {"av1": "AV1", "ffv1": "FFV1", "h264": "H.264", "png": "PNG", "prores": "ProRes"}


class NewStream:
    """For frames like `first`, which is the old stream's.

    Attributes:
        layout: What the encoder has to be given.
        notes: On what differs from the old stream.
    """

    def __init__(
        self, output: OutputContainer, old: VideoStream, first: VideoFrame, quality: int | None
    ) -> None:
        os.environ.setdefault("SVT_LOG", "0")  # Otherwise it prints a page of its settings.
        self._output, self._old, self._first, self._quality = output, old, first, quality
        self._codec = old.codec_context.codec.canonical_name
        self.notes: list[str] = []
        self._encoder: VideoCodecContext
        encoding, self.stream = self._add_first_that_works()
        self.layout = encoding.layout
        self.notes[:0] = self._notes_on(encoding)

    def encode(self, frame: VideoFrame, number: int) -> list[Packet[Any]]:
        """Some encoders take only a steady rate, so packets have frames' numbers as times."""
        frame.pts, frame.duration, frame.time_base = number, 1, self._encoder.time_base
        frame.pict_type = PictureType.NONE  # Or the encoder would copy the old one's choices.
        frame.colorspace, frame.color_range = self._encoder.colorspace, self._encoder.color_range
        return self._encoder.encode(frame)

    def drain(self) -> list[Packet[Any]]:
        return self._encoder.encode(None)

    def _add_first_that_works(self) -> tuple[Encoding, VideoStream]:
        layout, container = PixelLayout.of(self._first), self._output.format.name
        for encoding in encodings_for(self._codec, layout, container, self._first):
            with suppress(av.FFmpegError, ValueError):  # From the encoder, or from the container.
                context = av.CodecContext.create(encoding.encoder.name, "w")
                assert isinstance(context, VideoCodecContext)
                self._encoder = self._opened(context, encoding)
                return encoding, self._add_stream(encoding)
        what = "its alpha" if layout.shape.has_alpha else "its frames"
        raise FileError(
            f"such {self._codec} ({layout.format}) can't be written, and no other codec "
            f"can hold {what} in {container}; convert it to MOV or Matroska"
        )

    def _opened(self, context: VideoCodecContext, encoding: Encoding) -> VideoCodecContext:
        old, first, layout = self._old, self._first, encoding.layout
        context.width, context.height, context.pix_fmt = first.width, first.height, layout.format
        rate = as_fraction(old.average_rate or old.guessed_rate or Fraction(30))
        context.framerate, context.time_base = rate, 1 / rate.limit_denominator(1001)
        if old.sample_aspect_ratio:
            context.sample_aspect_ratio = old.sample_aspect_ratio
        context.color_primaries, context.color_trc = first.color_primaries, first.color_trc
        context.colorspace, context.color_range = layout.matrix, layout.range
        if encoding.is_like_the_old:  # What was left to the player stays so.
            context.color_range = first.color_range
            if first.colorspace in UNTAGGED and not layout.shape.is_rgb:
                context.colorspace = UNSPECIFIED
        context.chroma_sample_location = first.chroma_location
        context.field_order = old.codec_context.field_order
        if self._output.format.name in NO_REORDERING:
            context.max_b_frames = 0
        if first.interlaced_frame:
            context.flags |= Flags.interlaced_dct | Flags.interlaced_me
        if av.format.Flags.global_header in flags_of(self._output):
            context.flags |= Flags.global_header
        options = options_for(encoding, old, first, self._quality)
        context.options, context.thread_type = {**options}, "AUTO"
        with keeping_priority():
            context.open()
        return context

    def _add_stream(self, encoding: Encoding) -> VideoStream:
        encoder = self._encoder
        if encoding.is_like_the_old and not side_data.is_dolby_vision(self._first):
            # A copy of the old stream has all that the container said about it.
            new = self._output.add_stream_from_template(self._old, opaque=True)
            new.codec_context.extradata = encoder.extradata
            new.codec_context.framerate = encoder.framerate
            if encoder.sample_aspect_ratio:
                new.codec_context.sample_aspect_ratio = encoder.sample_aspect_ratio
            if encoding.layout.shape.has_alpha and encoding.encoder is not PRORES:
                new.codec_context.pix_fmt = encoding.layout.format  # WebM says so in its header.
        else:
            added = self._output.add_stream(encoding.encoder.name)
            assert isinstance(added, VideoStream)
            new, self._encoder = added, self._opened(added.codec_context, encoding)
            new.set_display_matrix(side_data.display_matrix(self._first))
            lost = side_data.named_in(self._first, side_data.IN_THE_CONTAINER)
            self.notes += [f"not carried over: {name}" for name in lost]
        if tag := self._tag_for(encoding):
            new.codec_context.codec_tag = tag
        return new

    def _tag_for(self, encoding: Encoding) -> str | None:
        """The codec's four letters. None leaves them to the muxer."""
        codec, layout = encoding.encoder.codec, encoding.layout
        if codec == "utvideo" or (codec, layout.format) == ("rawvideo", "yuv420p"):
            return self._encoder.codec_tag  # It tells variants apart, such as the planes' order.
        if codec == "rawvideo" and layout.shape.is_rgb and self._output.format.name == "mov":
            return "raw "
        tag = self._old.codec_context.codec_tag
        if not (encoding.is_like_the_old and tag.isalnum()):
            return None
        return WITHOUT_DOLBY_VISION.get(tag, tag) if codec == "hevc" else tag

    def _notes_on(self, encoding: Encoding) -> list[str]:
        encoder, layout = encoding.encoder, encoding.layout
        old_format, notes = self._first.format.name, []
        if encoder.codec != self._codec:
            notes.append(
                f"it became {CODEC_NAMES[encoder.codec]} ({layout.format}), "
                f"because such {self._codec} ({old_format}) can't be written"
            )
        elif not encoding.is_like_the_old:
            notes.append(f"its pixel format went from {old_format} to {layout.format}")
        if self._quality and not encoder.knobs:
            notes.append(f"--quality doesn't apply to {encoder.codec}")
        if layout.shape.is_gray:
            notes.append("it is stored as gray, so only its tones can change")
        lost = side_data.named_in(self._first, side_data.LOST)
        return notes + [f"not carried over: {name}" for name in lost]
