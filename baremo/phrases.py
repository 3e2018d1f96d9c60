"""The fixed sentences that Baremo writes in an agent's language. Other languages get English."""

_PHRASES = {
    "en": {
        "quality": "Quality",
        "frustrated_visitor": "Frustrated visitor",
        "a_visitor": "A visitor",
        "alert": "{visitor}, talking to {agent}, {signs}: “{text}”",
        "irritated": "is irritated",
        "repeating": "has had to repeat a question",
        "wants_human": "is asking for a person",
        "guidance": "The visitor is frustrated. Apologise briefly, then give a short, plain answer.",
        "offer": "Offer to pass the matter to the team.",
    },
    "es": {
        "quality": "Calidad",
        "frustrated_visitor": "Visitante frustrado",
        "a_visitor": "Un visitante",
        "alert": "{visitor}, que habla con {agent}, {signs}: “{text}”",
        "irritated": "muestra irritación",
        "repeating": "ha tenido que repetir una pregunta",
        "wants_human": "pide hablar con una persona",
        "guidance": "El visitante está frustrado. Discúlpate brevemente y da una respuesta corta y clara.",
        "offer": "Ofrece pasar el asunto al equipo.",
    },
    "pt": {
        "quality": "Qualidade",
        "frustrated_visitor": "Visitante frustrado",
        "a_visitor": "Um visitante",
        "alert": "{visitor}, em conversa com {agent}, {signs}: “{text}”",
        "irritated": "mostra irritação",
        "repeating": "teve de repetir uma pergunta",
        "wants_human": "pede para falar com uma pessoa",
        "guidance": "O visitante está frustrado. Peça desculpa brevemente e dê uma resposta curta e clara.",
        "offer": "Ofereça encaminhar o assunto para um colega.",
    },
}


def phrase(language: str, name: str) -> str:
    base = language.replace("_", "-").partition("-")[0].lower()
    return _PHRASES.get(base, _PHRASES["en"])[name]
