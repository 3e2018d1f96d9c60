"""Extracts the text of reference documents and links."""

import io
import zipfile
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from baremo.errors import UserError
from baremo.text import storable

MAX_BYTES = 10 * 2**20
MAX_UNPACKED_BYTES = 200 * 2**20


def _pdf(content: bytes) -> Iterator[str]:
    import pypdf

    for page in pypdf.PdfReader(io.BytesIO(content)).pages:
        yield page.extract_text()


def _docx(content: bytes) -> Iterator[str]:
    import docx
    from docx.table import Table

    if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist()) > MAX_UNPACKED_BYTES:
        raise ValueError("it unpacks to more than 200 MB")
    for block in docx.Document(io.BytesIO(content)).iter_inner_content():
        if isinstance(block, Table):
            yield from (" | ".join(cell.text for cell in row.cells) for row in block.rows)
        else:
            yield block.text


def _plain(content: bytes) -> Iterator[str]:
    yield content.decode("utf-8-sig").replace("\r\n", "\n")


def _html(content: bytes) -> Iterator[str]:
    import trafilatura

    yield trafilatura.extract(content, include_comments=False, favor_recall=True) or trafilatura.html2txt(content)


Extractor = Callable[[bytes], Iterator[str]]
BY_SUFFIX: dict[str, Extractor] = {".pdf": _pdf, ".docx": _docx, ".txt": _plain, ".md": _plain}
BY_CONTENT_TYPE: dict[str, Extractor] = {
    "application/pdf": _pdf,
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": _docx,
    "text/plain": _plain,
    "text/markdown": _plain,
    "text/html": _html,
    "application/xhtml+xml": _html,
}


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UserError(f"{path.name} is larger than 10 MB; use a shorter document")
        return path.read_bytes()
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}; paths start at the project's folder") from None


def plain_text(path: Path) -> str:
    return _extract(path.name, _plain, read_bytes(path), MAX_BYTES)


def file_text(path: Path, limit: int) -> str:
    if path.suffix.lower() not in BY_SUFFIX:
        raise UserError(f"{path.name} is not a PDF, DOCX, TXT or MD file; save it as one of those")
    return _extract(path.name, BY_SUFFIX[path.suffix.lower()], read_bytes(path), limit)


def link_text(url: str, allowed_hosts: Collection[str], limit: int) -> str:
    from resources.links import fetch

    content, content_type, charset = fetch(url, allowed_hosts)
    extractor = BY_CONTENT_TYPE.get(content_type) or BY_SUFFIX.get(Path(url.partition("?")[0]).suffix.lower())
    if extractor is None:
        raise UserError(f"{url} is {content_type}; link to a web page, or a PDF, DOCX, TXT or MD file")
    if extractor is _plain and charset:
        return _extract(url, lambda raw: iter([raw.decode(charset)]), content, limit)
    return _extract(url, extractor, content, limit)


def _extract(name: str, extractor: Extractor, content: bytes, limit: int) -> str:
    text = ""
    try:
        for part in extractor(content):
            text = f"{text}\n{part}".strip()
            if len(text) >= limit:
                break
    except UnicodeError:
        raise UserError(f"{name} is not UTF-8; save it as UTF-8") from None
    except Exception as error:  # A parser can fail in any way on a damaged file.
        raise UserError(f"cannot read {name} ({error}); save it again, with no password") from None
    if not text:
        raise UserError(f"{name} holds no text; if it is a scan, put its text in a TXT file")
    return str(storable(text))[:limit]
