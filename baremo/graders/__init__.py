"""The graders. Each is one module that fits `base.Grader`, and is registered here."""

from baremo.graders import evaluation
from baremo.graders.base import Grader

GRADERS: dict[str, Grader] = {"evaluation": evaluation}
