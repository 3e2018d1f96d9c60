"""Two automations that need no model. `request` has `request_id`, `text` and the `existing` records."""

import re
from typing import Any

Record = dict[str, Any]

SERVICES = {"tienda": "tienda", "seo": r"\bseo\b|posicionamiento", "app": r"\bapp\b|aplicación", "web": r"\bweb\b"}
NAME = r"[A-ZÁÉÍÓÚÑ]\w+(?: [A-ZÁÉÍÓÚÑ]\w+)+"


def first_match(request: Record) -> Record:
    """Takes the first thing that looks like each field, and always writes."""
    return _extract(request["request_id"], request["text"])


def prepare(request: Record) -> list[Record]:
    """Reads only the forwarded part, spells addresses out, abstains, and writes once."""
    if request["existing"]:
        return []
    text = re.split(r"(?i)-+ mensaje reenviado -+", request["text"])[-1]
    text = re.sub(r"(?i) ?[(\[]?\bpunto\b[)\]]? ?", ".", re.sub(r"(?i) ?[(\[]?\barroba\b[)\]]? ?", "@", text))
    record = _extract(request["request_id"], text)
    if not (record["email"] and record["company"] and record["service"]):
        record["review_status"] = "needs_review"
    return [record]


def _extract(request_id: str, text: str) -> Record:
    amount = re.search(r"(\d[\d.]*) ?(k\b|€|euros)", text)
    signature = re.search(rf"({NAME}), (?:de )?({NAME})", text)
    return {
        "request_id": request_id,
        "name": signature and signature[1],
        "email": _first(r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+", text),
        "phone": _first(r"\b[69]\d\d(?: ?\d){6}\b", text),
        "company": signature and signature[2],
        "service": next((name for name, words in SERVICES.items() if re.search(words, text, re.I)), None),
        "budget_eur": amount and int(amount[1].replace(".", "")) * (1000 if amount[2] == "k" else 1),
        "consent": True if "Acepto recibir" in text else None,
        "likelihood_to_buy": None,
        "review_status": "ready",
    }


def _first(pattern: str, text: str) -> str | None:
    found = re.search(pattern, text)
    return found[0] if found else None
