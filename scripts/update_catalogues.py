"""Brings web/locales/*.po in step with the app's text, and prints what is left to translate."""

from pathlib import Path

from babel.messages.catalog import Catalog
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po, write_po

from baremo.work import REASONS
from web.i18n import LOCALES

WEB = Path(__file__).parents[1] / "web"


def messages() -> list[str | tuple[str, ...]]:
    found = extract_from_dir(WEB, [("**.py", "python"), ("**.html", "jinja2")], {"**.html": {"silent": "false"}})
    texts = [tuple(filter(None, text)) if isinstance(text, tuple) else text for _, _, text, *_ in found]
    return [*dict.fromkeys(text[0] if len(text) == 1 else text for text in texts), *REASONS.values()]


def main() -> None:
    template = Catalog()
    for message in messages():
        template.add(message)
    for path in sorted(LOCALES.glob("*.po")):
        with path.open("rb") as file:
            catalogue = read_po(file)
        catalogue.update(template, no_fuzzy_matching=True, update_creation_date=False)
        with path.open("wb") as file:
            write_po(file, catalogue, width=120, no_location=True, sort_output=True, ignore_obsolete=True)
        for message in catalogue:
            if message.id and not (all(message.string) if message.pluralizable else message.string):
                print(f"{path.name}: {message.id}")


if __name__ == "__main__":
    main()
