"""The app on a real port, a copy of the demo to serve, and Chromium."""

import re
import shutil
from contextlib import ExitStack
from unittest import mock

import httpx2
import pytest
from ruamel.yaml import YAML

from baremo.clock import Clock
from services import access
from tests.support.world import FakeClock, World, run_command
from warehouse.connection import connect


class App:
    def __init__(self, world, served, closing):
        self.world, self.served, self.url, self._closing = world, served, served.url, closing

    def token(self, role="admin", workspace=None, name="ana", days=None):
        workspace = workspace or next(iter(self.world.settings["workspaces"]))
        return self.world.do(access.create_token, name, role, workspace, days)

    def client(self, role=None, workspace=None, **options):
        """With no role, it has no credential."""
        headers = {"Authorization": f"Bearer {self.token(role, workspace, **options)}"} if role else {}
        client = httpx2.Client(base_url=self.url, headers=headers, trust_env=False, timeout=30)
        return self._closing.enter_context(client)

    def key(self, conversation_id):
        query = "select conversation_key from baremo_raw.conversations where conversation_id = %s"
        return self.world.value(query, conversation_id)


def words(response):
    """What a reader sees in a page's main part."""
    assert response.status_code == 200, response.text[-400:]
    main = response.text.partition("<main")[2].partition(">")[2].partition("</main>")[0]
    return " ".join(re.sub(r"<[^>]*>", " ", main).split())


@pytest.fixture
def serve():
    """Starts the app on a world."""
    from web.server import serving

    with ExitStack() as closing:

        def start(world):
            world.save()
            return App(world, closing.enter_context(serving(world.folder, "127.0.0.1", 0, world.clock)), closing)

        yield start


@pytest.fixture
def app(world, serve):
    return serve(world)


@pytest.fixture(scope="session")
def _demo_template(server_url, tmp_path_factory):
    folder = tmp_path_factory.mktemp("template") / "demo"
    with connect(f"{server_url}/postgres") as admin:
        admin.execute("create database demo template baremo")
        with (
            mock.patch.dict("os.environ", BAREMO_DATABASE_URL=f"{server_url}/demo"),
            mock.patch.object(Clock, "now", FakeClock().now),
        ):
            ran = run_command("demo", folder)
        assert ran.code == 0, ran.output
        admin.execute("select pg_terminate_backend(pid, 5000) from pg_stat_activity where datname = 'demo'")
    return folder


@pytest.fixture
def demo_world(_demo_template, tmp_path, new_database, provider, monkeypatch):
    """The demo after its run. It is run once, and each test gets a copy."""
    url = new_database("demo")
    monkeypatch.setenv("BAREMO_DATABASE_URL", url)
    shutil.copytree(_demo_template, tmp_path / "demo", ignore=shutil.ignore_patterns(".baremo"))
    world = World(tmp_path / "demo", url, provider)
    world.settings = YAML(typ="safe").load(world.folder / "baremo.yaml")
    yield world
    world.db.close()


@pytest.fixture
def demo(demo_world, serve):
    return serve(demo_world)


@pytest.fixture(scope="module")
def _chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if path is None:
        pytest.skip("needs Chromium on PATH")
    from playwright.sync_api import sync_playwright

    # No name resolves, so the browser's own services can reach no other host.
    options = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path, args=options) as chromium:
        yield chromium


@pytest.fixture
def tab(_chromium):
    """Fails its test if a page asks another host for anything, breaks the content policy or throws."""
    faults = []
    with _chromium.new_context(viewport={"width": 1366, "height": 768}) as context:
        tab = context.new_page()
        tab.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or faults.append(request.url))
        tab.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        tab.on("pageerror", faults.append)
        yield tab
    assert faults == []
