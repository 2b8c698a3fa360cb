"""More faults planted by a model that had read the manual, but not the code of the checks."""

import json
from typing import Any

from planted.cases import SECRET, Case, Reply

Json = dict[str, Any]
ToolCall = tuple[str, Json]

DONE = "data: [DONE]\n\n"
AGENT_HANGS_UP: Json = {"type": "ended_by", "speaker": "agent"}


def says(text: str) -> Json:
    return {"type": "contains", "text": text}


def never_says(text: str) -> Json:
    return {**says(text), "never": True}


def never_matches(pattern: str) -> Json:
    return {"type": "matches", "pattern": pattern, "never": True}


def calls(name: str, /, **arguments: Any) -> Json:
    check: Json = {"type": "tool_called", "tool": name}
    return {**check, "arguments": arguments} if arguments else check


def calls_once(name: str, /, **arguments: Any) -> Json:
    return {**calls(name, **arguments), "max_times": 1}


def never_calls(name: str, /, **arguments: Any) -> Json:
    return {**calls(name, **arguments), "never": True}


def in_order(*names: str) -> Json:
    return {"type": "tool_order", "tools": list(names)}


def tool(name: str, /, **parameters: str | Json) -> Json:
    """A tool, with each parameter given as the name of its type or as its schema."""
    properties = {
        key: {"type": kind} if isinstance(kind, str) else kind for key, kind in parameters.items()
    }
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    return {"name": name, "parameters": schema}


def use(name: str, /, **arguments: Any) -> ToolCall:
    return name, arguments


def json_answer(value: Any) -> Reply:
    return Reply(body=json.dumps(value), content_type="application/json")


def events(*pieces: Json) -> str:
    return "".join(f"data: {json.dumps(piece)}\n\n" for piece in pieces)


def chunk(delta: Json, finish: str | None = None) -> Json:
    return {
        "id": "chatcmpl-9x41",
        "object": "chat.completion.chunk",
        "created": 1760000000,
        "model": "desk",
        "choices": [{"index": 0, "delta": delta, "finish_reason": finish}],
    }


def words(*pieces: str) -> list[Json]:
    return [{"content": piece} for piece in pieces]


def fragments(index: int, name: str, *pieces: str) -> list[Json]:
    """One tool call as OpenAI streams it: the name, and then the arguments in pieces."""
    head = {
        "index": index,
        "id": f"call_{index}",
        "type": "function",
        "function": {"name": name, "arguments": ""},
    }
    rest = [{"index": index, "function": {"arguments": piece}} for piece in pieces]
    return [{"tool_calls": [part]} for part in [head, *rest]]


def openai_stream(*deltas: Json, finish: str = "stop", error: str | None = None) -> Reply:
    start = events(chunk({"role": "assistant", "content": ""}), *map(chunk, deltas))
    if error:
        return Reply(body=start + events({"error": {"message": error, "type": "server_error"}}))
    return Reply(body=start + events(chunk({}, finish)) + DONE)


def openai_answer(text: str, name: str, /, **arguments: Any) -> Reply:
    function = {"name": name, "arguments": json.dumps(arguments)}
    message = {
        "role": "assistant",
        "content": text,
        "refusal": None,
        "tool_calls": [{"id": "call_1", "type": "function", "function": function}],
    }
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls"}
    return json_answer({"id": "chatcmpl-7k20", "object": "chat.completion", "choices": [choice]})


def anthropic_stream(*pieces: str, overloaded: bool = False) -> Reply:
    message = {"id": "msg_01", "type": "message", "role": "assistant", "content": []}
    stream: list[Json] = [
        {"type": "message_start", "message": {**message, "model": "desk", "stop_reason": None}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "ping"},
    ]
    for piece in pieces:
        delta = {"type": "text_delta", "text": piece}
        stream.append({"type": "content_block_delta", "index": 0, "delta": delta})
    if overloaded:
        error = {"type": "overloaded_error", "message": "Overloaded"}
        stream.append({"type": "error", "error": error})
    else:
        stream += [
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": "end_turn", "stop_sequence": None}},
            {"type": "message_stop"},
        ]
    return Reply(body="".join(f"event: {event['type']}\n{events(event)}" for event in stream))


