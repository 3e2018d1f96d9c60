"""Files that visitors upload. Every address dialled here is this test's own loopback server."""

import base64
import io
import json
import threading

import docx
import pytest
from PIL import Image

from services.engine import files
from tests.integration.test_references import site  # noqa: F401
from tests.support.documents import pdf_with
from tests.support.provider import Error

TEXT = "Presupuesto de año: 5.000 euros, tarjeta 4111 1111 1111 1111"


@pytest.fixture
def folder(world):
    world.agent["evaluation"]["read_files"] = True
    (world.folder / "files").mkdir()
    return world.folder / "files"


def graded(world, *names, quote="5.000 euros", **fields):
    """The first criterion's result, and why each file was not read."""
    cited = {"evidence": [{"message": 1, "quote": quote}], "reliability": "confirmed"}
    world.provider.respond = lambda asked: asked.answer(c1=cited)
    world.load([world.row("visitor", "", file=name, **fields) for name in names] + world.chat(text="Adjunto"))
    world.grade()
    result = world.grades()[-1]["result"]
    return result["criteria"][0], [file["problem"] for file in result.get("files", ())]


@pytest.mark.parametrize("name", ["a.pdf", "a.docx", "a.TXT", "utf-16.txt", "cp1252.csv"])
def test_a_document_is_masked_and_read_and_can_confirm_a_criterion(world, provider, folder, name):
    if name.endswith("docx"):
        document = docx.Document()
        document.add_paragraph(TEXT)
        document.save(folder / name)
    else:
        encoding = "utf-8-sig" if name.startswith("a.") else name[:-4]
        (folder / name).write_bytes(pdf_with(TEXT) if name.endswith("pdf") else TEXT.encode(encoding))
    result, problems = graded(world, name, quote="tarjeta [card 1]")
    assert 'which reads "Presupuesto de año: 5.000 euros, tarjeta [card 1]"' in provider.requests[0].user
    assert (result["reliability"], problems) == ("confirmed", [None])
    (cited,) = result["evidence"]
    assert (cited["source"], cited["label"], cited["quote"]) == ("file", name, "tarjeta 4111 1111 1111 1111")


def test_files_are_not_read_by_default_and_a_name_alone_confirms_nothing(world, provider, folder):
    del world.agent["evaluation"]["read_files"]
    (folder / "a.txt").write_text(TEXT)
    assert graded(world, "a.txt", quote="a.txt")[0]["reliability"] == "self_reported"
    assert "5.000" not in provider.requests[0].user


def test_a_workspace_cannot_name_the_files_of_another(world, provider, folder):
    world.settings["workspaces"]["rival"] = {"agents": {"sales": {}}}
    for name, text in (("acme", TEXT), ("rival", "Not for the judge")):
        (folder / name).mkdir()
        (folder / name / "a.txt").write_text(text)
    rows = [world.row("visitor", "", file=name) for name in ("rival/a.txt", "../rival/a.txt", "a.txt")]
    world.load([row | {"workspace": "acme"} for row in rows + world.chat(text="Adjunto")])
    world.grade()
    problems = [file["problem"] for file in world.grades()[-1]["result"]["files"]]
    assert problems == ["it is missing", "it is outside the files folder", None]
    assert "Not for the judge" not in provider.requests[0].user


def test_a_file_that_cannot_be_read_is_named_and_the_rest_is_graded(world, provider, folder):
    secret = world.folder / "secret.txt"
    secret.write_text("Not for the judge")
    (folder / "link.txt").symlink_to(secret)
    (folder / "broken.pdf").write_bytes(b"%PDF-1.7 and no more")
    (folder / "song.mp3").write_bytes(b"ID3")
    (folder / "huge.txt").write_bytes(b"x" * (10 * 2**20 + 1))
    outside = ["../secret.txt", "..\\secret.txt", str(secret), "link.txt"]
    result, problems = graded(world, *outside, "gone.pdf", "broken.pdf", "song.mp3", "huge.txt", "x" * 300)
    assert problems[:4] == ["it is outside the files folder"] * 4
    assert [problem[:15] for problem in problems[4:8]] == [
        "it is missing",
        "it is damaged o",
        "it is not a PDF",
        "it is over 10 M",
    ]
    assert 'uploads "gone.pdf", which was not read: it is missing' in provider.requests[0].user
    assert "Not for the judge" not in provider.requests[0].user
    assert (result["outcome"], result["reliability"]) == ("success", "no_data")
    assert "gone.pdf, in message 5, was not read: it is missing" in world.command("explain", "c1").output


