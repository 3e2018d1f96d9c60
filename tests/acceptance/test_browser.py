"""The app in real Chromium, on the demo."""

import re

from playwright.sync_api import expect

from web.pages import TABS

expect.set_options(timeout=20_000)


def sign_in(tab, app, role="reviewer", workspace="andina", path="/"):
    tab.goto(app.url + path)
    tab.get_by_label("Token").fill(app.token(role, workspace))
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("navigation", name="Pages")).to_be_visible()


def test_a_reviewers_morning(demo, tab):
    folder = demo.world.folder
    sign_in(tab, demo)
    tab.get_by_role("link", name="Quality", exact=True).click()
    tab.get_by_role("link", name=re.compile(r"\d, Red$")).click()
    expect(tab.locator(".figures")).to_contain_text(re.compile(r"This day\s*67\s*Red"))

    flag = tab.locator(".flag").first
    reason = flag.get_by_role("heading").inner_text()
    flag.get_by_role("link", name="Read the conversation").click()
    evidence = tab.locator(".evidence").last
    evidence.click()
    expect(tab.locator(".message:target .lit").first).to_be_in_viewport()
    assert "".join(tab.locator(".lit").all_inner_texts()) == evidence.locator("q").inner_text()

    before = set((folder / "regression_tests").iterdir())
    tab.get_by_role("button", name="Convert to test").click()
    expect(tab.locator("#quality")).to_contain_text("Converted to a test")
    (made,) = set((folder / "regression_tests").iterdir()) - before
    assert f"Calidad: {reason}" in made.read_text()

    tab.get_by_role("navigation", name="Pages").get_by_role("link", name="Objectives").click()
    pending = tab.locator("#problems tbody tr")
    expect(pending).to_have_count(4)
    pending.first.get_by_role("button", name="Mark reviewed").click()
    expect(pending).to_have_count(3)
    tab.locator("#problems").get_by_role("link", name="Reviewed").click()
    expect(pending).to_contain_text(["Reviewed by ana"])

    instructions = folder / "instructions" / "ventas.md"
    original = instructions.read_text()
    tab.get_by_role("link", name="Preview and apply").first.click()
    tab.get_by_label("Wording").fill("Confirma solo lo que la agenda acepte.")
    tab.get_by_role("button", name="Apply", exact=True).click()  # An edit shows its diff first.
    expect(tab.locator(".diff ins").last).to_have_text("- Confirma solo lo que la agenda acepte.")
    assert instructions.read_text() == original
    tab.get_by_role("button", name="Apply", exact=True).click()
    expect(tab.get_by_role("status")).to_contain_text("Added to the draft")
    assert instructions.read_text().endswith("- Confirma solo lo que la agenda acepte.\n")
    tab.get_by_role("link", name="Settings").click()
    expect(tab.locator(".notice")).to_contain_text("not published, for: ventas")
    expect(tab.get_by_role("button", name="Publish the draft")).to_have_count(0)


def test_an_alerts_link_leads_through_sign_in_to_a_chart_that_works_by_pointer_and_keyboard(demo, tab):
    sign_in(tab, demo, "viewer", "maresia", f"/conversations/{demo.key('reservas-15')}")
    points = tab.locator(".mood a")
    points.nth(1).hover()
    expect(tab.locator(".readout")).to_contain_text("Very negative · High frustration: “Capaz que vou")
    points.nth(1).click()
    expect(tab.locator(".message:target")).to_contain_text("High frustration")
    points.nth(1).focus()
    tab.keyboard.press("Tab")
    expect(tab.locator(".readout")).to_contain_text("Agora foi")
    tab.keyboard.press("Enter")
    expect(tab.locator("#m7")).to_be_focused()
    expect(tab.locator("#m7")).to_be_in_viewport()


def test_grade_today_is_graded_and_shown_with_no_daemon(demo, tab):
    world = demo.world
    world.settings["judge"] = world.judge
    world.provider.respond = lambda asked: asked.answer(tone={"verdict": "fail"}, reason="Fue descortés")
    world.load(world.chat("today", agent="ventas"))
    sign_in(tab, demo, path="/w/andina/ventas/quality")
    tab.get_by_role("button", name="Grade today").click()
    expect(tab.locator("#uses")).to_have_text("2 uses left today")
    expect(tab.locator(".flag")).to_contain_text("Fue descortés")
    expect(tab.get_by_role("link", name="Mar 10, 2027: 75, Amber")).to_be_visible(timeout=120_000)
    tab.get_by_role("button", name="Grade today").click()
    expect(tab.get_by_role("status")).to_contain_text("no use was spent")
    expect(tab.locator("#uses")).to_have_text("2 uses left today")


def test_a_trials_record_is_corrected_and_the_report_shows_it(demo, tab):
    workspace, agent = demo.world.db.execute(
        "select workspace, agent from baremo_grading.trials join baremo_grading.agent_versions using (workspace)"
    ).fetchone()
    sign_in(tab, demo, workspace=workspace, path=f"/w/{workspace}/{agent}/trials")
    tab.get_by_role("link", name="Review tasks").click()
    tab.get_by_label("Correction: budget_eur").fill("mucho")
    tab.get_by_role("button", name="Accept unchanged").click()
    expect(tab.get_by_role("alert")).to_contain_text("You changed a field")
    tab.get_by_role("button", name="Save the correction").click()
    expect(tab.get_by_role("alert")).to_contain_text("breaks the contract")
    tab.get_by_label("Correction: budget_eur").fill("1234")
    demo.world.clock.advance(seconds=42)
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("status")).to_have_text("The decision is saved.")
    (review,) = demo.world.rows("table baremo_grading.trial_reviews")
    assert (review["correction"]["budget_eur"], review["reviewer"], review["seconds"]) == (1234, "ana", 42)
    tab.get_by_role("link", name="Back to the report").click()
    expect(tab.get_by_role("row", name="Decided by a reviewer").first).to_contain_text("1 corrected")

    other = demo.client("admin", "maresia" if workspace == "andina" else "andina")
    base = other.get("/").headers["location"].removesuffix("overview")
    form = {"decision": "reject", "shown_at": 0}
    assert other.post(f"{base}trials/crm/tasks/{review['task_key']}", data=form).status_code == 404
    assert [other.get(base + path).status_code for path in ("trials?trial=crm", "trials/crm/review")] == [404, 404]


def test_every_page_fits_a_phone_and_names_its_controls(demo, tab):
    tab.set_viewport_size({"width": 360, "height": 740})
    tab.goto(demo.served.link)
    unnamed = """() => [...document.querySelectorAll("a, button, select, textarea, input:not([type=hidden])")]
        .filter((each) => !(each.textContent.trim() || each.labels?.length || each.ariaLabel)).length"""
    for path in [*TABS, f"conversations/{demo.key('ventas-21')}", "trials/crm/review"]:
        assert tab.goto(f"{demo.url}/w/andina/ventas/{path}?lang=pt").ok
        assert (tab.evaluate("document.documentElement.scrollWidth"), tab.evaluate(unnamed)) == (360, 0), path
