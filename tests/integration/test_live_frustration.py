"""Live checks, their notifications (through Apprise, to the loopback server) and the advice to the agent."""

import asyncio

import pytest
from aiohttp import web

from services import advising, notifying, triggers
from services.reporting import find_conversation
from tests.support.provider import Error


@pytest.fixture(autouse=True)
def listening(world, provider, monkeypatch):
    def respond(asked):
        if asked.path.startswith("/hook"):
            return web.Response(status=503 if world.is_down else 200)
        last = asked.user.splitlines()[-2]
        return asked.answer(irritated="harto" in last, repeating="otra vez" in last, wants_human="humano" in last)

    del world.agent["sentiment"], world.agent["evaluation"]
    monkeypatch.setenv("HOOK_TOKEN", "very-secret")
    world.workspace["notify"] = [provider.url.replace("http", "json") + "/hook/${HOOK_TOKEN}"]
    world.is_down, provider.respond = False, respond
    world.publish()


def hooks(world):
    return [asked.body for asked in world.provider.requests if asked.path.startswith("/hook")]


def arrives(world, text, **fields):
    world.load([world.row("visitor", text, **fields)])
    calls = world.grade("frustration").calls
    world.do(notifying.deliver_due)
    return calls


def advise(world, **options):
    return world.do(lambda session: advising.advise(session, find_conversation(session, "c1", None), **options))


def test_only_messages_that_arrive_within_five_minutes_are_checked_and_each_once(world):
    assert arrives(world, "a", sent_at=world.ago(minutes=5, seconds=1)) == 0
    assert arrives(world, "b", sent_at=world.ago(minutes=5)) == 1
    assert arrives(world, "b", sent_at=world.ago(minutes=5)) == 0
    assert arrives(world, "c", step="Ciudad") + arrives(world, "d", conversation="untimed", sent_at=None) == 0
    assert arrives(world, "e", conversation="preview", is_test=True) == 0


def test_nothing_is_checked_on_other_channels_with_no_listener_or_with_sentiment_off(world):
    world.agent["sentiment"] = {"live_channels": ["WhatsApp"]}
    world.publish()
    assert [arrives(world, "harto", conversation=channel, channel=channel) for channel in ("web", "whatsapp")] == [0, 1]
    world.agent["notify"] = []
    assert arrives(world, "harto", conversation="unheard", channel="whatsapp") == 0
    del world.agent["notify"]
    world.agent["sentiment"] = {"enabled": False}
    world.publish()
    assert arrives(world, "más harto", conversation="whatsapp") == 0


@pytest.mark.parametrize(
    ("text", "sign"), [("harto", "irritación"), ("otra vez", "repetir"), ("un humano", "una persona")]
)
def test_any_sign_sends_one_notification_per_conversation_in_the_agents_language(world, text, sign):
    arrives(world, "Hola", url="https://crm.example.com/c/1?tab=chat")
    assert hooks(world) == []
    arrives(world, text)
    arrives(world, "muy harto")
    (hook,) = hooks(world)
    assert hook["title"] == "Visitante frustrado"
    assert sign in hook["message"]
    assert "https://crm.example.com/c/1?tab=chat" in hook["message"]


def test_a_visitors_text_cannot_mention_link_or_format(world):
    hostile = "harto <!channel> @everyone <@U1> [x](https://evil.example.com) *b* {agent} &lt;"
    arrives(world, hostile, visitor_name="@here", url="https://x.example.com/<!here> @all", conversation="@room")
    message = hooks(world)[0]["message"]
    assert not set(message) & set("@<>[]*&")
    assert "evil.example" not in message
    assert "everyone" in message


def test_a_destination_that_is_down_delays_it_and_its_url_is_stored_nowhere(world):
    world.workspace["notify"].append("file:alerts.log")
    world.is_down = True
    arrives(world, "harto")
    assert "very-secret" not in str(world.rows("select * from baremo_grading.notifications"))
    world.is_down = False
    assert world.do(notifying.deliver_due).sent == 0
    world.clock.advance(seconds=30)
    assert world.do(triggers.work_needs_run) == "a notification is due"
    assert world.do(notifying.deliver_due) == (1, [])
    assert (world.folder / "alerts.log").read_text().count("Visitante frustrado") == 1
    assert world.column("select body from baremo_grading.notifications") == [None, None]


def test_it_goes_to_the_mended_destination_if_the_first_was_mistyped(world):
    right, world.workspace["notify"] = world.workspace["notify"], ["slakc://oops"]
    assert world.command("check", "--offline").code == 2
    arrives(world, "harto")
    world.workspace["notify"] = right
    world.clock.advance(minutes=1)
    assert world.do(notifying.deliver_due).sent == 1


def test_an_agent_that_asks_gets_guidance_and_one_offer_if_it_takes_requests(world, provider):
    world.workspace["notify"] = []
    arrives(world, "Hola")
    assert advise(world) == advising.Advice(checked=True)
    arrives(world, "harto")
    assert (advise(world).signs, advise(world).offer_handoff) == (["irritated"], False)
    assert "Discúlpate" in advise(world).guidance
    assert len(provider.requests) == 2

    world.agent["sentiment"] = {"takes_requests": True}
    world.publish()
    offers = []
    for text in ("un humano", "un humano ya"):
        arrives(world, text)
        offers += [advise(world).offer_handoff, advise(world).offer_handoff]
    assert offers == [True, True, False, False]


def test_advice_says_why_a_message_was_not_checked(world, provider):
    world.workspace["notify"] = []
    arrives(world, "harto", sent_at=world.ago(hours=1))
    assert advise(world) == advising.Advice(False, "not_live")
    arrives(world, "harto")
    provider.respond = Error(503)
    assert advise(world) == advising.Advice(False, "judge_unavailable")


def test_advice_waits_for_a_worker_that_claimed_the_check_first(world, monkeypatch):
    async def meanwhile(_):
        world.db.execute("update baremo_grading.work set claimed_by = null")
        await asyncio.to_thread(world.grade, "frustration")

    world.load([world.row("visitor", "harto")])
    world.db.execute("update baremo_grading.work set claimed_by = 0")
    monkeypatch.setattr(world.clock, "sleep", meanwhile)
    assert advise(world).is_frustrated
