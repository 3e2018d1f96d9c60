"""Who may reach what. The routes are read from the app, so a new one is covered without being listed."""

import re

import pytest

from web import api, entrance
from web.app import MAX_BODY_BYTES
from web.page import PREFIX
from web.pages import TABS

ROUTES = [
    (method, prefix + route.path)
    for prefix, router in [("", api.router), ("", entrance.router), *((PREFIX, router) for _, router in TABS.values())]
    for route in router.routes
    for method in route.methods
]
# These hold no workspace's data, and any valid token may have them.
FOR_ANY_TOKEN = {"/api/openapi.json", "/api/docs", "/static/{name}", "/sign-out"}


def roles_for(method, path):
    if path.endswith("/messages"):
        return {"ingest", "admin"}
    if path.endswith("/publish"):
        return {"admin"}
    if method == "POST" or path.endswith(("/learnings/{key}", "/review")):
        return {"reviewer", "admin"}
    return {"viewer", "reviewer", "admin"}


def filled(path, key):
    names = {"workspace": "acme", "agent": "support", "key": key, "conversation_id": "c1", "name": "app.css"}
    return path.replace(":path", "").format(**names)


@pytest.fixture
def two(world, serve):
    world.settings["workspaces"]["rival"] = {"agents": {"support": {}}}
    world.load(world.chat(workspace="acme"))
    return serve(world)


def test_every_route_refuses_no_token_the_wrong_role_and_another_workspace(two):
    two.world.publish()
    clients = {role: two.client(role) for role in ("ingest", "viewer", "reviewer", "admin")}
    nobody, rival, key = two.client(), two.client("admin", "rival"), two.key("c1")
    assert len(ROUTES) > 25
    for method, path in ROUTES:
        url = filled(path, key)
        assert nobody.request(method, url).status_code == 401, url
        assert nobody.request(method, url, headers={"Authorization": "Bearer baremo_0"}).status_code == 401, url
        if path in FOR_ANY_TOKEN or path == "/sign-in":
            continue
        hidden = 404 if path == "/conversations/{key}" else 403
        for role, client in clients.items():
            status = client.request(method, url).status_code
            assert status not in (401, hidden, 500) if role in roles_for(method, path) else status == hidden, (
                role,
                url,
            )
        if path != "/":
            assert rival.request(method, url).status_code == hidden, url


def test_a_key_from_another_workspace_is_not_found_under_ones_own(demo):
    client, key = demo.client("admin", "andina"), demo.key("reservas-15")
    learning = demo.world.column("select learning_key from baremo_grading.learnings where workspace = 'maresia'")[0]
    base = "/w/andina/ventas"
    assert client.get(f"{base}/conversations/{key}").status_code == 404
    assert client.get(f"{base}/learnings/{learning}").status_code == 404
    assert client.get("/api/v1/andina/conversations/reservas-15").status_code == 404
    for path in (f"conversations/{key}/review", f"conversations/{key}/convert", f"learnings/{learning}/discard"):
        assert client.post(f"{base}/{path}").status_code == 404
    assert client.post(f"{base}/learnings/{learning}/apply", data={"text": "x", "previewed": "x"}).status_code == 404
    assert "maresia" not in client.get(f"{base}/overview").text


def test_an_administrator_publishes_only_their_own_workspace(two):
    two.world.publish()
    for workspace in two.world.settings["workspaces"].values():
        workspace["agents"]["support"]["language"] = "pt"
    client = two.client("admin", "rival")
    assert "Publish the draft" in client.get("/w/rival/support/settings").text
    page = client.post("/w/rival/support/settings/publish", follow_redirects=True).text
    assert "<ins>language: pt</ins>" in page and "Publish the draft" not in page
    query = "select workspace, max(version) from baremo_grading.agent_versions group by 1"
    assert dict(two.world.db.execute(query).fetchall()) == {"acme": 1, "rival": 2}


def test_grade_today_lets_only_an_administrator_publish_a_first_draft(world, serve):
    world.agent["tool_calling"] = True
    app, page = serve(world), "/w/acme/support/quality"
    reviewer, admin = app.client("reviewer"), app.client("admin")
    versions = "select count(*) from baremo_grading.agent_versions"
    assert f"{page}/today" not in reviewer.get(page).text and f"{page}/today" in admin.get(page).text
    assert (reviewer.post(f"{page}/today").status_code, world.value(versions)) == (403, 0)
    world.publish()
    assert f"{page}/today" in reviewer.get(page).text


