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
        "fell_title": "{agent}: a fall in {item}",
        "fell": "{item}: {rate} of {total} results went well since {since}, down from {baseline} of "
        "{baseline_total} before. Chance is unlikely to explain that.",
        "all_checks": "the quality checks",
        "examples": "Examples:",
        "budget_title": "{workspace}: the budget is spent",
        "daily_budget": "The daily budget of {usd} USD is spent. Grading waits until tomorrow, or until you raise"
        " it in baremo.yaml.",
        "monthly_budget": "The monthly budget of {usd} USD is spent. Grading waits until next month, or until you "
        "raise it in baremo.yaml.",
        "backlog_title": "{agent}: grading is behind",
        "backlog": "Overdue grades: {count}. The oldest has waited {hours} h ({reason}). Run baremo status to see why.",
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
        "fell_title": "{agent}: caída en {item}",
        "fell": "{item}: salió bien el {rate} de {total} resultados desde el {since}, frente al "
        "{baseline} de {baseline_total} anteriores. Es poco probable que sea casualidad.",
        "all_checks": "los controles de calidad",
        "examples": "Ejemplos:",
        "budget_title": "{workspace}: se agotó el presupuesto",
        "daily_budget": "Se agotó el presupuesto diario de {usd} USD. La evaluación espera hasta mañana, o hasta "
        "que lo subas en baremo.yaml.",
        "monthly_budget": "Se agotó el presupuesto mensual de {usd} USD. La evaluación espera al próximo mes, o "
        "hasta que lo subas en baremo.yaml.",
        "backlog_title": "{agent}: la evaluación va con retraso",
        "backlog": "Evaluaciones atrasadas: {count}. La más antigua lleva {hours} h esperando ({reason}). "
        "Ejecuta baremo status para ver por qué.",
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
        "fell_title": "{agent}: queda em {item}",
        "fell": "{item}: {rate} de {total} resultados foram bons desde {since}, contra {baseline} dos "
        "{baseline_total} anteriores. É pouco provável que seja acaso.",
        "all_checks": "verificações de qualidade",
        "examples": "Exemplos:",
        "budget_title": "{workspace}: o orçamento acabou",
        "daily_budget": "O orçamento diário de {usd} USD acabou. A avaliação espera até amanhã, ou até que seja "
        "aumentado em baremo.yaml.",
        "monthly_budget": "O orçamento mensal de {usd} USD acabou. A avaliação espera pelo próximo mês, ou até que "
        "seja aumentado em baremo.yaml.",
        "backlog_title": "{agent}: a avaliação está atrasada",
        "backlog": "Avaliações em atraso: {count}. A mais antiga espera há {hours} h ({reason}). Execute "
        "baremo status para ver o motivo.",
    },
}


def phrase(language: str, name: str) -> str:
    base = language.replace("_", "-").partition("-")[0].lower()
    return _PHRASES.get(base, _PHRASES["en"])[name]
