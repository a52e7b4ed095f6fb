from steps import FAILED, steps

import msgframe as mf


def test_counts_each_step_from_start_to_end():
    logs = mf.from_messages({"x": steps("a", ("b", FAILED)), "y": steps("a", "b", "a"), "z": steps()})
    assert logs.transitions().rows() == [
        ("(start)", "a", 2, 1.0, 0.0, ["x", "y"]),
        ("a", "b", 2, 2 / 3, 0.5, ["x", "y"]),
        ("a", "(end)", 1, 1 / 3, None, ["y"]),
        ("b", "(end)", 1, 0.5, None, ["x"]),
        ("b", "a", 1, 0.5, 0.0, ["y"]),
    ]


def test_shares_are_within_a_group(jsonl):
    records = [{"reward": reward, "messages": steps(tool)} for reward, tool in [(0, "a"), (0, "b"), (1, "a")]]
    starts = mf.read(jsonl(records)).transitions(by="reward").filter(from_tool="(start)")
    assert starts.select("reward", "to_tool", "share").rows() == [(0, "a", 0.5), (1, "a", 1.0), (0, "b", 0.5)]
