from types import SimpleNamespace

from services.converting import holding_words_of

TEST = """name: Refund
workspace: {workspace}
agent: support
messages: [My name is Ana]
expected: {expected}
origin:
  conversation: {conversation}
  date: 2027-01-01
"""


def test_a_test_that_an_edit_has_broken_is_still_traced_to_its_conversation(tmp_path):
    project = SimpleNamespace(folder=tmp_path, settings=SimpleNamespace(regression_tests="."))
    for name, workspace, conversation, expected in (
        ("whole", "acme", "c1", "Apologises"),
        ("broken", "acme", "c1", "Says: sorry"),
        ("of_another_conversation", "acme", "c10", "Says: sorry"),
        ("of_another_workspace", "other", "c1", "Apologises"),
    ):
        text = TEST.format(workspace=workspace, conversation=conversation, expected=expected)
        (tmp_path / f"{name}.yaml").write_text(text)
    assert [path.stem for path in holding_words_of(project, "acme", "c1")] == ["whole", "broken"]
