"""Write the made-up logs in logs/: a shop's support agent, before and after a bad change."""

import json
import random
from datetime import UTC, datetime, timedelta
from pathlib import Path

SYSTEM = "You are a shop's support agent. Look an order up before you change it, and keep answers short."
ITEMS = ["kettle", "desk lamp", "rain jacket", "trail shoes", "notebook", "backpack", "headphones"]
TOOLS = ["find_order", "search_catalog", "track_parcel", "issue_refund", "change_address", "send_email"]
DECLARED = [{"type": "function", "function": {"name": name}} for name in [*TOOLS, "apply_coupon"]]
SECONDS = dict(zip(TOOLS, [0.1, 0.6, 1.4, 0.9, 0.3, 0.4], strict=True))


class Transcript:
    def __init__(self, rng, start):
        self.rng, self.now, self.messages = rng, start, []
        self.add("system", SYSTEM, 0)

    def add(self, role, content, seconds, **fields):
        self.now += timedelta(seconds=seconds * self.rng.uniform(0.5, 1.8))
        if role == "assistant":
            sent = 400 + sum(len(message["content"] or "") // 4 + 20 for message in self.messages)
            fields["usage"] = {
                "prompt_tokens": sent,
                "completion_tokens": len(content or "") // 4 + 20,
                "prompt_tokens_details": {"cached_tokens": 384 if len(self.messages) > 2 else 0},
            }
        time = self.now.isoformat(timespec="milliseconds")
        self.messages.append({"role": role, "content": content, "timestamp": time, **fields})

    def call(self, name, arguments, result):
        call_id = f"call_{len(self.messages)}"
        function = {"name": name, "arguments": json.dumps(arguments)}
        self.add(
            "assistant", None, 1.5, tool_calls=[{"id": call_id, "type": "function", "function": function}]
        )
        self.add(
            "tool",
            result if isinstance(result, str) else json.dumps(result),
            SECONDS[name],
            tool_call_id=call_id,
        )


def track(chat, order, refund_failures):
    for _ in range(4):
        if chat.rng.random() > 0.3:
            chat.call("track_parcel", {"order_id": order}, {"status": "in transit", "days_left": 2})
            return True
        chat.call("track_parcel", {"order_id": order}, "Error: carrier timeout after 30 s")
    return False


def refund(chat, order, refund_failures):
    paid = chat.rng.randrange(15, 120)
    request = {"order_id": order, "amount": paid + 5}
    if chat.rng.random() < refund_failures:
        for _ in range(chat.rng.choice([1, 1, 3])):
            chat.call("issue_refund", request, f"Error: amount {paid + 5} is more than the {paid} paid")
        if chat.rng.random() < 0.5:
            return False
    chat.call("issue_refund", request | {"amount": paid}, {"refunded": paid})
    chat.call("send_email", {"to": f"customer{order[2:]}@example.com", "template": "refund"}, {"sent": True})
    return True


def move(chat, order, refund_failures):
    shipped = chat.rng.random() < 0.25
    result = {"error": f"order {order} has already shipped"} if shipped else {"updated": True}
    chat.call(
        "change_address", {"order_id": order, "postcode": str(chat.rng.randrange(10000, 99999))}, result
    )
    return not shipped


def browse(chat, order, refund_failures):
    item = chat.rng.choice(ITEMS)
    hits = [
        {"sku": chat.rng.randrange(10**5), "name": f"{item} {number}", "price": chat.rng.randrange(9, 90)}
        for number in range(chat.rng.randrange(6, 24))
    ]
    chat.call("search_catalog", {"query": item, "limit": 25}, hits)
    return True


TASKS = {
    track: "Where is my order {}?",
    refund: "I would like a refund for order {}.",
    move: "Please send order {} to my new address.",
    browse: "Do you have something like what I bought in order {}?",
}


def conversation(rng, name, start, refund_failures):
    task, order = rng.choice([*TASKS, refund]), f"A-{rng.randrange(1000, 9999)}"
    chat = Transcript(rng, start)
    chat.add("user", TASKS[task].format(order), 1)
    chat.call("find_order", {"order_id": order}, {"order_id": order, "items": rng.sample(ITEMS, 2)})
    solved = task(chat, order, refund_failures)
    chat.add("assistant", "That is done. Anything else?" if solved else "Sorry, I could not do that.", 2)
    chat.add("user", "No, thanks." if solved else "Then I will try again later.", 20)
    chat.add("assistant", "Goodbye!", 1)
    return {
        "id": name,
        "model": rng.choice(["gpt-4o", "gpt-4o-mini"]),
        "task": task.__name__,
        "reward": int(solved),
        "tools": DECLARED,
        "messages": chat.messages,
    }


if __name__ == "__main__":
    for run, first_day, refund_failures in [("before", 3, 0.15), ("after", 10, 0.75)]:
        rng = random.Random(run)
        monday = datetime(2025, 3, first_day, tzinfo=UTC)
        starts = sorted(monday + timedelta(seconds=rng.randrange(7 * 86400)) for _ in range(120))
        records = [
            conversation(rng, f"{run}-{n:03}", start, refund_failures) for n, start in enumerate(starts, 1)
        ]
        lines = "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records)
        (Path(__file__).parent / "logs" / f"{run}.jsonl").write_text(lines)