def test_a_token_is_stored_hashed_and_revoking_it_signs_its_browsers_out(app):
    world, browser = app.world, app.client()
    token = world.command("token", "create", "ana", "--role", "viewer").output.split()[0]
    signed_in = browser.post("/sign-in", data={"token": token})
    assert "HttpOnly" in signed_in.headers["set-cookie"] and token not in signed_in.headers["set-cookie"]
    assert browser.get("/w/acme/support/overview").status_code == 200
    stored = str(world.rows("table baremo_grading.tokens") + world.rows("table baremo_grading.sign_ins"))
    assert all(secret not in stored for secret in (token, app.served.token, *browser.cookies.values()))

    number = re.search(r"(\d+) +ana +acme +viewer", world.command("token", "list").output)[1]
    assert world.command("token", "revoke", number).code == 0
    assert browser.get("/w/acme/support/overview").status_code == 401
    assert browser.post("/sign-in", data={"token": token}).status_code == 401
    assert world.command("token", "revoke", 999).code == 2


def test_tokens_links_and_sign_ins_expire(app):
    short, browser = app.client("viewer", days=2), app.client()
    browser.post("/sign-in", data={"token": app.token("viewer")})
    assert app.client().get(app.served.link).status_code == 303
    app.world.clock.advance(days=1)
    assert (app.client().get(app.served.link).status_code, short.get("/").status_code) == (401, 303)
    app.world.clock.advance(days=1)
    assert (short.get("/").status_code, browser.get("/").status_code) == (401, 303)
    app.world.clock.advance(days=28)
    assert browser.get("/").status_code == 401


def test_a_signed_in_browser_needs_the_pages_own_form(app):
    browser = app.client()
    browser.get(app.served.link)
    form = {"form_key": re.search(r'name="form_key" value="(\w+)"', browser.get("/w/acme/support/settings").text)[1]}
    for method, path in ROUTES:
        if method == "POST" and path != "/sign-in":
            refusal = 401 if path.startswith("/api/") else 403  # The API takes no cookie at all.
            assert browser.post(filled(path, 1)).status_code == refusal, path
            assert browser.post(filled(path, 1), data={"form_key": "é"}).status_code == refusal, path
            assert (
                browser.post(filled(path, 1), data=form, headers={"Sec-Fetch-Site": "same-site"}).status_code == refusal
            )
    assert browser.post("/w/acme/support/settings/publish", data=form).status_code == 303
    cookies = dict(browser.cookies)
    browser.post("/sign-out", data=form)
    browser.cookies.update(cookies)
    assert browser.get("/").status_code == 401


def test_a_link_on_another_site_signs_in_only_once_it_is_confirmed(app):
    browser = app.client()
    for site in ("cross-site", "same-site"):
        page = browser.get(app.served.link, headers={"Sec-Fetch-Site": site})
        assert (page.status_code, "<strong>acme</strong>" in page.text, dict(browser.cookies)) == (200, True, {})
    form = {"token": re.search(r'name="token" value="(\w+)"', page.text)[1]}
    assert browser.post("/sign-in", data=form, headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
    assert browser.post("/sign-in", data=form, headers={"Sec-Fetch-Site": "same-origin"}).status_code == 303
    assert app.client().get(app.served.link, headers={"Sec-Fetch-Site": "none"}).status_code == 303


@pytest.mark.parametrize("back", ["//example.invalid", "https://example.invalid", "/\\example.invalid", "/w/\n"])
def test_signing_in_never_leads_to_another_site(app, back):
    assert app.client().post("/sign-in", data={"token": app.token(), "back": back}).headers["location"] == "/"


def test_every_answer_has_the_content_policy_and_a_large_body_is_refused(app):
    client = app.client("admin")
    too_large = client.post("/api/v1/acme/messages", content=b" " * (MAX_BODY_BYTES + 1))
    streamed = client.post("/api/v1/acme/messages", content=iter([b" " * MAX_BODY_BYTES, b" "]))
    for response in (too_large, streamed):
        assert (response.status_code, "over 10 MB" in response.json()["detail"]) == (413, True)
    for response in (too_large, client.get("/w/acme/support/overview"), client.get("/nowhere"), app.client().get("/")):
        policy = response.headers["content-security-policy"]
        assert policy.startswith("default-src 'none'") and "unsafe" not in policy
