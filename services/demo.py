"""The demo project: fictional, model-written conversations, dated over the two weeks before today."""

import re
import shutil
from datetime import UTC, datetime, time, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

from ruamel.yaml import YAML

from baremo.calls import Json
from baremo.errors import UserError
from baremo.judge_choice import JudgeChoice
from baremo.project_folder import PROJECT_FILE, read_project, state_folder
from baremo.text import to_json
from resources.database import open_warehouse
from services.scaffolding import write_project
from warehouse import transcripts, trials

SOURCE = Path(__file__).with_name("demo_project")
CONVERSATIONS = "conversations.jsonl"
MARK = "baremo_demo"


def make_demo(folder: Path, now: datetime, judge: str | None = None) -> Path:
    """Write the project unless it is there already. Returns its transcript file."""
    is_demo = holds_sample(folder, "demo", "Name a new folder: baremo demo DIR.")
    settings = ((folder if is_demo else SOURCE) / PROJECT_FILE).read_text(encoding="utf-8")
    write_project(folder, _with_judge(settings, judge) if judge else settings)
    if not is_demo:
        shutil.copytree(SOURCE / "instructions", folder / "instructions", copy_function=shutil.copyfile)
        (folder / "instructions").chmod(0o755)
        project = read_project(folder).settings
        lines = [
            to_json(_dated(script, workspace, agent, project.workspaces[workspace].zone, now))
            for workspace, agent, _ in project.agents()
            for script in YAML(typ="safe").load(SOURCE / "conversations" / f"{agent}.yaml")
        ]
        (folder / CONVERSATIONS).write_text("\n".join(lines) + "\n", encoding="utf-8")
        (state_folder(folder) / "demo").touch()
    return folder / CONVERSATIONS


def holds_sample(folder: Path, sample: str, mend: str) -> bool:
    """Whether this sample project is there already. Raises UserError if anything else is."""
    is_ours = (folder / ".baremo" / sample).exists()
    if not is_ours and folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise UserError(f"{folder} is not empty, and is not a {sample}. {mend}")
    return is_ours


def refuse_real_data(folder: Path, sample: str = "demo") -> None:
    """A sample project marks its conversations with its name."""
    with open_warehouse(folder.resolve()) as connection:
        has_real_trial = any(trial["authorisation"] for trial in trials.read_trials(connection).values())
        if has_real_trial or transcripts.any_without_mark(connection, f"baremo_{sample}"):
            raise UserError(
                f"This database holds real conversations or requests, and the {sample} would mix its own in. "
                "Unset BAREMO_DATABASE_URL, and use a new folder."
            )


def _with_judge(settings: str, judge: str) -> str:
    chosen = JudgeChoice(judge).applied_to(None)
    block = f"judge: {{provider: {chosen.provider}, model: {to_json(chosen.model)}}}\n"
    return re.sub(r"(?m)^judge:.*\n(?:[ \t]+.*\n)*", lambda _: block, settings, count=1)


def _dated(script: Json, workspace: str, agent: str, zone: ZoneInfo, now: datetime) -> Json:
    if "minutes_ago" in script:
        sent_at = now.astimezone(UTC).replace(microsecond=0) - timedelta(minutes=script.pop("minutes_ago"))
    else:
        day = now.astimezone(zone).date() - timedelta(days=script.pop("days_ago"))
        sent_at = datetime.combine(day, time.fromisoformat(script.pop("at")), zone)
    for number, message in enumerate(script["messages"], 1):
        sent_at += timedelta(seconds=message.pop("after", 30 if number > 1 else 0))
        message |= {"id": f"m{number}", "sent_at": sent_at.isoformat()}
    return {"workspace": workspace, "agent": agent, "metadata": {MARK: True}} | script
