"""Brings the warehouse into step with a trial's folder."""

from collections import defaultdict
from collections.abc import Mapping

from baremo.errors import UserError
from baremo.trials.cases import Revision, change_fault, revision_of
from baremo.trials.configuration import Frozen
from baremo.trials.folder import TRIAL_FILE, Trial, read_text, refuse
from baremo.trials.imports import imported_digests
from services.session import Session
from services.trials.prompted import model_profile
from warehouse import trials
from warehouse.connection import Row


def freeze(trial: Trial) -> dict[str, Frozen]:
    frozen: dict[str, Frozen] = {}
    for name, settings in trial.settings.configurations.items():
        temperature = None
        if settings.model and model_profile(settings, need_key=False).takes_temperature:
            temperature = settings.temperature or 0.0
        elif settings.temperature is not None:
            raise UserError(f"{TRIAL_FILE}, {name}: this provider and model take no `temperature`. Remove it.")
        source = read_text(trial.folder / settings.source_file) if settings.source_file else None
        imports = imported_digests(trial.folder, str(settings.source_file)) if settings.python else None
        new = Frozen(name, settings, trial.contract, source, temperature, imports)
        refuse(
            f"{TRIAL_FILE}: {name} is the same configuration as {old.name}. Change one, or remove it"
            for old in frozen.values()
            if old.hash() == new.hash()
        )
        frozen[name] = new
    return frozen


def register(
    session: Session, trial: Trial, frozen: Mapping[str, Frozen], model_digests: Mapping[str, str] | None = None
) -> int:
    """Store new revisions and configurations, or nothing if a change is refused. Returns the trial's key."""
    connection = session.connection
    trials.erase_expired(connection, session.clock.now())  # Even if a change is then refused.
    with connection.transaction():
        key = trials.write_trial(connection, trial)
        _register_cases(session, key, trial)
        stored = trials.read_configurations(connection, key)
        digests = model_digests or {}
        current = [
            _configuration(each, digests.get(name), stored) | {"position": position}
            for position, (name, each) in enumerate(frozen.items())
        ]
        trials.write_configurations(connection, key, current)
        trials.erase_expired(connection, session.clock.now())
        trials.note_change(connection, key)
    return key


def _configuration(frozen: Frozen, model_digest: str | None, stored: list[Row]) -> Row:
    if model_digest is None:  # The server was not asked, so the model is taken to be the one last seen.
        known = sorted((row for row in stored if row["draft_hash"] == frozen.hash()), key=lambda row: row["is_current"])
        model_digest = known[-1]["frozen"]["model_digest"] if known else None
    return {
        "name": frozen.name,
        "hash": frozen.hash(model_digest),
        "draft_hash": frozen.hash(),
        "contract_digest": frozen.contract.digest,
        "contract": frozen.contract.stored(),
        "frozen": frozen.described(model_digest),
    }


def _register_cases(session: Session, trial_key: int, trial: Trial) -> None:
    history: dict[tuple[str, str], dict[int, Revision]] = defaultdict(dict)
    for row in trials.read_revisions(session.connection, trial_key):
        for name in ("case_id", "request_digest"):
            history[name, row[name]][row["case_key"]] = Revision(*(row[field] for field in Revision._fields))
    kept, new, faults = [], [], []
    for case_set, case in ((case_set, case) for case_set, cases in trial.cases.items() for case in cases):
        revision, own = revision_of(case, case_set, trial.is_real), history["case_id", case.id]
        related = own | history["request_digest", case.request_digest]
        # A later revision under another id means that the case has been elsewhere since.
        if max(related, default=None) in own and own[max(own)].digest == revision.digest:
            kept.append(max(own))
            continue
        if fault := change_fault(revision, [related[key] for key in sorted(related)]):
            faults.append(f"{case_set}.yaml, case {case.id}: {fault}")
        stored = {"definition": case.model_dump(), "created_at": session.clock.now()}
        new.append(revision._asdict() | stored)
    refuse(faults)
    trials.write_cases(session.connection, trial_key, kept, new)
    if trial.is_real and new:
        trials.mark_as_real(session.connection, trial_key)
