"""An agent's pages. Each is a module with a `router` and a template, and is registered here by its path."""

from web.i18n import N_
from web.pages import calibration, conversations, evaluations, objectives, overview, quality, settings, trials

TABS = {
    "overview": (N_("Overview"), overview.router),
    "evaluations": (N_("Evaluations"), evaluations.router),
    "conversations": (N_("Conversations"), conversations.router),
    "objectives": (N_("Objectives"), objectives.router),
    "quality": (N_("Quality"), quality.router),
    "calibration": (N_("Calibration"), calibration.router),
    "trials": (N_("Trials"), trials.router),
    "settings": (N_("Settings"), settings.router),
}