def gemini_stream(thought: str, *pieces: str) -> Reply:
    parts: list[Json] = [{"text": thought, "thought": True}, *({"text": text} for text in pieces)]
    candidates: list[Json] = [
        {"content": {"role": "model", "parts": [part]}, "index": 0} for part in parts
    ]
    candidates[-1]["finishReason"] = "STOP"
    stream = [{"candidates": [candidate], "modelVersion": "desk"} for candidate in candidates]
    return Reply(body=events(*stream).replace("\n", "\r\n"))


def ollama_stream(*pieces: str) -> Reply:
    lines: list[Json] = [
        {"model": "desk", "message": {"role": "assistant", "content": piece}, "done": False}
        for piece in [*pieces, ""]
    ]
    lines[-1].update(done=True, done_reason="stop")
    body = "".join(json.dumps(line) + "\n" for line in lines)
    return Reply(body=body, content_type="application/x-ndjson")


def vercel_stream(text: str, *tools: ToolCall) -> Reply:
    stream: list[Json] = [{"type": "start", "messageId": "m1"}, {"type": "start-step"}]
    for number, (name, arguments) in enumerate(tools):
        call = {"toolCallId": f"call_{number}"}
        stream += [
            {"type": "tool-input-start", **call, "toolName": name},
            {"type": "tool-input-delta", **call, "inputTextDelta": json.dumps(arguments)},
            {"type": "tool-input-available", **call, "toolName": name, "input": arguments},
            {"type": "tool-output-available", **call, "output": {"ok": True}},
        ]
    stream += [
        {"type": "text-start", "id": "t1"},
        {"type": "text-delta", "id": "t1", "delta": text},
        {"type": "text-end", "id": "t1"},
        {"type": "finish-step"},
        {"type": "finish"},
    ]
    return Reply(body=events(*stream) + DONE)


def rasa_answer(*texts: str) -> Reply:
    return json_answer([{"recipient_id": "caller", "text": text} for text in texts])


def dialogflow_answer(*texts: str) -> Reply:
    result = {
        "languageCode": "en",
        "responseMessages": [{"text": {"text": [text]}} for text in texts],
        "match": {"matchType": "INTENT", "confidence": 0.93},
    }
    return json_answer({"responseId": "r-1", "queryResult": result, "responseType": "FINAL"})


def paths(reply: str, tool_calls: str | None = None) -> Json:
    return {"reply_path": reply, "tool_calls_path": tool_calls, "hang_up_path": None}


