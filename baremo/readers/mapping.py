"""Turns a source's own names for columns and roles into Baremo's."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from baremo.readers.values import IN_A_SOURCE, BadRow, Record, shown
from baremo.sources import COLUMNS, NO_MAPPING, MappedRole, Source
from baremo.text import keyword, shorten

# Only names that can mean nothing else. A plain `id` may be a row number, and would make edits of other messages.
_COLUMN_NAMES = {
    "conversation_id": "conversation chat_id thread_id session_id id_conversacion conversacion conversacion_id "
    "id_conversa conversa conversa_id id_chat id_sesion id_sessao",
    "role": "speaker sender_type author_type rol papel funcao remitente remetente emisor",
    "text": "message body message_text texto mensaje mensagem contenido conteudo",
    "sent_at": "timestamp created_at datetime date_time date fecha fecha_hora fecha_envio enviado enviado_el "
    "data data_hora data_envio enviado_em enviada_em",
    "time_of_day": "time hora horario",
    "message_id": "id_mensaje mensaje_id id_mensagem mensagem_id",
    "question": "user_message pregunta pergunta",
    "answer": "bot_response respuesta resposta",
    "agent": "agente",
    "step": "paso passo",
    "file": "archivo arquivo adjunto anexo",
    "failed": "fallido falhou",
    "private": "is_private privado privada nota_privada",
    "ended": "finalizada terminada encerrada",
    "is_test": "es_prueba prueba teste",
    "visitor_id": "customer_id id_visitante id_cliente",
    "visitor_name": "customer_name nombre_visitante nombre_cliente nome_visitante nome_cliente",
    "channel": "canal",
}
_ROLE_NAMES: dict[MappedRole, str] = {
    "visitor": "user customer client contact usuario usuaria utilizador cliente visitante contacto contato",
    "agent": "assistant bot ai chatbot model agente asistente assistente ia robo asistente_virtual assistente_virtual",
    "staff": "human_agent agente_humano asesor asesora atendente operador operadora",
    "tool": "function herramienta ferramenta",
    "system": "developer sistema",
}
_FILLERS = frozenset(("de", "del", "la", "da", "do", "y", "e"))


def _name(text: str) -> str:
    """ "ID de la conversación", "idConversacion" and "IDCONVERSACION" are one name."""
    words = keyword(text).split("_")
    return "".join(word for word in words if word not in _FILLERS) or "".join(words) or text.strip()


_OWN_COLUMNS = {_name(field): field for field in (*COLUMNS, "content", "id", "system")}
_OTHER_COLUMNS = {_name(name): field for field, names in _COLUMN_NAMES.items() for name in names.split()}
_ROLES = {_name(name): role for role, names in _ROLE_NAMES.items() for name in (role, *names.split())}


class Mapping:
    def __init__(self, source: Source) -> None:
        self.columns: dict[str, str | None] = {str(field): name for field, name in source.columns.items()}
        self._roles = _ROLES | {_name(name): role for name, role in source.roles.items()}
        # A file has few distinct headers and role names, and many rows.
        self.fields = lru_cache(maxsize=256)(self._fields)
        self.reads = lru_cache(maxsize=256)(lambda keys: self.lacks(keys) is None)
        self.known_role = lru_cache(maxsize=256)(lambda name: self._roles.get(_name(name)))

    def renamed(self, record: Record) -> Record:
        fields = self.fields(tuple(record))
        return record if fields is None else {field: record[key] for field, key in fields.items()}

    def role(self, record: Record) -> MappedRole:
        value = record.get("role")
        name = value if isinstance(value, str) else "" if value is None else str(value)
        if known := self.known_role(name):
            return known
        if not name.strip():
            raise BadRow("`role` is missing; write visitor, agent, staff, tool or system")
        raise BadRow(
            f"the role {shown(value)} is unknown; write visitor, agent, staff, tool or system, "
            f"or add it under `roles` {IN_A_SOURCE}"
        )

    def known_columns(self, header: Sequence[str]) -> dict[str, str]:
        """Each field that a header gives, and the column that holds it."""
        fields = self.fields(tuple(header)) or {name: name for name in header}
        return {field: name for field, name in fields.items() if _OWN_COLUMNS.get(_name(field)) == field}

    def lacks(self, header: Sequence[str]) -> str | None:
        """Why a table with these columns cannot be read, if it cannot."""
        try:
            fields = self.known_columns(header)
        except BadRow as fault:
            return str(fault)
        absent = [name for field, name in self.columns.items() if name and field not in fields]
        absent = absent or missing_fields(fields)
        if not absent:
            return None
        return (
            f"it has no {' or '.join(absent)} column, only {shorten(', '.join(filter(None, header)), 200)}; "
            f"name the columns conversation_id, role and text, or add yours under `columns` {IN_A_SOURCE}"
        )

    def _fields(self, keys: tuple[str, ...]) -> dict[str, str] | None:
        """The key that holds each field, or None where the keys need no renaming."""
        chosen = {field: _name(name) for field, name in self.columns.items() if name}
        fields = {field: key for field, name in chosen.items() for key in keys if _name(key) == name}
        rest = [key for key in keys if key not in fields.values()]
        for known in (_OWN_COLUMNS, _OTHER_COLUMNS):
            taken = {*self.columns, *fields, *(["text"] if "content" in fields else [])}
            if "messages" in fields:  # Only its messages have a role, text and time.
                taken |= {"role", "text", "sent_at", "time_of_day"} if known is _OTHER_COLUMNS else set()
            for key in rest:
                field = known.get(_name(key))
                if field is None or field in taken:
                    continue
                if field in fields:
                    raise BadRow(
                        f"it has more than one {field} column, {fields[field]} and {key}; "
                        f"remove one, or add the right one under `columns` {IN_A_SOURCE}"
                    )
                fields[field] = key
        if "time_of_day" in fields and "sent_at" not in fields:
            fields["sent_at"] = fields.pop("time_of_day")
        unknown = [key for key in rest if key not in fields.values() and key not in fields and key not in self.columns]
        fields |= {key: key for key in unknown}
        return None if len(fields) == len(keys) and all(field == key for field, key in fields.items()) else fields


def missing_fields(fields: Iterable[str]) -> list[str]:
    given = {"text" if field == "content" else field for field in fields}
    if "messages" in given or {"question", "answer"} <= given:
        return []
    return [field for field in ("conversation_id", "role", "text") if field not in given]


OWN_NAMES = Mapping(NO_MAPPING)
