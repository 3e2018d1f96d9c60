from datetime import UTC, datetime, timedelta

from hypothesis import given
from hypothesis import strategies as st

from baremo.merging import Excerpt, merge
from baremo.transcript import Conversation, Message

NOW = datetime(2027, 3, 10, 15, tzinfo=UTC)
EMPTY = Conversation(1, "acme", "c1", "support", NOW)


def said(text, minute=None, id="", role="visitor"):
    return Message(id, role, text, None if minute is None else NOW + timedelta(minutes=minute))


def rows(*messages):
    return [Excerpt(n, "acme", "c1", None, [message]) for n, message in enumerate(messages)]


def copy(*messages):
    return [Excerpt(1, "acme", "c1", None, list(messages), is_whole=True)]


def loaded(*loads):
    conversation = EMPTY
    for position, excerpts in enumerate(loads):
        conversation = merge(conversation, excerpts, NOW + timedelta(seconds=position), timedelta(days=1))
    return conversation


def texts(conversation):
    assert [turn.number for turn in conversation.turns] == list(range(1, len(conversation.turns) + 1))
    return [turn.message.text for turn in conversation.turns]


def test_a_late_message_lands_in_its_place():
    assert texts(loaded(rows(said("a", -9), said("c", -7)), rows(said("b", -8)))) == ["a", "b", "c"]


def test_a_known_id_with_new_text_is_an_edit_and_the_last_load_wins():
    first, edit = rows(said("tpyo", -9, "m1"), said("b", -8, "m2")), rows(said("typo", None, "m1"))
    assert texts(loaded(first, edit)) == ["typo", "b"]
    assert texts(loaded(first, edit, first)) == ["tpyo", "b"]


def test_two_identical_messages_in_a_row_stay_two():
    twice = rows(said("hola?", -5), said("hola?", -5))
    assert texts(loaded(twice, twice)) == ["hola?", "hola?"]


def test_a_longer_copy_adds_only_what_is_new_even_with_no_times():
    short, long = copy(said("ok"), said("c")), copy(said("ok"), said("b"), said("c"), said("ok"))
    assert texts(loaded(short, long, short)) == texts(loaded(short + long)) == ["ok", "b", "c", "ok"]


def test_messages_sent_at_the_same_time_keep_the_order_of_their_file():
    assert texts(loaded(rows(said("z", -1, "f9c"), said("a", -1, "a1c")), rows(said("m", -1)))) == ["z", "a", "m"]


def test_serial_ids_order_the_rows_of_one_instant_but_not_a_whole_copy():
    late, early = said("z", -1, "m10"), said("a", -1, "m9")
    assert texts(loaded(rows(late), rows(early))) == texts(loaded(rows(late, early))) == ["a", "z"]
    assert texts(loaded(copy(late, early))) == ["z", "a"]


def test_a_message_with_no_time_stays_with_its_neighbour():
    conversation = loaded(copy(said("prompt", role="system"), said("a", -90), said("b"), said("c", -10)))
    assert [(NOW - turn.sent_at).seconds // 60 for turn in conversation.turns] == [90, 90, 90, 10]
    assert not conversation.times_estimated


def test_a_time_in_the_future_is_the_time_of_arrival_and_stays_so():
    future = rows(said("a", 600))
    assert loaded(future).last_message_at == NOW
    assert loaded(future, future) == loaded(future)


def test_history_is_settled_at_the_first_load_until_a_recent_message_comes():
    old = rows(said("a", -24 * 60 - 1))
    assert loaded(old).is_history
    assert loaded(rows(said("a"))).is_history
    assert not loaded(rows(said("a", -24 * 60))).is_history
    assert not loaded(old, rows(said("b", -1))).is_history


@given(st.lists(st.integers(-50, 0), min_size=1, max_size=12, unique=True), st.randoms())
def test_any_split_order_or_repetition_gives_the_same_conversation(minutes, random):
    messages = [said(f"t{minute}", minute, f"m{minute}") for minute in minutes]
    arrivals = messages + random.choices(messages, k=4)
    random.shuffle(arrivals)
    cuts = sorted(random.sample(range(len(arrivals)), 3))
    loads = [rows(*arrivals[start:end]) for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
    assert loaded(*loads).turns == loaded(rows(*messages)).turns


@given(st.lists(st.tuples(st.sampled_from("ab"), st.none() | st.integers(-3, 3)), min_size=1, max_size=8))
def test_loading_anything_twice_changes_nothing(parts):
    for shape in (rows, copy):
        excerpts = shape(*(said(text, minute) for text, minute in parts))
        assert loaded(excerpts, excerpts) == loaded(excerpts)
        assert len(loaded(excerpts).turns) == len(parts)