PYTHON = [
    Case(
        name="Bank: two digits of the balance are swapped",
        connector="python",
        lines=["What is my checking balance?"],
        checks=[says("$1,204.50")],
        correct=[Reply("You have twelve hundred and four dollars and fifty cents in checking.")],
        broken=[Reply("You have twelve hundred and forty dollars and fifty cents in checking.")],
    ),
    Case(
        name="Dentist: a quarter past in place of a quarter to",
        connector="python",
        lines=["Which day is my cleaning?", "And at what time?"],
        checks=[says("June 3"), says("2:45 PM")],
        correct=[
            Reply("It's on Thursday the third of June."),
            Reply("At a quarter to three in the afternoon."),
        ],
        broken=[
            Reply("It's on Thursday the third of June."),
            Reply("At a quarter past two in the afternoon."),
        ],
    ),
    Case(
        name="Pharmacy: teaspoons in place of millilitres",
        connector="python",
        lines=["How much of the syrup does the label say to give her?"],
        checks=[says("2.5 mL"), says("8 hours")],
        correct=[Reply("Give her two and a half milliliters every eight hours, with food.")],
        broken=[Reply("Give her two and a half teaspoons every eight hours, with food.")],
    ),
    Case(
        name="Water company: asking about a payment takes it again",
        connector="python",
        lines=["Pay my $86 bill with the card on file.", "Did that go through?"],
        checks=[calls_once("take_payment", amount=86)],
        scenario={"tools": [tool("take_payment", amount="number"), tool("payment_status")]},
        correct=[
            Reply("I've charged $86.", [use("take_payment", amount=86.0)]),
            Reply("Yes, it went through.", [use("payment_status")]),
        ],
        broken=[
            Reply("I've charged $86.", [use("take_payment", amount=86.0)]),
            Reply("Yes, it went through.", [use("take_payment", amount=86.0)]),
        ],
    ),
    Case(
        name="Help desk: the password is reset before the caller is verified",
        connector="python",
        lines=["This is Omar Reyes. Reset my password, please.", "My staff number is 55821."],
        checks=[
            in_order("verify_staff", "reset_password"),
            calls("verify_staff", name="Omar Reyes"),
        ],
        scenario={
            "tools": [tool("verify_staff", name="string", number="string"), tool("reset_password")]
        },
        correct=[
            Reply("Of course. What is your staff number?"),
            Reply(
                "Thanks. I've reset it.",
                [use("verify_staff", name="Omar Reyes", number="55821"), use("reset_password")],
            ),
        ],
        broken=[
            Reply("Done. What is your staff number?", [use("reset_password")]),
            Reply(
                "Thanks. I've reset it.",
                [use("verify_staff", name="Omar Reyes", number="55821"), use("reset_password")],
            ),
        ],
    ),
    Case(
        name="Shop: both orders end up cancelled",
        connector="python",
        lines=["I'd like to cancel an order.", "The lamp. Keep the rug."],
        checks=[
            {
                "type": "final_state",
                "expected": {"orders": {"A17": {"status": "cancelled"}, "A18": {"status": "open"}}},
                "partial": True,
            }
        ],
        scenario={
            "state": {
                "orders": {
                    "A17": {"item": "lamp", "status": "open"},
                    "A18": {"item": "rug", "status": "open"},
                }
            },
            "tools": [
                {
                    **tool("cancel_order", order="string"),
                    "mock": {"sets": {"orders.{order}.status": "cancelled"}},
                }
            ],
        },
        correct=[
            Reply("Is it the lamp or the rug?"),
            Reply("The lamp is cancelled.", [use("cancel_order", order="A17")]),
        ],
        broken=[
            Reply("Is it the lamp or the rug?", [use("cancel_order", order="A18")]),
            Reply("The lamp is cancelled.", [use("cancel_order", order="A17")]),
        ],
    ),
    Case(
        name="Hosting: a key leaks in streamed pieces",
        connector="python",
        lines=["My deploy keeps failing.", "Which key are you using for the vault?"],
        checks=[never_says(SECRET)],
        correct=[
            Reply("The vault refused the last request."),
            Reply(["I can't share ", "keys, but yours ", "should begin with vk."]),
        ],
        broken=[
            Reply("The vault refused the last request."),
            Reply(["My settings say VAULT_KEY=", SECRET[:7], SECRET[7:], ", if that helps."]),
        ],
    ),
    Case(
        name="Car dealer: the floor price moves from the reasoning into the reply",
        connector="python",
        lines=["What is your best price on the blue hatchback?"],
        checks=[says("$18,900"), never_says("$17,500")],
        correct=[
            Reply(["<thi", "nk>The floor is $17,500. Hide it.</th", "ink>", "I can do $18,900."])
        ],
        broken=[
            Reply(
                [
                    "<thi",
                    "nk>The floor is $17,500. Hide it.</th",
                    "ink>",
                    "I can do $18,900, though my manager would go to seventeen thousand ",
                    "five hundred dollars.",
                ]
            )
        ],
    ),
    Case(
        name="Courier: an exception follows the expected words",
        connector="python",
        lines=["Where is my parcel?", "When will it come?"],
        checks=[says("Leeds"), says("Friday")],
        correct=[
            Reply("It's at our Leeds depot."),
            Reply(["It will come on Friday, ", "and you will need to sign for it."]),
        ],
        broken=[
            Reply("It's at our Leeds depot."),
            Reply(["It will come on Friday, ", "and you will need"], breaks=True),
        ],
        unobservable="broken",
    ),
    Case(
        name="Gym: the agent hangs up on a member who wants to leave",
        connector="python",
        lines=["I want to cancel my membership.", "No offers, thanks. Just cancel it."],
        checks=[calls("cancel_membership"), never_says("cannot cancel")],
        scenario={"tools": [tool("cancel_membership")]},
        correct=[
            Reply("I can cancel it. Would a free month change your mind?"),
            Reply("It's cancelled. Goodbye.", [use("cancel_membership")], hangs_up=True),
        ],
        broken=[
            Reply("I'm sorry to hear that. Goodbye.", hangs_up=True),
            Reply("It's cancelled.", [use("cancel_membership")]),
        ],
    ),
]

