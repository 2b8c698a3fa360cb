"""Several of a judge's answers as one score, with nothing that it disagreed on hidden."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean

from voicelab_gui.core.outcomes import Score


def combine_votes(votes: Sequence[Score]) -> Score:
    """Of all the votes: one that could not be read counts against every verdict."""
    if len(votes) == 1:
        return votes[0]
    counts = Counter(vote.status for vote in votes)
    [(status, count)] = counts.most_common(1)
    split = ", ".join(f"{number} {name}" for name, number in counts.most_common())
    details = tuple(f"{vote.status}: {vote.reason}" for vote in votes)
    if 2 * count <= len(votes):
        return Score(
            status="error", reason=f"The votes gave no majority: {split}.", details=details
        )
    agreeing = sorted((vote for vote in votes if vote.status == status), key=_number)
    middle = agreeing[len(agreeing) // 2]
    agreement = f"All {count} votes agree." if len(counts) == 1 else f"The votes split: {split}."
    return middle.model_copy(update={"reason": f"{middle.reason} {agreement}", "details": details})


def combine_reply_scores(
    scores: Mapping[int, Score], passes: Callable[[float], bool] | None
) -> Score:
    """By turn. With `passes` they are on a scale, and their mean decides."""
    details = tuple(f"Turn {turn}: {score.reason}" for turn, score in scores.items())
    judged = {turn: score for turn, score in scores.items() if score.status in ("pass", "fail")}
    failed = sorted(
        (turn for turn in judged if judged[turn].status == "fail"),
        key=lambda turn: _number(judged[turn]),
    )
    errors = [score for score in scores.values() if score.status == "error"]
    if errors and (passes or not failed):
        return errors[0].model_copy(update={"details": details})
    if not judged:
        return Score(
            status="not_applicable", reason="No reply was put to the test.", details=details
        )
    mean = round(fmean(map(_number, judged.values())), 4)
    good = f"{len(judged) - len(failed)} of {len(judged)} replies pass."
    reason = f"The mean is {mean:g}; {good}" if passes else good
    return Score(
        status="pass" if (passes(mean) if passes else not failed) else "fail",
        value=mean,
        reason=" ".join([reason, *(f"Turn {turn}: {judged[turn].reason}" for turn in failed[:1])]),
        evidence=tuple(failed or judged),
        details=details,
    )


def _number(score: Score) -> float:
    return float(score.value) if isinstance(score.value, int | float) else 0