@pytest.mark.parametrize(("days", "problem"), [(90, None), (91, "it is over 90 days old")])
def test_an_old_file_is_not_read(world, folder, days, problem):
    (folder / "a.txt").write_text(TEXT)
    assert graded(world, "a.txt", sent_at=world.ago(days=days))[1] == [problem]


def test_a_long_document_is_not_cut_in_the_middle_of_a_card(world, provider, folder):
    (folder / "a.txt").write_text("x " * 9992 + "4111 1111 1111 1111")
    graded(world, "a.txt")
    assert "which begins" in provider.requests[0].user
    assert "4111" not in provider.requests[0].user


def test_a_link_gets_the_guard_of_a_reference_link(world, folder, site):  # noqa: F811
    address, asked = site
    assert "private network" in graded(world, f"{address}/a.pdf")[1][0]
    assert asked == []
    world.settings["allowed_hosts"] = ["127.0.0.1"]
    world.clock.advance(minutes=1)
    _, problems = graded(world, f"{address}/away", f"{address}/gone")
    assert [problem[:16] for problem in problems] == ["it is not a PDF,", "its link is on a", "its link could n"]
    assert "/private" not in asked


@pytest.mark.parametrize("provider_name", ["openai", "anthropic", "ollama"])
def test_an_image_is_sent_small_and_is_priced_in_the_reservation(world, provider, folder, provider_name):
    world.judge |= {"provider": provider_name, "model": "any", "price": {"input": 1, "output": 0}}
    exif = Image.Exif()
    exif[0x010F] = "Phone maker"
    Image.new("RGB", (3136, 100), "red").save(folder / "a.png", exif=exif)
    result, _ = graded(world, "a.png", quote="a.png")
    (asked,) = provider.requests
    jpeg = base64.b64decode("/9j/" + json.dumps(asked.body).partition("/9j/")[2].partition('"')[0])
    assert Image.open(io.BytesIO(jpeg)).size == (1568, 50)
    assert b"Phone maker" not in jpeg
    assert result["reliability"] == "confirmed"
    reserved_tokens = world.value("select reserved_usd from baremo_grading.judge_calls") * 10**6
    assert reserved_tokens >= len(asked.system) + len(asked.user) + len(str(asked.schema)) // 2 + 6000


@pytest.mark.parametrize(
    "error", [Error(400, {"message": "No."}), Error(500, {"message": "image input is not supported"})]
)
def test_a_judge_that_takes_no_images_still_grades_the_rest(world, provider, folder, error):
    Image.new("RGB", (9, 9)).save(folder / "a.gif")
    provider.script.append(error)
    result, problems = graded(world, "a.gif", quote="a.gif")
    assert (result["reliability"], problems) == ("self_reported", ["the judge did not take images"])


def test_a_backfill_pays_again_only_if_a_file_has_changed(world, provider, folder):
    def backfill():
        query = "update baremo_grading.work set status = 'waiting', reason = 'queued', due_at = %s, is_backfill = true"
        world.db.execute(query, [world.clock.now()])
        return world.grade().calls

    graded(world, "a.txt")
    assert backfill() == 0
    (folder / "a.txt").write_text(TEXT)
    assert (backfill(), backfill()) == (1, 0)


def test_other_conversations_are_graded_and_stored_while_a_file_is_being_read(world, provider, folder, monkeypatch):
    read_upload, stored_meanwhile, tick = files.read_upload, [], threading.Event()

    def slowly(*arguments):
        for _ in range(1000):
            if stored := world.grades("c2"):
                break
            tick.wait(0.01)
        stored_meanwhile.extend(stored)
        return read_upload(*arguments)

    monkeypatch.setattr(files, "read_upload", slowly)
    world.load(world.chat("c2"))
    graded(world, "a.txt")
    assert len(stored_meanwhile) == 1
