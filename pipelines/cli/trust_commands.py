"""Declares the commands that measure the judge."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from pipelines.cli.options import HERE, Agent, DryRun, Grader, Project, RowAgent, RowWorkspace, Workspace, Yes

commands = Typer()
labels = Typer(
    no_args_is_help=True, rich_markup_mode=None, help="People's labels, which the judge is measured against."
)
commands.add_typer(labels, name="labels")

BaseUrl = Annotated[str | None, Option(metavar="URL", help="That judge's server.")]
Price = Annotated[
    tuple[float, float] | None, Option(metavar="INPUT OUTPUT", help="That judge's price, in USD per million tokens.")
]


@labels.command()
def draw(
    file: Annotated[Path, Argument(metavar="FILE", help="The CSV file to write.")],
    count: Annotated[int, Option(min=1, max=10_000, help="Conversations, for each agent and grader.")] = 50,
    days: Annotated[int, Option(min=1, max=36_500, help="From this many days, up to the newest result.")] = 30,
    workspace: Workspace = None,
    agent: Agent = None,
    grader: Grader = None,
    project: Project = HERE,
) -> None:
    """Write a sheet of random conversations to label, without the judge's verdicts."""
    from pipelines.cli import labelling

    labelling.draw(project, file, count, days, workspace, agent, grader)


@labels.command("import")
def import_labels(
    files: Annotated[list[Path], Argument(metavar="FILE...")],
    random: Annotated[
        bool, Option("--random", help="They were drawn at random, and labelled without the verdicts in view.")
    ] = False,
    labeller: Annotated[str | None, Option(metavar="NAME", help="For rows that name no labeller.")] = None,
    workspace: RowWorkspace = None,
    agent: RowAgent = None,
    project: Project = HERE,
) -> None:
    """Load labels from sheets with the columns conversation_id, item and label."""
    from pipelines.cli import labelling

    defaults = {"random": random, "labeller": labeller, "workspace": workspace, "agent": agent}
    sys.exit(labelling.import_sheets(project, files, defaults))


@labels.command()
def carry(
    item: Annotated[str, Argument(metavar="ITEM", help="The criterion or objective, as it is now published.")],
    was: Annotated[str | None, Option(metavar="NAME", help="Its earlier name, if it was renamed.")] = None,
    workspace: Workspace = None,
    agent: Agent = None,
    grader: Grader = None,
    project: Project = HERE,
) -> None:
    """Make earlier labels count for a new wording that means the same."""
    from pipelines.cli import labelling

    labelling.carry(project, item, was, workspace, agent, grader)


@commands.command()
def calibrate(
    disagreements: Annotated[int, Option(min=0, max=10_000, help="How many to show for each item and judge.")] = 5,
    workspace: Workspace = None,
    agent: Agent = None,
    project: Project = HERE,
) -> None:
    """Measure the judge against people's labels, and correct its rates."""
    from pipelines.cli import calibrating

    calibrating.show(project, workspace, agent, disagreements)


@commands.command()
def compare(
    judge: Annotated[
        str | None, Option("--judge", "--model", metavar="[PROVIDER:]MODEL", help="Try this model.")
    ] = None,
    base_url: BaseUrl = None,
    price: Price = None,
    criteria_per_call: Annotated[int | None, Option(min=1, max=10, help="Try this grouping.")] = None,
    draft: Annotated[
        bool, Option("--draft", help="Try the draft rubric too. The default with no other judge.")
    ] = False,
    sample: Annotated[
        int | None, Option(min=1, max=10_000, help="Use this many random conversations, and not the labelled ones.")
    ] = None,
    flips: Annotated[int, Option(min=0, help="How many to show for each item.")] = 5,
    dry_run: DryRun = False,
    yes: Yes = False,
    workspace: Workspace = None,
    agent: Agent = None,
    grader: Grader = None,
    project: Project = HERE,
) -> None:
    """Try the draft rubric or another judge beside the published one. No grade changes."""
    from baremo.judge_choice import JudgeChoice
    from pipelines.cli import comparing
    from services.comparing import Proposal

    proposal = Proposal(JudgeChoice(judge, base_url, price, criteria_per_call), draft, grader, sample)
    sys.exit(comparing.compare(project, workspace, agent, proposal, flips, dry_run, yes))


@commands.command()
def benchmark(
    data: Annotated[Path, Argument(metavar="DATA", help="The folder of the public data sets.")],
    judge: Annotated[str, Option(metavar="PROVIDER:MODEL", help="The judge to measure.")],
    base_url: BaseUrl = None,
    price: Price = None,
    sample: Annotated[int, Option(min=1, help="The most conversations to take from each data set.")] = 500,
    budget: Annotated[float, Option(min=0, max=1e6, metavar="USD", help="The most to spend in a day.")] = 10,
    into: Annotated[Path, Option(metavar="DIR", help="The project to make.")] = Path("baremo-benchmark"),
    dry_run: DryRun = False,
    yes: Yes = False,
) -> None:
    """Measure a judge on public labels."""
    from baremo.judge_choice import JudgeChoice
    from pipelines.cli import benchmarking

    sys.exit(benchmarking.run(data, into, JudgeChoice(judge, base_url, price), sample, budget, dry_run, yes))