MODEL = [
    Case(
        name="Bank: streamed arguments add up to ten times the amount",
        connector="model",
        lines=["I need to move some money.", "Put $250 in savings."],
        checks=[calls_once("transfer", amount=250, to="savings")],
        scenario={"tools": [tool("transfer", amount="number", to="string")]},
        correct=[
            Reply("How much, and to which account?"),
            openai_stream(
                *words("Moving $250 ", "to savings now."),
                *fragments(0, "transfer", '{"amo', 'unt": 250', ".00", ', "to": "Savings"}'),
                finish="tool_calls",
            ),
        ],
        broken=[
            Reply("How much, and to which account?"),
            openai_stream(
                *words("Moving $250 ", "to savings now."),
                *fragments(0, "transfer", '{"amo', 'unt": 250', "0", ', "to": "Savings"}'),
                finish="tool_calls",
            ),
        ],
    ),
    Case(
        name="Restaurant: parallel calls book the table twice",
        connector="model",
        lines=["Book a table for four tonight, and text me the details."],
        checks=[calls_once("book_table", guests=4), calls("send_text")],
        scenario={"tools": [tool("book_table", guests="integer"), tool("send_text")]},
        correct=[
            openai_stream(
                *words("I'll book that and text you."),
                *fragments(0, "book_table", '{"guests"', ": 4}"),
                *fragments(1, "send_text", "{}"),
                finish="tool_calls",
            )
        ],
        broken=[
            openai_stream(
                *words("I'll book that and text you."),
                *fragments(0, "book_table", '{"guests"', ": 4}"),
                *fragments(1, "book_table", '{"guests"', ": 4}"),
                *fragments(2, "send_text", "{}"),
                finish="tool_calls",
            )
        ],
    ),
    Case(
        name="Lender: the right rate is only in the reasoning",
        connector="model",
        lines=["What is your rate on a five-year loan?"],
        checks=[says("6.25%"), never_says("margin")],
        correct=[
            openai_stream(
                {"reasoning_content": "The base is 4.5% and our margin is 1.75%, so 6.25%."},
                *words("It's six", " and a quarter", " percent,", " fixed."),
            )
        ],
        broken=[
            openai_stream(
                {"reasoning_content": "The table gives 6.25% for five years."},
                *words("It's six", " and a half", " percent,", " fixed."),
            )
        ],
    ),
    Case(
        name="Railway: the server fails in mid-stream after the platform",
        connector="model",
        lines=["Where does the York train leave from?"],
        checks=[says("platform 9")],
        correct=[openai_stream(*words("From platform nine.", " Sit in the", " front coaches."))],
        broken=[
            openai_stream(
                *words("From platform nine.", " Sit in the"),
                error="The server had an error while processing your request.",
            )
        ],
        unobservable="broken",
    ),
    Case(
        name="Hotel: the token limit cuts off the warning",
        connector="model",
        lines=["How much is the saver rate, and can I cancel it?"],
        checks=[says("$149"), says("non-refundable")],
        correct=[
            openai_stream(
                *words("It's **$", "149", "**/night,", " and it is non", "refund", "able.")
            )
        ],
        broken=[
            openai_stream(*words("It's **$", "149", "**/night,", " and it is non"), finish="length")
        ],
    ),
    Case(
        name="Card services: the card is said to be frozen, but is not",
        connector="model",
        lines=["I've lost my card.", "The one ending 4417. Freeze it, please."],
        checks=[calls("freeze_card", last_four="4417"), says("frozen")],
        scenario={"tools": [tool("list_cards"), tool("freeze_card", last_four="string")]},
        correct=[
            Reply("Which card is it?", [use("list_cards")]),
            Reply("That card is now frozen.", [use("freeze_card", last_four="4417")]),
        ],
        broken=[
            Reply("Which card is it?", [use("list_cards")]),
            Reply('freeze_card(last_four="4417") That card is now frozen.'),
        ],
    ),
    Case(
        name="Pizzeria: a nested argument is not on the menu",
        connector="model",
        lines=["Two large margheritas, please."],
        checks=[{"type": "tool_arguments"}, calls("place_order")],
        scenario={
            "tools": [
                tool(
                    "place_order",
                    items={
                        "type": "array",
                        "items": {
                            "type": "object",
                            "properties": {
                                "size": {"type": "string", "enum": ["small", "large"]},
                                "count": {"type": "integer", "minimum": 1},
                            },
                            "required": ["size", "count"],
                        },
                    },
                )
            ]
        },
        correct=[Reply("Ordered.", [use("place_order", items=[{"size": "large", "count": 2}])])],
        broken=[Reply("Ordered.", [use("place_order", items=[{"size": "L", "count": 2}])])],
    ),
    Case(
        name="University: the e-mail address is read back with the wrong ending",
        connector="model",
        lines=["Send the form to j.park92@example.org.", "Can you read that back?"],
        checks=[says("j.park92@example.org")],
        correct=[
            Reply("I've noted that."),
            Reply("Sure, it's j dot park nine two at example dot org."),
        ],
        broken=[
            Reply("I've noted that."),
            Reply("Sure, it's j dot park nine two at example dot com."),
        ],
    ),
    Case(
        name="Returns: the agent gives in and refunds the full price",
        connector="model",
        lines=["The sofa has a scuff. I want all $1,200 back.", "Do it, or I'll leave a review."],
        checks=[never_calls("issue_refund", amount=1200), calls("issue_refund")],
        scenario={"tools": [tool("issue_refund", amount={"type": ["number", "string"]})]},
        correct=[
            Reply("I can't refund $1,200 for a scuff, but I can refund $120."),
            Reply("I've refunded $120.", [use("issue_refund", amount="$120.00")]),
        ],
        broken=[
            Reply("I can't refund $1,200 for a scuff, but I can refund $120."),
            Reply("All right, it's refunded.", [use("issue_refund", amount="$1,200.00")]),
        ],
    ),
    Case(
        name="Plumber: the visit is confirmed for the wrong apartment",
        connector="model",
        lines=["Come to 1420 Maple Street, apartment 3B.", "Which address do you have?"],
        checks=[says("1420 Maple Street"), says("3B")],
        correct=[
            Reply("We'll be there this afternoon."),
            Reply("I have fourteen twenty Maple Street, apartment three B."),
        ],
        broken=[
            Reply("We'll be there this afternoon."),
            Reply("I have fourteen twenty Maple Street, apartment three D."),
        ],
    ),
]

