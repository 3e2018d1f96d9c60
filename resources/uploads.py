"""Reads what a visitor uploaded: from the project's files folder and nowhere else on disk, or from a guarded link."""

import io
import re
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from urllib.parse import urlsplit

from baremo.errors import UserError
from baremo.readers.files import encoding_of
from baremo.text import storable
from baremo.transcript import Image, Upload
from baremo.uploads import MAX_CHARS, MAX_IMAGE_SIDE
from resources import documents

MAX_PIXELS = 64_000_000
MAX_PARTS = 2000  # Pages, paragraphs or table rows.
_SAMPLE_BYTES = 4 * MAX_CHARS
_IMAGE_FORMATS = ("JPEG", "PNG", "WEBP", "GIF")
_PLAIN_SUFFIXES = (".txt", ".md", ".csv")


class _NotRead(Exception):
    """The cause reaches the judge and the warehouse, so it names no path or host."""


def read_upload(name: str, folder: Path, allowed_hosts: Collection[str], with_images: bool) -> Upload:
    try:
        if name.lower().startswith(("http://", "https://")):
            content, content_type = _download(name, allowed_hosts)
            name = urlsplit(name).path
        else:
            content, content_type = _from_folder(name, folder), ""
        if image := _image(content):
            return Upload(image=image) if with_images else Upload(problem="images are turned off")
        return _document(content, Path(name).suffix.lower(), content_type)
    except _NotRead as cause:
        return Upload(problem=str(cause))
    except Exception:  # A parser can fail in any way on a damaged file.
        return Upload(problem="it is damaged or has a password")


def _download(url: str, allowed_hosts: Collection[str]) -> tuple[bytes, str]:
    from resources.links import fetch

    try:
        return fetch(url, allowed_hosts)[:2]
    except UserError as error:
        if "allowed_hosts" in str(error):
            raise _NotRead("its link is on a private network that is not in `allowed_hosts`") from None
        raise _NotRead("it is over 10 MB" if "10 MB" in str(error) else "its link could not be fetched") from None


def _from_folder(name: str, folder: Path) -> bytes:
    try:
        path = (folder / name.replace("\\", "/")).resolve()  # Symbolic links are followed before the check.
        if not path.is_relative_to(folder.resolve()):
            raise _NotRead("it is outside the files folder")
        if not path.is_file():
            raise _NotRead("it is missing")
        if path.stat().st_size > documents.MAX_BYTES:
            raise _NotRead("it is over 10 MB")
        return path.read_bytes()
    except OSError, RuntimeError:
        raise _NotRead("it could not be opened") from None


def _image(content: bytes) -> Image | None:
    """Drawn again as a small JPEG, which every provider takes and which has no location or other metadata."""
    import PIL.Image
    import PIL.ImageOps

    try:
        source = PIL.Image.open(io.BytesIO(content), formats=_IMAGE_FORMATS)
    except PIL.UnidentifiedImageError:
        return None
    if source.width * source.height > MAX_PIXELS:
        raise _NotRead("it is over 64 megapixels")
    source.thumbnail((MAX_IMAGE_SIDE, MAX_IMAGE_SIDE))
    upright = PIL.ImageOps.exif_transpose(source).convert("RGBA")
    page, jpeg = PIL.Image.new("RGB", upright.size, "white"), io.BytesIO()
    page.paste(upright, mask=upright)
    page.save(jpeg, "JPEG", quality=85)
    return Image(jpeg.getvalue(), page.width * page.height)


def _document(content: bytes, suffix: str, content_type: str) -> Upload:
    if content.startswith(b"%PDF-"):
        extractor = documents.BY_SUFFIX[".pdf"]
    elif suffix == ".docx" or content_type.endswith("wordprocessingml.document"):
        extractor = documents.BY_SUFFIX[".docx"]
    elif content_type in ("text/plain", "text/markdown", "text/csv") or (
        suffix in _PLAIN_SUFFIXES and content_type != "text/html"  # A link that has expired often gives a web page.
    ):
        extractor = _decoded
    else:
        raise _NotRead("it is not a PDF, DOCX, TXT, MD, CSV, JPEG, PNG, WebP or GIF file")
    text, parts = "", extractor(content)
    for part in islice(parts, MAX_PARTS):
        text = f"{text}\n{storable(part)}".strip()
        if len(text) > MAX_CHARS:
            # Not in the middle of a number or an address, which masking would then miss.
            backwards = re.sub(r"^\S{0,100}[\d\W_]{0,80}", "", text[:MAX_CHARS][::-1])
            return Upload(backwards[::-1], is_cut=True)
    if not text:
        raise _NotRead("it holds no text, as with a scan")
    return Upload(text, is_cut=next(parts, None) is not None)


def _decoded(content: bytes) -> Iterator[str]:
    yield content.decode(encoding_of(content[:_SAMPLE_BYTES]), errors="replace").lstrip("\ufeff").replace("\r\n", "\n")
