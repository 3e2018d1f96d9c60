"""The graders. Each is one module that fits `base.Grader`, and is registered here."""

from baremo.graders import evaluation, frustration, objectives, quality, sentiment
from baremo.graders.base import Grader

GRADERS: dict[str, Grader] = {
    "evaluation": evaluation,
    "objectives": objectives,
    "sentiment": sentiment,
    "quality": quality,
    "frustration": frustration,
}
# Those with settings and a status of their own. The live check of frustration is a part of sentiment.
REPORTED = ("evaluation", "objectives", "sentiment", "quality")