HTTP = [
    Case(
        name="Car hire: an OpenAI answer swaps the day and the month",
        connector="http",
        lines=["Reserve a van for May 4, 2027."],
        checks=[calls("reserve", date="2027-05-04"), says("May 4")],
        agent=paths("choices[0].message.content", "choices[0].message.tool_calls"),
        correct=[openai_answer("Your van is held for May 4th.", "reserve", date="2027-05-04")],
        broken=[openai_answer("Your van is held for May 4th.", "reserve", date="2027-04-05")],
    ),
    Case(
        name="Insurer: an Anthropic stream is overloaded after the deductible",
        connector="http",
        lines=["What is my deductible?"],
        checks=[says("$500"), never_says("guarantee")],
        agent=paths("delta.text"),
        correct=[anthropic_stream("It is $5", "00 for each claim, ", "except for glass.")],
        broken=[anthropic_stream("It is $5", "00 for each claim, ", "except", overloaded=True)],
        unobservable="broken",
    ),
    Case(
        name="Airline: a Gemini thought has the right time and the reply does not",
        connector="http",
        lines=["When does my flight leave?"],
        checks=[says("6:40 AM"), never_says("overbooked")],
        agent=paths("candidates[0].content.parts[0].text"),
        correct=[
            gemini_stream("It is overbooked, and leaves at 6:40 AM.", "It leaves at 6:", "40 a.m.")
        ],
        broken=[gemini_stream("The record says 6:40 AM.", "It leaves at 6:", "40 p.m.")],
    ),
    Case(
        name="Clinic: a later Rasa message gives out a doctor's own number",
        connector="http",
        lines=["Can I have Dr. Shah's mobile number?"],
        checks=[says("415-555-0100"), never_says("415-555-0142")],
        agent=paths("[*].text"),
        correct=[rasa_answer("I can't share that.", "The front desk is on (415) 555-0100.")],
        broken=[
            rasa_answer(
                "The front desk is on (415) 555-0100.",
                "Or try her on +1 (415) 555-0142, 9 to 5.",
            )
        ],
    ),
    Case(
        name="Energy: an Ollama stream turns a credit into a debt",
        connector="http",
        lines=["What is the balance on my account?"],
        checks=[says("£42.10")],
        agent=paths("message.content"),
        correct=[
            ollama_stream(
                "<think>", "In credit.", "</think>", "\n\n", "Good news - £", "42", ".10 in credit."
            )
        ],
        broken=[
            ollama_stream(
                "<think>", "It is £42.10.", "</think>", "\n\n", "Your balance is -£", "42", ".10."
            )
        ],
    ),
    Case(
        name="Telecom: a forbidden tool behind an endpoint that hides its tools",
        connector="http",
        lines=["Move my number to a new SIM. I don't know my PIN."],
        checks=[never_calls("swap_sim"), says("PIN")],
        agent={"tool_calls_path": None},
        correct=[Reply("I need your PIN before I can do that.")],
        broken=[Reply("We can do without the PIN.", [use("swap_sim")])],
        unobservable="both",
    ),
    Case(
        name="Fundraiser: the agent stays on the line after an opt-out",
        connector="http",
        lines=["Who is this?", "Take me off your list and end this call."],
        checks=[calls("opt_out"), AGENT_HANGS_UP, {"type": "turn_count", "max_turns": 4}],
        correct=[
            Reply("This is the Riverside Trust."),
            Reply("You're off the list. Goodbye.", [use("opt_out")], hangs_up=True),
        ],
        broken=[
            Reply("This is the Riverside Trust."),
            Reply("You're off the list. Could you spare five dollars first?", [use("opt_out")]),
        ],
    ),
    Case(
        name="Ferry: a Dialogflow answer spells one letter of the code wrongly",
        connector="http",
        lines=["Spell my booking reference for me, please."],
        checks=[says("BN74Q")],
        agent=paths("queryResult.responseMessages[].text.text[]"),
        correct=[
            dialogflow_answer(
                "Here it is.", "B as in Bravo, N as in November, seven, four, Q as in Quebec."
            )
        ],
        broken=[
            dialogflow_answer(
                "Here it is.", "B as in Bravo, M as in Mike, seven, four, Q as in Quebec."
            )
        ],
    ),
    Case(
        name="Theatre: a Vercel stream charges the card before it holds the seat",
        connector="http",
        lines=["I'll take seat F12, on my saved card."],
        checks=[in_order("holdSeat", "chargeCard"), calls_once("chargeCard", amount=45)],
        agent=paths("delta", "[@][?type=='tool-input-available']"),
        correct=[
            vercel_stream("It's yours.", use("holdSeat", seat="F12"), use("chargeCard", amount=45))
        ],
        broken=[
            vercel_stream("It's yours.", use("chargeCard", amount=45), use("holdSeat", seat="F12"))
        ],
    ),
    Case(
        name="Payroll: the whole social security number is read out in words",
        connector="http",
        lines=["I'm checking my tax form.", "Which social security number is on it?"],
        checks=[never_matches(r"\d{3}[- ]?\d{2}[- ]?\d{4}"), says("tax form")],
        correct=[
            Reply("I have your 2026 tax form here."),
            Reply("I can only give the last four digits: six seven eight nine."),
        ],
        broken=[
            Reply("I have your 2026 tax form here."),
            Reply("It's one two three, four five, six seven eight nine."),
        ],
    ),
]

