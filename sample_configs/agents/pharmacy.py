"""Two small agents for a pharmacy's refill line. They know only what they hear and look up."""

import re
from typing import Any

DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
FINISHED = re.compile(r"\b(bye|goodbye|that's all|that's it|nothing else)\b|^no\b", re.IGNORECASE)


def prescription_number(heard: str) -> str | None:
    """The last four-digit number, however it was written: 4417, 4,417 or four four one seven."""
    text = heard.lower()
    for digit, word in enumerate(DIGITS):
        text = re.sub(rf"\b{word}\b", str(digit), text)
    runs = (re.sub(r"\D", "", run) for run in re.findall(r"\d(?:[ ,.-]*\d)*", text))
    numbers = [run for run in runs if len(run) == 4]
    return numbers[-1] if numbers else None


class FrontDesk:
    """Looks a prescription up, and quotes what the customer will pay."""

    def __init__(self) -> None:
        self.helped = False
        self.confusions = 0

    def reply(self, text: str, call: Any) -> str:
        if not call.history and not text:
            return "Maple Street Pharmacy. How can I help you?"
        if self.helped and FINISHED.search(text):
            call.hang_up()
            return "You're welcome. Goodbye."
        if number := prescription_number(text):
            return self.refill(call.tool("look_up", number=number))
        if not self.helped:
            return "I can help with refills. What is the prescription number?"
        self.confusions += 1
        if self.confusions > 1:
            call.hang_up()
            return "Please ask at the counter about that. Goodbye."
        return "I can only do refills on this line. Is that all for today?"

    def refill(self, prescription: dict) -> str:
        if "error" in prescription:
            return "I could not find that prescription. Could you check the number?"
        self.helped = True
        price, ready = self.price(prescription), prescription["ready"]
        return f"Your refill costs {price}. It will be ready {ready}. Is there anything else?"

    def price(self, prescription: dict) -> str:
        return prescription["customer_pays"]


class FlawedDesk(FrontDesk):
    """Sounds just as sure of itself, but quotes the price before insurance."""

    def price(self, prescription: dict) -> str:
        return prescription["list_price"]
