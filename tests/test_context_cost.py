from steps import steps

import msgframe as mf

CHATS = {"x": steps(("big", "a b c d"), ("small", "a")), "y": steps(("small", "a"), ("big", "a b"))[:-1]}


def test_multiplies_tokens_by_later_model_calls():
    assert mf.from_messages(CHATS).context_cost().rows() == [
        ("big", 2, 6, 2, 4 * 2 + 2 * 0, 0.8, ["x", "y"]),
        ("small", 2, 2, 2, 1 * 1 + 1 * 1, 0.2, ["x", "y"]),
    ]


def test_uncounted_tokens_are_null():
    table = mf.from_messages(CHATS, tokens=False).context_cost()
    assert (
        table.select("result_tokens", "reads", "context_tokens", "share").rows()
        == [(None, 2, None, None)] * 2
    )


def test_shares_are_within_a_group():
    table = mf.from_messages(CHATS).context_cost(by="conversation_id").filter(conversation_id="y")
    assert table.select("tool_name", "share").rows() == [("small", 1.0), ("big", 0.0)]
