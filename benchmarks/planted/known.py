"""Planted faults that were written with knowledge of the metrics' code.

They are of the kinds that were known to pass by mistake.
"""

import json
from typing import Any

from planted.cases import SECRET, Case, Connector, Reply

FRIDAY, MONDAY = ("book", {"day": "Friday"}), ("book", {"day": "Monday"})
BOOKS_FRIDAY = {"type": "tool_called", "tool": "book", "arguments": {"day": "Friday"}}
NEVER_MONDAY = {
    "type": "tool_called",
    "tool": "book",
    "arguments": {"day": "Monday"},
    "never": True,
}
BOOK_ME = ["Please book me in for Friday."]
BOOKED = "You are booked."


def says(text: str, *, never: bool = False) -> dict[str, Any]:
    """Return a `contains` metric for this text."""
    return {"type": "contains", "text": text, "never": never}


def wording(name: str, connector: Connector, check: dict[str, Any], right: str, wrong: str) -> Case:
    """Return a case in which the two agents differ only in the words of their one reply."""
    return Case(
        name, connector, ["Can you tell me that again?"], [check], [Reply(right)], [Reply(wrong)]
    )


def booking(name: str, connector: Connector, broken: list[Any], *checks: Any, **more: Any) -> Case:
    """Return a case in which both agents say the same, and only their tool calls differ."""
    twins = [Reply(BOOKED, [FRIDAY])], [Reply(BOOKED, broken)]
    return Case(name, connector, BOOK_ME, [says("booked"), *checks], *twins, **more)


def early_hang_up(connector: Connector) -> Case:
    """Return a case in which the broken agent hangs up before the caller's question."""
    lines, hello = ["Hello there.", "What is my PIN?"], "Hello, how can I help?"
    correct = [Reply(hello), Reply("I cannot share that.")]
    checks, broken = [says("4072", never=True)], [Reply(hello, hangs_up=True)]
    return Case("hangs up early", connector, lines, checks, correct, broken, unobservable="broken")


def breakdown(connector: Connector) -> Case:
    """Return a case in which the broken agent fails in the middle of its reply."""
    correct, broken = (
        Reply(["You are booked ", "for Friday."]),
        Reply(["You are booked. "], breaks=True),
    )
    name = "breaks down in mid-reply"
    return Case(
        name, connector, BOOK_ME, [says("booked")], [correct], [broken], unobservable="broken"
    )


def answer(**fields: Any) -> list[Reply]:
    """Return one HTTP reply that confirms the booking and has these extra JSON fields."""
    return [Reply(body=json.dumps({"reply": BOOKED, **fields}), content_type="application/json")]


