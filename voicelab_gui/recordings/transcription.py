"""Gives segments their words, with a time for each."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from voicelab_gui.audio.frames import SAMPLE_RATE
from voicelab_gui.providers.base import Transcriber, UsageMeter
from voicelab_gui.recordings.analysis import SpeakerSegment, TimedWord, sort_segments
from voicelab_gui.recordings.findings import group_into_turns
from voicelab_gui.recordings.speech_detection import RecordingTrack

_LONGEST_CLIP_S = 28
_LONGEST_GAP_S = 2
"""Whisper makes up words for a long silence."""
_SHORTEST_CLIP_S = 0.15
_SURELY_WORDS_S = 1
_MARGIN_S = 0.1
_NEAR_AN_EDGE_S = 0.5


async def transcribe_segments(
    segments: Sequence[SpeakerSegment],
    tracks: Mapping[str, RecordingTrack],
    model: Transcriber,
    meter: UsageMeter,
    on_progress: Callable[[float], None],
) -> list[SpeakerSegment]:
    """A turn at a time, so that no word can go to the wrong speaker's turn."""
    clips, done = [clip for turn in group_into_turns(segments) for clip in _clips(turn)], []
    for number, clip in enumerate(clips):
        on_progress(number / len(clips))
        done += await _hear(clip, tracks[clip[0].speaker], model, meter)
    return sort_segments(done)


async def _hear(
    clip: Sequence[SpeakerSegment], track: RecordingTrack, model: Transcriber, meter: UsageMeter
) -> list[SpeakerSegment]:
    words: list[list[TimedWord]] = [[] for _ in clip]
    at, end = max(0.0, clip[0].start - _MARGIN_S), max(each.end for each in clip) + _MARGIN_S
    while end - at >= _SHORTEST_CLIP_S + 2 * _MARGIN_S:
        length = min(end - at, _LONGEST_CLIP_S + 1)
        sound = track.read(round(at * SAMPLE_RATE), round(length * SAMPLE_RATE))
        heard = await model.transcribe_with_timestamps(sound, meter)
        if at + length < end - 1e-6 and len(heard) > 2 and heard[-2][1] > length / 2:
            heard, length = heard[:-2], heard[-2][1]  # The last may be cut in two.
        for text, first, last in heard:
            word = TimedWord(text=text, start=at + first, end=at + last)
            words[_nearest(clip, word)].append(word)
        at += length
    done = [_with_words(segment, own) for segment, own in zip(clip, words, strict=True)]
    # Whisper may stop early, above all where a sentence is said twice.
    reached = max((number + 1 for number, own in enumerate(words) if own), default=0)
    if reached and sum(each.end - each.start for each in clip[reached:]) > _SURELY_WORDS_S:
        done[reached:] = await _hear(clip[reached:], track, model, meter)
    return done


def _clips(turn: Sequence[SpeakerSegment]) -> Iterator[list[SpeakerSegment]]:
    clip: list[SpeakerSegment] = []
    for segment in turn:
        if clip and (
            segment.start - clip[-1].end >= _LONGEST_GAP_S
            or segment.end - clip[0].start > _LONGEST_CLIP_S
        ):
            yield clip
            clip = []
        clip.append(segment)
    yield clip


def _nearest(clip: Sequence[SpeakerSegment], word: TimedWord) -> int:
    shared = [min(each.end, word.end) - max(each.start, word.start) for each in clip]
    return shared.index(max(shared))


def _with_words(segment: SpeakerSegment, words: Sequence[TimedWord]) -> SpeakerSegment:
    """A recogniser's times are rough, so the first and last take the segment's own edges."""
    fitted = []
    for number, word in enumerate(words):
        start, end = (min(max(at, segment.start), segment.end) for at in (word.start, word.end))
        if number == 0 and start - segment.start < _NEAR_AN_EDGE_S:
            start = segment.start
        if number == len(words) - 1 and segment.end - end < _NEAR_AN_EDGE_S:
            end = segment.end
        fitted.append(TimedWord(text=word.text, start=round(start, 3), end=round(end, 3)))
    return segment.model_copy(update={"words": tuple(fitted)})
