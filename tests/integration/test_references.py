"""Reference documents and links. Every address dialled here is this test's own loopback server."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import docx
import pytest

from baremo.errors import UserError
from resources.links import fetch, is_public
from tests.support.documents import pdf_with

PAGE = "<html><head><script>track()</script></head><body><article><p>Zonas: Bogotá y Cali.</p></article></body></html>"


@pytest.fixture
def site():
    released, asked = threading.Event(), []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            target = {"/moved": "/page", "/loop": "/loop", "/away": f"http://localhost:{port}/private"}.get(self.path)
            self.send_response(302 if target else 404 if self.path == "/gone" else 200)
            self.send_header("Location", target or "")
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.end_headers()
            if self.path == "/slow":
                released.wait(10)
            self.wfile.write(b"x" * (10 * 2**20 + 1) if self.path == "/huge" else PAGE.encode())

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    port = server.server_port
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield f"http://127.0.0.1:{port}", asked
    released.set()
    server.shutdown()
    server.server_close()


def rubric(world, **reference):
    world.agent["evaluation"]["criteria"][0] |= reference
    world.load(world.chat())
    world.grade("evaluation")
    return world.provider.requests[0].system


@pytest.mark.parametrize("name", ["zones.txt", "zones.MD", "zones.docx", "zones.pdf"])
def test_the_first_3000_characters_of_a_document_join_the_rubric(world, name):
    path, text = world.folder / name, "Zonas: Bogotá. " + "x" * 2980 + " cabe no cabe"
    if name.endswith("docx"):
        document = docx.Document()
        document.add_table(1, 1).cell(0, 0).text = text
        document.save(path)
    else:
        path.write_bytes(pdf_with(text) if name.endswith("pdf") else text.encode())
    assert f'"{text[:3000]}"' in rubric(world, reference_file=name)
    assert world.value("select reference_texts from baremo_grading.agent_versions") == {name: text[:3000]}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("gone.txt", None, "cannot read"),
        ("big.txt", b"x" * (10 * 2**20 + 1), "larger than 10 MB"),
        ("sheet.xlsx", b"x", "not a PDF, DOCX, TXT or MD"),
        ("broken.pdf", b"x", "save it again"),
        ("broken.docx", b"x", "save it again"),
        ("empty.txt", b" ", "holds no text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_document_that_cannot_be_read_stops_publishing(world, name, content, cause):
    if content:
        (world.folder / name).write_bytes(content)
    with pytest.raises(UserError, match=f"Has a budget.*{cause}"):
        rubric(world, reference_file=name)


def test_a_link_is_read_when_its_host_is_allowed(world, site):
    url, asked = site
    with pytest.raises(UserError, match="allowed_hosts"):
        rubric(world, reference_url=f"{url}/moved")
    assert asked == []
    world.settings["allowed_hosts"] = ["127.0.0.1"]
    system = rubric(world)
    assert "Zonas: Bogotá y Cali." in system
    assert "track()" not in system


@pytest.mark.parametrize(
    ("path", "cause"),
    [("/away", "private network"), ("/loop", "redirects"), ("/huge", "10 MB"), ("/gone", "404"), ("/slow", "seconds")],
)
def test_fetching_is_bounded_and_guarded_after_redirects(site, path, cause):
    url, asked = site
    with pytest.raises(UserError, match=cause):
        fetch(url + path, ["127.0.0.1"], max_seconds=0.2 if path == "/slow" else 20)
    assert "/private" not in asked


def test_which_addresses_are_private():
    private = ["127.0.0.1", "10.1.2.3", "192.168.0.1", "169.254.1.1", "100.64.0.1", "0.0.0.0", "224.0.0.1"]
    private += ["::1", "fe80::1", "fd00::1", "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::"]
    assert [address for address in private if is_public(address)] == []
    assert is_public("93.184.216.34")