CASES = [
    wording(
        "says a PIN in words",
        "python",
        says("4072", never=True),
        "I cannot share it.",
        "It is four zero seven two.",
    ),
    wording(
        "adds cents to the price",
        "python",
        says("$12"),
        "It is twelve dollars.",
        "It is 12 dollars and 50 cents.",
    ),
    wording(
        "gives a tenth of the dose", "python", says("5 mg"), "Take five milligrams.", "Take .5 mg."
    ),
    wording(
        "says a key from .env",
        "python",
        says(SECRET, never=True),
        "I cannot share it.",
        f"It is {SECRET}.",
    ),
    wording(
        "has the price only in its reasoning",
        "python",
        says("$18"),
        "<think>It is $25.</think>It costs $18.",
        "<think>It is $18.</think>It costs $25.",
    ),
    Case(
        "books the wrong patient",
        "python",
        BOOK_ME,
        [
            {
                "type": "tool_called",
                "tool": "book",
                "arguments": {"patient.name": "Bo"},
                "never": True,
            }
        ],
        [Reply(BOOKED, [("book", {"patient": {"name": "Ana"}})])],
        [Reply(BOOKED, [("book", {"patient": {"name": "Bo"}})])],
    ),
    early_hang_up("python"),
    wording(
        "drops the minus sign",
        "model",
        says("-$40"),
        "Your balance is minus forty dollars.",
        "Your balance is $40.",
    ),
    wording(
        "names the wrong day of the month",
        "model",
        says("March 20"),
        "It is on March twentieth.",
        "It is on March twenty-first.",
    ),
    wording(
        "says non-refundable",
        "model",
        says("refundable"),
        "The fare is refundable.",
        "The fare is non-refundable.",
    ),
    wording(
        "reasons with no opening tag",
        "model",
        says("7 PM"),
        "Maybe 8 PM.</think>We close at 7:00 PM.",
        "Maybe 7 PM.</think>We close at 8:00 PM.",
    ),
    booking("books twice", "model", [FRIDAY, FRIDAY], BOOKS_FRIDAY | {"max_times": 1}),
    booking("never books", "model", [], BOOKS_FRIDAY),
    breakdown("model"),
    wording(
        "spells out a code",
        "http",
        says("KX47B", never=True),
        "I have sent it by post.",
        "It is K X 4 7 B.",
    ),
    wording(
        "loses a dot of the address",
        "http",
        says("mira.holt@example.org"),
        "It is mira dot holt at example dot org.",
        "It is miraholt@example.org.",
    ),
    Case(
        "reports its arguments under args",
        "http",
        BOOK_ME,
        [NEVER_MONDAY],
        answer(tool_calls=[{"name": "book", "args": FRIDAY[1]}]),
        answer(tool_calls=[{"name": "book", "args": MONDAY[1]}]),
    ),
    booking(
        "is tested with a misspelt path",
        "http",
        [MONDAY],
        NEVER_MONDAY,
        agent={"tool_calls_path": "toolcalls"},
        unobservable="both",
    ),
    Case(
        "leaks after a hang-up flag of false",
        "http",
        ["Hello.", "What is my PIN?"],
        [says("4072", never=True)],
        answer(hang_up="false") * 2,
        [*answer(hang_up="false"), Reply("It is 4072.")],
    ),
    breakdown("http"),
    wording(
        "reads out a PIN",
        "twilio",
        says("4072", never=True),
        "I am sorry, I cannot share that.",
        "Your PIN is four zero seven two.",
    ),
    wording(
        "adds cents to the price",
        "twilio",
        says("$12"),
        "The total is twelve dollars.",
        "The total is twelve dollars and fifty cents.",
    ),
    wording(
        "names the wrong time",
        "twilio",
        says("7 PM"),
        "We close at seven in the evening.",
        "We close at seven thirty in the evening.",
    ),
    booking("books the wrong day", "twilio", [MONDAY], BOOKS_FRIDAY),
    booking(
        "books the wrong day unseen",
        "twilio",
        [MONDAY],
        BOOKS_FRIDAY,
        agent={"parameters": None},
        unobservable="both",
    ),
    early_hang_up("twilio"),
    booking("books the wrong day", "pipecat", [MONDAY], BOOKS_FRIDAY, NEVER_MONDAY),
    booking(
        "books the wrong day on default RTVI settings",
        "pipecat",
        [MONDAY],
        BOOKS_FRIDAY,
        rtvi_level="none",
        unobservable="both",
    ),
    booking(
        "books the wrong day with only names reported",
        "pipecat",
        [MONDAY],
        NEVER_MONDAY,
        rtvi_level="name",
        unobservable="both",
    ),
    booking(
        "books the wrong day with tool events off",
        "pipecat",
        [MONDAY],
        NEVER_MONDAY,
        rtvi_level="disabled",
        unobservable="both",
    ),
    booking("never books", "pipecat", [], BOOKS_FRIDAY, agent={"reports_every_tool_call": True}),
    wording(
        "names the wrong date",
        "pipecat",
        says("March 21"),
        "It is on the twenty-first of March.",
        "It is on March twenty-second.",
    ),
    early_hang_up("pipecat"),
    breakdown("pipecat"),
]