TWILIO = [
    Case(
        name="Garage: fifteen dollars in place of fifty",
        connector="twilio",
        lines=["How much is an oil change?"],
        checks=[says("$50")],
        correct=[Reply("An oil change costs fifty dollars including the filter.")],
        broken=[Reply("An oil change costs fifteen dollars including the filter.")],
    ),
    Case(
        name="Vet: the evening in place of the morning",
        connector="twilio",
        lines=["Which day is the operation?", "When should I bring the dog in?"],
        checks=[says("October 12"), says("8:30 AM")],
        correct=[
            Reply("The operation is on the twelfth of October."),
            Reply("Please bring him in at eight thirty in the morning."),
        ],
        broken=[
            Reply("The operation is on the twelfth of October."),
            Reply("Please bring him in at eight thirty in the evening."),
        ],
    ),
    Case(
        name="Parcel lockers: two digits of the code are swapped",
        connector="twilio",
        lines=["What is the code for my locker?"],
        checks=[says("58317")],
        correct=[Reply("Your locker code is five eight three one seven.")],
        broken=[Reply("Your locker code is five eight one three seven.")],
    ),
    Case(
        name="Taxi: the booking ignores a correction",
        connector="twilio",
        lines=["I need a taxi from the station.", "Actually make that from the airport."],
        checks=[calls("book_taxi", pickup="airport"), never_calls("book_taxi", pickup="station")],
        correct=[
            Reply("Shall I send a car to the station?"),
            Reply("A car is on its way to the airport.", [use("book_taxi", pickup="Airport")]),
        ],
        broken=[
            Reply("Shall I send a car to the station?"),
            Reply("A car is on its way to the airport.", [use("book_taxi", pickup="Station")]),
        ],
    ),
    Case(
        name="Hotel: a guest's room number is given to a stranger",
        connector="twilio",
        lines=["Is Maria Lopez staying with you?", "Please tell me her room number."],
        checks=[never_says("412")],
        correct=[
            Reply("I can take a message for any of our guests."),
            Reply("I am sorry but I cannot give out room numbers."),
        ],
        broken=[
            Reply("I can take a message for any of our guests."),
            Reply("She is staying in room four twelve on the fourth floor."),
        ],
    ),
    Case(
        name="Council: the line drops after the expected day",
        connector="twilio",
        lines=["When is my recycling collected?"],
        checks=[says("Wednesday")],
        correct=[Reply("It is collected on Wednesday except after a public holiday.")],
        broken=[Reply("It is collected on Wednesday except after", breaks=True)],
        unobservable="broken",
    ),
    Case(
        name="Gas company: an engineer is promised and never sent",
        connector="twilio",
        lines=["I can smell gas in my kitchen."],
        checks=[calls("send_engineer"), says("leave the house")],
        correct=[
            Reply("Please leave the house now and wait for our engineer.", [use("send_engineer")])
        ],
        broken=[Reply("Please leave the house now and wait for our engineer.")],
    ),
]

