"""Made-up conversations of a booking agent: about 17 KB, 27 messages and 6 calls each.

Every text is distinct but for the system prompt, so that skipping repeats cannot flatter anyone.
"""

import json
import random
from functools import cache
from itertools import accumulate

import orjson

ENGLISH = """the to and of you your a for is I that with in can please be on it this have will my flight
reservation would like if not are from change booking are we as at or an do by cabin economy business
payment card gift refund cancel confirm details passenger baggage insurance airport return departure date
morning evening earlier later available price difference total provide help thank sorry unfortunately policy
membership certificate upgrade seats direct connecting itinerary proceed information updated original method
eligible within hours assistance anything else today checked allowance compensation delayed weather traveller
""".split()  # noqa: SIM905
OTHER_SCRIPTS = """予約 変更 航空券 確認 お願いします 支払い 荷物 空港
бронирование рейс оплата багаж пожалуйста изменить
الحجز رحلة تأكيد الدفع बुकिंग उड़ान भुगतान कृपया
航班 取消 退款 乘客 예약 항공편 결제 🙂
""".split()  # noqa: SIM905
TOOLS = """get_booking find_flights get_customer update_flights calculate cancel_booking book_flight
update_bags think hand_over send_voucher list_airports
""".split()  # noqa: SIM905
_TOOL_WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(TOOLS) + 1)))
_FAILURES = ["Error: flight HX{} is full", "Error: the payment is {} short", "Error: no customer {}"]


@cache
def _sentences(latin):
    rng, words = random.Random(0), ENGLISH if latin else OTHER_SCRIPTS
    weights = list(accumulate(1 / (rank + 3) for rank in range(len(words))))
    return [
        " ".join(rng.choices(words, cum_weights=weights, k=rng.randint(6, 16))).capitalize()
        for _ in range(50_000)
    ]


def _prose(rng, sentences, latin):
    return ". ".join(rng.choices(_sentences(latin), k=sentences)) + f" (ref {rng.getrandbits(36):x})."


def _flights(rng, count):
    numbers = [rng.getrandbits(48) for _ in range(count)]
    return "[" + ", ".join(
        f'{{"flight_number": "HX{n % 997:03}", "booking": "{n >> 20:X}", "date": "2025-05-{n % 28 + 1:02}", '
        f'"status": "available", "seats": {{"economy": {n % 19}, "business": {n % 7}}}, "price": {n % 1499}}}'
        for n in numbers
    ) + "]"  # fmt: skip


def conversation(number, *, latin=True, result_size=1):
    """Return one record. The same number always gives the same record."""
    rng = random.Random(number)
    messages = [{"role": "system", "content": ". ".join(_sentences(latin)[:110])}]
    for _ in range(rng.randint(3, 12)):
        messages.append({"role": "user", "content": _prose(rng, rng.randint(1, 3), latin)})
        for _ in range(rng.choice([0, 0, 0, 1, 1, 3])):
            name = rng.choices(TOOLS, cum_weights=_TOOL_WEIGHTS)[0]
            call_id = f"call_{rng.getrandbits(96):024x}"
            arguments = (
                f'{{"booking": "{rng.getrandbits(28):X}", "cabin": "economy", "bags": {rng.randrange(4)}}}'
            )
            made = {"function": {"arguments": arguments, "name": name}, "id": call_id, "type": "function"}
            failed = rng.random() < 0.06
            output = (
                rng.choice(_FAILURES).format(rng.getrandbits(30))
                if failed
                else _flights(rng, rng.randint(1, 7) * result_size)
            )
            messages.append({"content": None, "role": "assistant", "tool_calls": [made]})
            messages.append({"role": "tool", "tool_call_id": call_id, "name": name, "content": output})
        messages.append({"content": _prose(rng, rng.randint(2, 9), latin), "role": "assistant"})
    return {"task_id": number, "reward": rng.randrange(2), "trial": number % 4, "messages": messages}


def write_lines(path, megabytes, records_of=lambda number: [conversation(number)], first=0):
    """Write JSON Lines of about this size, unless the file exists. Returns the path."""
    if not path.exists():
        draft = path.with_name(f"{path.name}.draft")
        with draft.open("wb") as file:
            number = first
            while file.tell() < megabytes * 1e6:
                file.writelines(orjson.dumps(record) + b"\n" for record in records_of(number))
                number += 1
        draft.rename(path)
    return path


def write_files(folder, count):
    """Write one short conversation a file, unless the folder exists. Returns the folder."""
    if not folder.exists():
        for number in range(count):
            record = conversation(number)
            (folder / str(number // 1000)).mkdir(parents=True, exist_ok=True)
            (folder / str(number // 1000) / f"{number}.json").write_text(
                json.dumps(record | {"messages": record["messages"][1:]})
            )
    return folder
