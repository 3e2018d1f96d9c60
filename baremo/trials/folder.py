"""A trial on disk: `trials/NAME/` in a project."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from baremo.errors import UserError
from baremo.project_folder import Project
from baremo.text import parse_json
from baremo.trials.cases import CASE_SETS, Case, CaseFile, CaseSet, label_faults, overlap_faults
from baremo.trials.configuration import TrialSettings
from baremo.trials.contract import Contract, Terms, schema_faults, terms_faults
from baremo.yaml_files import read_yaml

TRIALS = "trials"
TRIAL_FILE = "trial.yaml"


@dataclass(frozen=True)
class Trial:
    folder: Path
    workspace: str
    settings: TrialSettings
    contract: Contract
    cases: dict[CaseSet, tuple[Case, ...]]

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def is_real(self) -> bool:
        return self.settings.data == "real"


def trial_names(project: Project) -> list[str]:
    return sorted(path.parent.name for path in (project.folder / TRIALS).glob(f"*/{TRIAL_FILE}"))


def chosen_trial(project: Project, name: str | None) -> str:
    """The name may be left out where there is one trial, or be given as its folder."""
    names = trial_names(project)
    if not names:
        raise UserError(f"There is no trial in {project.folder / TRIALS}. Start one with `baremo trial init NAME`.")
    if name is None and len(names) == 1:
        return names[0]
    if name is None or Path(name).name not in names:
        raise UserError(f"Name one of this project's trials: {', '.join(names)}.")
    return Path(name).name


def read_trial(project: Project, name: str | None = None) -> Trial:
    folder = project.folder / TRIALS / chosen_trial(project, name)
    settings = read_yaml(folder / TRIAL_FILE, TrialSettings)
    workspaces = list(project.settings.workspaces)
    workspace = settings.workspace or (workspaces[0] if len(workspaces) == 1 else None)
    if workspace is None or workspace not in workspaces:
        raise UserError(f"{TRIAL_FILE}: set `workspace` to the one whose budget pays: {', '.join(workspaces)}.")
    contract = _read_contract(folder)
    paths = {case_set: folder / f"{case_set}.yaml" for case_set in CASE_SETS}
    refuse(
        f"{path.name} would not be read. Name it {path.stem.lower()}.yaml"
        for path in sorted(folder.iterdir())
        if path.stem.lower() in CASE_SETS and path.suffix.lower() in (".yaml", ".yml") and path not in paths.values()
    )
    cases = {
        case_set: read_yaml(path, CaseFile, refuse_thousands=True).cases
        for case_set, path in paths.items()
        if path.exists()
    }
    if not any(cases.values()):
        raise UserError(f"The trial has no cases. List them under `cases:` in {' or '.join(map(str, paths.values()))}.")
    refuse(overlap_faults(cases))
    refuse(
        f"{case_set}.yaml, case {case.id}: {fault}"
        for case_set in cases
        for case in cases[case_set]
        for fault in label_faults(case, contract)
    )
    return Trial(folder, workspace, settings, contract, cases)


def read_text(path: Path) -> str:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeError:
        text = "\x00"
    if "\x00" in text:
        raise UserError(f"{path.name} is not readable text. Save it as UTF-8.")
    return text


def refuse(faults: Iterable[str], most: int = 20) -> None:
    if found := [f"{fault}." for fault in faults]:
        more = [f"And {len(found) - most:,} more."] if len(found) > most else []
        raise UserError("\n".join(found[:most] + more))


def _read_contract(folder: Path) -> Contract:
    for name in ("contract.yaml", "schema.json"):
        if not (folder / name).exists():
            raise UserError(
                f"A trial cannot run without a contract, and {folder / name} is missing. "
                "`baremo trial init NAME` writes an example to copy."
            )
    try:
        schema = parse_json(read_text(folder / "schema.json"))
    except ValueError as error:
        raise UserError(f"schema.json is not valid JSON: {error}.") from None
    refuse(f"schema.json: {fault}" for fault in schema_faults(schema))
    contract = Contract(read_yaml(folder / "contract.yaml", Terms), schema)
    refuse(f"contract.yaml: {fault}" for fault in terms_faults(contract))
    return contract