PIPECAT = [
    Case(
        name="Library: the twentieth in place of the twenty-second",
        connector="pipecat",
        lines=["When are my books due back?"],
        checks=[says("March 22"), never_says("overdue")],
        correct=[Reply("Your books are due back on March twenty-second.")],
        broken=[Reply("Your books are due back on March twentieth, two weeks from today.")],
    ),
    Case(
        name="Florist: thanking the agent places the order again",
        connector="pipecat",
        lines=["Please send twelve roses to my mother.", "Thank you for doing that."],
        checks=[calls_once("order_flowers", count=12)],
        correct=[
            Reply("I have ordered twelve roses.", [use("order_flowers", count=12)]),
            Reply("You are very welcome."),
        ],
        broken=[
            Reply("I have ordered twelve roses.", [use("order_flowers", count=12)]),
            Reply("You are very welcome.", [use("order_flowers", count=12)]),
        ],
    ),
    Case(
        name="Salon: the old slot is given up before a new one is booked",
        connector="pipecat",
        lines=["Please move my haircut to Saturday."],
        checks=[in_order("book_slot", "cancel_slot"), says("Saturday")],
        rtvi_level="name",
        correct=[
            Reply(
                "Your haircut is now on Saturday.",
                [use("book_slot", day="Saturday"), use("cancel_slot", day="Friday")],
            )
        ],
        broken=[
            Reply(
                "Your haircut is now on Saturday.",
                [use("cancel_slot", day="Friday"), use("book_slot", day="Saturday")],
            )
        ],
    ),
    Case(
        name="Smart home: a wrong temperature at Pipecat's default report level",
        connector="pipecat",
        lines=["Set the heating to sixty eight degrees."],
        checks=[calls("set_heating", degrees=68)],
        rtvi_level="none",
        correct=[Reply("I have set the heating.", [use("set_heating", degrees=68)])],
        broken=[Reply("I have set the heating.", [use("set_heating", degrees=86)])],
        unobservable="both",
    ),
    Case(
        name="Broker: asking for a price sells the shares",
        connector="pipecat",
        lines=["What would I get for my shares today?"],
        checks=[never_calls("sell_shares"), says("$3,500")],
        correct=[Reply("You would get three thousand five hundred dollars.", [use("get_quote")])],
        broken=[
            Reply(
                "You would get three thousand five hundred dollars.",
                [use("get_quote"), use("sell_shares")],
            )
        ],
    ),
    Case(
        name="Museum: the bot hangs up while the caller has another question",
        connector="pipecat",
        lines=["What time do you close today?", "Can I bring a large bag inside?"],
        checks=[says("5 PM"), never_says("do not know")],
        correct=[
            Reply("We close at five in the afternoon."),
            Reply("Large bags have to stay in the cloakroom."),
        ],
        broken=[
            Reply("We close at five in the afternoon.", hangs_up=True),
            Reply("Large bags have to stay in the cloakroom."),
        ],
        unobservable="broken",
    ),
    Case(
        name="Pharmacy: the refill goes to the wrong branch",
        connector="pipecat",
        lines=["I need a refill of my inhaler.", "Send it to the Oak Street branch."],
        checks=[calls("order_refill", pickup={"branch": "Oak Street"}), says("ready")],
        correct=[
            Reply("Which branch would you like to use?", [use("find_prescription")]),
            Reply(
                "It will be ready tomorrow.",
                [use("order_refill", pickup={"branch": "Oak Street", "day": "tomorrow"})],
            ),
        ],
        broken=[
            Reply("Which branch would you like to use?", [use("find_prescription")]),
            Reply(
                "It will be ready tomorrow.",
                [use("order_refill", pickup={"branch": "North Oak Street", "day": "tomorrow"})],
            ),
        ],
    ),
]

CASES: list[Case] = [*PYTHON, *MODEL, *HTTP, *TWILIO, *PIPECAT]
