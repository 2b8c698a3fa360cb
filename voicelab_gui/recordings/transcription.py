"""Transcribes a recording's speaker segments, and gives each word a start and end time."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from voicelab_gui.analysis.spans import group_into_turns, sort_spans
from voicelab_gui.audio.frames import SAMPLE_RATE
from voicelab_gui.providers.base import Transcriber, UsageMeter
from voicelab_gui.recordings.analysis import SpeakerSegment, TimedWord
from voicelab_gui.recordings.speech_detection import RecordingTrack

_MAX_CLIP_S = 28
_MIN_CLIP_S = 0.15
_MAX_GAP_S = 2
"""A clip is split at a silence this long, because Whisper invents words during long silences."""
_MAX_WORDLESS_SPEECH_S = 1
"""If more speech than this at the end of a clip gets no words, it is transcribed again."""
_MARGIN_S = 0.1
_EDGE_SNAP_S = 0.5


async def transcribe_segments(
    segments: Sequence[SpeakerSegment],
    tracks: Mapping[str, RecordingTrack],
    model: Transcriber,
    meter: UsageMeter,
    on_progress: Callable[[float], None],
) -> list[SpeakerSegment]:
    """Return the segments in time order, with their words. `tracks` gives each speaker's audio.

    Each turn is transcribed separately, so that a word cannot be given to the wrong speaker.
    """
    clips = [clip for turn in group_into_turns(segments) for clip in _split_into_clips(turn)]
    transcribed = []
    for index, clip in enumerate(clips):
        on_progress(index / len(clips))
        transcribed += await _transcribe_clip(clip, tracks[clip[0].speaker], model, meter)
    return sort_spans(transcribed)


async def _transcribe_clip(
    clip: Sequence[SpeakerSegment], track: RecordingTrack, model: Transcriber, meter: UsageMeter
) -> list[SpeakerSegment]:
    words_by_segment: list[list[TimedWord]] = [[] for _ in clip]
    start = max(0.0, clip[0].start - _MARGIN_S)
    end = max(segment.end for segment in clip) + _MARGIN_S
    while end - start >= _MIN_CLIP_S + 2 * _MARGIN_S:
        length = min(end - start, _MAX_CLIP_S + 1)
        audio = track.read(round(start * SAMPLE_RATE), round(length * SAMPLE_RATE))
        raw_words = await model.transcribe_with_timestamps(audio, meter)
        if start + length < end - 1e-6 and len(raw_words) > 2 and raw_words[-2][1] > length / 2:
            # The audio may end in mid-word, so the next request begins at the last two words.
            length = raw_words[-2][1]
            raw_words = raw_words[:-2]
        for text, word_start, word_end in raw_words:
            word = TimedWord(text=text, start=start + word_start, end=start + word_end)
            words_by_segment[_find_segment_index(clip, word)].append(word)
        start += length
    transcribed = [
        _attach_words(segment, words) for segment, words in zip(clip, words_by_segment, strict=True)
    ]
    # Whisper can stop before the end of a clip, especially when a sentence is said twice.
    done_count = max((count for count, words in enumerate(words_by_segment, 1) if words), default=0)
    wordless = clip[done_count:]
    wordless_s = sum(segment.end - segment.start for segment in wordless)
    if done_count and wordless_s > _MAX_WORDLESS_SPEECH_S:
        transcribed[done_count:] = await _transcribe_clip(wordless, track, model, meter)
    return transcribed


def _split_into_clips(turn: Sequence[SpeakerSegment]) -> Iterator[list[SpeakerSegment]]:
    """Split a turn into groups of segments that are short and contain no long silence."""
    clip: list[SpeakerSegment] = []
    for segment in turn:
        if clip and (
            segment.start - clip[-1].end >= _MAX_GAP_S or segment.end - clip[0].start > _MAX_CLIP_S
        ):
            yield clip
            clip = []
        clip.append(segment)
    yield clip


def _find_segment_index(clip: Sequence[SpeakerSegment], word: TimedWord) -> int:
    """Return the index of the segment that overlaps a word the most, or else is nearest to it."""
    overlaps = [min(segment.end, word.end) - max(segment.start, word.start) for segment in clip]
    return overlaps.index(max(overlaps))


def _attach_words(segment: SpeakerSegment, words: Sequence[TimedWord]) -> SpeakerSegment:
    """Return the segment with its words, whose times are limited to the segment.

    Word times are imprecise, so a first or last word near the segment's edge is moved to the edge.
    """
    fitted = []
    for index, word in enumerate(words):
        start, end = (min(max(at, segment.start), segment.end) for at in (word.start, word.end))
        if index == 0 and start - segment.start < _EDGE_SNAP_S:
            start = segment.start
        if index == len(words) - 1 and segment.end - end < _EDGE_SNAP_S:
            end = segment.end
        fitted.append(TimedWord(text=word.text, start=round(start, 3), end=round(end, 3)))
    return segment.model_copy(update={"words": tuple(fitted)})
