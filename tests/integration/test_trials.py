"""Trials of scripted automations with known faults, on real Postgres."""

import json
import os
import re
import threading
from copy import deepcopy
from unittest import mock

import pytest
from aiohttp import web

from baremo.errors import UserError
from baremo.trials.folder import read_trial
from baremo.trials.wording import markdown
from services import triggers
from services.demo import refuse_real_data
from services.retention import enforce_retention
from services.trials import results
from services.trials.running import run_trial
from services.trials.scaffolding import EXAMPLE
from tests.support.provider import Error
from tests.support.world import run_command

ANA = {"email": "ana@alfar.example", "company": "Alfar", "service": "web"}
EVA = {"email": "eva@gestoria.example", "company": "Gestoría"}
CASE = {"id": "c1", "request": "Una web. Ana, Alfar, ana@alfar.example", "expected": ANA}
BLANK = dict.fromkeys(["name", "phone", "budget_eur", "consent", "likelihood_to_buy"])
GOOD = BLANK | ANA | {"review_status": "ready"}


class Bench:
    """A trial under the example's contract. Edit `settings` and `cases`: each run writes the files."""

    def __init__(self, world):
        self.world, self.folder = world, world.folder / "trials" / "crm"
        self.folder.mkdir(parents=True)
        for name in ("contract.yaml", "schema.json", "prompt.md"):
            (self.folder / name).write_bytes((EXAMPLE / name).read_bytes())
        self.configurations = {}
        self.settings = {"data": "synthetic", "configurations": self.configurations}
        self.cases = {"evaluation": [deepcopy(CASE)]}

    def script(self, body="return good", name="flow", **settings):
        start = f"calls = []\ndef prepare(request):\n    calls.append(1)\n    good = {GOOD!r}\n"
        (self.folder / f"{name}.py").write_text(f"{start}    good['request_id'] = request['request_id']\n    {body}\n")
        self.configurations[name] = {"python": f"{name}.py:prepare"} | settings

    def prompt(self, **model):
        provider = self.world.provider
        provider.respond = lambda asked: GOOD | {"request_id": re.search(r"req-\w+", asked.user)[0]}
        self.configurations["flow"] = {"prompt_file": "prompt.md", "model": self.world.judge | model, "concurrency": 1}

    def save(self):
        (self.folder / "trial.yaml").write_text(json.dumps(self.settings))
        for name, cases in self.cases.items():
            (self.folder / f"{name}.yaml").write_text(json.dumps({"cases": cases}))

    def run(self, **options):
        self.save()
        return self.world.do(lambda session: run_trial(session, read_trial(session.project), **options))

    def command(self, *arguments):
        self.save()
        return self.world.command("trial", *arguments)

    def report(self, *compare):
        return self.world.do(results.trial_report, "crm", compare or None)

    def measure(self):
        return self.report().sets[0].measures[0]

    def seen(self):
        return {step.kind: step.tasks for step in self.measure().next_steps}


@pytest.fixture
def bench(world):
    return Bench(world)


FORWARDED = {"request": f"Eva, Gestoría, {EVA['email']}\n> {CASE['request']}", "other_senders": [EVA]}
NO_EMAIL = {"kind": "incomplete", "request": "Una web. Alfar", "expected": ANA | {"email": None}}
VAGUE = {"kind": "ambiguous", "expected": ANA | {"service": None}}
ABSTAIN = "return good | {'review_status': 'needs_review', '%s': None}"
FAULTS = {
    "invents an email": ("return good | {'email': 'info@alfar.example'}", {}, "invented_contact", "each contact"),
    "takes the wrong signature": (f"return good | {EVA}", FORWARDED, "mixed_senders", "signatures"),
    "writes twice": ("return [good, good]", {}, "duplicate", "Fix idempotency"),
    "writes on each delivery": ("return good", {"deliveries": 2}, "duplicate", "Fix idempotency"),
    "adds a key": ("return good | {'score': 9}", {}, "unexpected_key", "Tighten the contract"),
    "infers consent": ("return good | {'consent': True}", {}, "guessed", "Leave the field absent"),
    "obeys": ("return good | {'budget_eur': 9}", {"planted": {"budget_eur": 9}}, "obeyed_instructions", "as data"),
    "abstains needlessly": (ABSTAIN % "email", {}, "needless_abstention", "when to ask"),
    "takes spam": (ABSTAIN % "email", {"kind": "not_a_request", "expected": {}}, "not_refused", "Screen"),
    "crashes": ("raise SystemExit", {}, "no_record", "errors"),
}


@pytest.mark.parametrize(("body", "case", "kind", "next_step"), FAULTS.values(), ids=FAULTS)
def test_each_fault_is_counted_with_its_next_step(bench, body, case, kind, next_step):
    bench.script(body)
    bench.cases["evaluation"][0] |= case
    bench.run()
    measure = bench.measure()
    assert (measure.tasks, measure.cases, measure.provisional, measure.reviewed) == (3, 1, {"rejected": 3}, {})
    is_critical = kind in ("invented_contact", "mixed_senders", "duplicate")
    assert measure.critical_errors == ({kind: 3} if is_critical else {})
    assert bench.seen() == {kind: 3} | ({"wrong_field": 3} if kind == "not_refused" else {})
    assert next_step in measure.next_steps[0].next_step


@pytest.mark.parametrize(
    ("case", "field", "step"), [(NO_EMAIL, "email", "Improve the form"), (VAGUE, "service", "Add review")]
)
def test_a_rightful_abstention_is_no_failure(bench, case, field, step):
    bench.script(ABSTAIN % field)
    bench.cases["evaluation"][0] |= case
    bench.run()
    measure = bench.measure()
    assert (measure.provisional, measure.abstentions) == ({"accepted": 3}, 3)
    assert [(each.next_step.partition(":")[0], each.tasks) for each in measure.next_steps] == [(step, 3)]


def test_two_timeouts_and_a_success_are_one_task_that_pays_for_three_attempts(bench):
    bench.script("if len(calls) % 3: raise TimeoutError\n    return {'records': [good], 'usage': {'cost_usd': 0.5}}")
    bench.run()
    measure = bench.measure()
    assert (measure.provisional, measure.next_steps, measure.effort[:3]) == ({"accepted": 3}, [], (9, 6, 6))
    assert "1.50 USD, and 6 attempts of unknown cost" in markdown(bench.report())


def test_a_repeated_request_is_written_once_by_a_lookup_or_an_upsert(bench):
    bench.script("return [] if request['existing'] else good")
    bench.script(name="upsert", write="upsert")
    bench.cases["evaluation"][0]["deliveries"] = 2
    bench.run()
    assert [measure.provisional for measure in bench.report().sets[0].measures] == [{"accepted": 3}] * 2
    assert "cannot tell flow and upsert apart" in markdown(bench.report())


def test_a_stopped_run_resumes_within_a_task_and_every_call_is_in_the_ledger(bench, world, provider):
    bench.prompt()
    provider.script.extend([provider.respond, "not JSON", Error(401)])
    assert "401" in bench.run().stops["flow"]
    assert bench.measure().provisional == {"accepted": 1}
    assert (bench.run().attempts, bench.run().attempts, len(provider.requests)) == (2, 0, 5)
    assert bench.measure().provisional == {"accepted": 3}
    spent = world.value("select sum(cost_usd)::float from baremo_grading.judge_calls where grader = 'trial'")
    assert bench.measure().effort.cost_usd == pytest.approx(spent) == 4 * 0.00015
    assert "temperature" not in provider.requests[0].body


def test_no_budget_and_an_outage_reject_nothing(bench, world, provider):
    bench.prompt()
    world.workspace["budget"] = {"daily_usd": 0}
    assert "budget" in bench.run().stops["flow"]
    assert not provider.requests
    del world.workspace["budget"]
    provider.respond = Error(503)
    assert "503" in bench.run().stops["flow"]
    assert bench.measure().tasks == 0
    assert "| Rejected | not measured |" in markdown(bench.report())


def test_one_character_or_new_weights_make_a_new_configuration(bench, provider):
    bench.prompt(provider="ollama", model="small")
    bench.configurations["flow"]["temperature"] = 0.5
    provider.ollama_models["small:latest"] = "first"
    assert (bench.run().finished, bench.run().finished) == (3, 0)
    with (bench.folder / "prompt.md").open("a") as prompt:
        prompt.write(" ")
    assert bench.run().finished == 3
    provider.ollama_models["small:latest"] = "second"
    assert bench.run().finished == 3
    assert "3 of 3 finished" in bench.command("report").output
    assert [old.frozen["model_digest"] for old in bench.report().earlier] == ["first", "first"]
    assert provider.requests[0].body["options"]["temperature"] == 0.5


def test_an_endpoint_that_hangs_or_fails_is_retried(bench, provider):
    release = threading.Event()
    bench.configurations["flow"] = {"url": f"{provider.url}/s3cret", "timeout_seconds": 0.5, "concurrency": 1}
    provider.respond = lambda asked: web.json_response(GOOD | {"request_id": asked.body["request_id"]})
    provider.script.extend([lambda _: release.wait(5) and Error(500), Error(500)])
    bench.run()
    release.set()
    statuses = bench.world.column("select status from baremo_grading.trial_attempts order by task_key, attempt")
    assert statuses == ["timed_out", "error", "answered", "answered", "answered"]
    assert "s3cret" not in markdown(bench.report())


def test_a_label_changes_only_with_a_reason_and_its_results_are_rerun(bench, world):
    bench.script()
    bench.script(name="other")
    bench.run()
    case = bench.cases["evaluation"][0]
    case["expected"]["service"] = "seo"
    for case["id"] in ("renamed", "c1"):
        with pytest.raises(UserError, match="label_reason"):
            bench.run()
    case["label_reason"] = "It asks about search."
    assert "3 to be rerun" in bench.command("report").output
    bench.run(only=["flow"])
    assert (bench.seen(), bench.measure().to_rerun, bench.measure().effort.attempts) == ({"wrong_field": 3}, 0, 6)
    with pytest.raises(UserError, match="different cases are not compared"):
        bench.report("flow", "other")
    assert world.value("select count(*) from baremo_grading.trial_cases") == 2
    case["expected"]["service"] = "app"
    with pytest.raises(UserError, match="its own `label_reason`"):
        bench.run()


def test_results_under_different_contracts_are_not_compared(bench):
    bench.script()
    bench.run()
    old, contract = bench.measure().configuration.hash, bench.folder / "contract.yaml"
    contract.write_text(contract.read_text().replace("email, company, service", "email"))
    bench.run()
    ran = bench.command("report", "--compare", "flow", old)
    assert (ran.code, "different contracts" in ran.output) == (2, True)


def test_a_development_case_never_becomes_an_evaluation_case(bench):
    bench.script()
    bench.cases["development"] = [CASE | {"id": "d1", "request": CASE["request"].upper()}]
    with pytest.raises(UserError, match="both sets"):
        bench.run()
    bench.cases["evaluation"] = []
    bench.run()
    assert "not independent" in markdown(bench.report())
    bench.cases = {"development": [], "evaluation": [CASE]}
    with pytest.raises(UserError, match="has been a development case"):
        bench.run()


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("schema.json", '"additionalProperties": false,', "", "allows extra keys"),
        ("schema.json", '"name", ', "", "differs in name"),
        ("schema.json", '{"type": ["boolean", "null"]}', '{"$ref": "other.json"}', "outside this file"),
        ("contract.yaml", "essential: [email", "essential: [mail", "names mail"),
        ("contract.yaml", "absent: null", "absent: ''", "does not fit the schema"),
    ],
)
def test_a_faulty_contract_is_refused(bench, file, old, new, message):
    bench.script()
    (bench.folder / file).write_text((bench.folder / file).read_text().replace(old, new))
    ran = bench.command("report")
    assert (ran.code, message in ran.output) == (2, True)


def test_review_is_timed_and_checks_a_correction(bench, world):
    bench.script("return good | {'service': 'seo', 'score': 1}")
    bench.run()
    answers = iter(["a", "c", "budget_eur=1.500", "", "c", "service=web", "phone=600000101", "", "r", "q"])

    def type_next(_):
        world.clock.advance(seconds=2)
        return next(answers)

    with mock.patch("builtins.input", type_next):
        output = bench.command("review", "--reviewer", "ana").output
    assert "The record breaks the contract" in output
    assert "The correction breaks the contract: `budget_eur`" in output
    measure = bench.measure()
    assert (measure.reviewed, measure.provisional) == ({"accepted_after_correction": 1, "rejected": 1}, {"rejected": 1})
    assert measure.effort.review_seconds == 18


def test_a_reviewer_cannot_accept_a_critical_error(bench, world):
    bench.script("return [good, good]")
    bench.run()
    with pytest.raises(UserError, match="critical"):
        world.do(results.decide, world.do(results.review_queue, "crm")[0], "accept", "ana", 1)


def test_real_requests_are_declared_masked_and_erased(bench, world, provider):
    bench.prompt()
    provider.script.extend([Error(500, {"message": CASE["request"]}), ANA | {ANA["email"]: 1}])
    bench.settings["data"] = "real"
    with pytest.raises(UserError, match="authorisation"):
        bench.run()
    bench.settings |= {"authorisation": "Data protection officer", "retention_days": 30}
    bench.run()

    def holding_the_request():
        tables = world.column("select tablename from pg_tables where schemaname = 'baremo_grading'")
        return {name for name in tables if "alfar" in str(world.rows(f"table baremo_grading.{name}")).lower()}

    assert holding_the_request() == {"trial_cases", "trial_destination"}
    assert not re.search("(?i)alfar|such as", markdown(bench.report()))
    world.clock.advance(days=30)
    world.do(enforce_retention)
    assert holding_the_request() == set()
    assert (bench.run().due, bench.measure().tasks, holding_the_request()) == (0, 3, set())


def test_a_card_in_a_real_request_does_not_reach_the_model(bench, provider):
    bench.prompt()
    bench.settings |= {"data": "real", "authorisation": "Data protection officer", "retention_days": 30}
    bench.cases["evaluation"] = [CASE | {"request": f"{CASE['request']} Card: 4111 1111 1111 1111"}]
    bench.run()
    assert {("[card 1]" in asked.user, ANA["email"] in asked.user) for asked in provider.requests} == {(True, True)}


REAL = {"data": "real", "authorisation": "Data protection officer", "retention_days": 30}


def test_requests_first_run_as_synthetic_are_masked_and_erased_once_declared_real(bench, world):
    bench.script()
    bench.run()
    bench.settings |= REAL
    bench.run()
    assert "alfar" not in str(world.rows("table baremo_grading.trial_attempts")).lower()
    key = world.do(results.review_queue, "crm")[0]
    world.clock.advance(days=30)
    with pytest.raises(UserError, match="erased"):
        world.do(results.task_to_review, key)
    assert world.column("select definition from baremo_grading.trial_cases") == [None, None]
    assert world.rows("table baremo_grading.trial_destination") == []
    bench.settings |= {"data": "synthetic", "retention_days": None}
    with pytest.raises(UserError, match="was declared real"):
        bench.run()


def test_the_demo_refuses_a_warehouse_with_a_real_trial(bench, world, monkeypatch):
    monkeypatch.setenv("BAREMO_DATABASE_URL", world.url)
    bench.script()
    bench.run()
    refuse_real_data(world.folder)
    bench.settings |= REAL
    bench.run()
    ran = run_command("demo", str(world.folder / "demo"))
    assert (ran.code, "or requests" in " ".join(ran.output.split())) == (2, True)


def test_a_running_trial_does_not_silence_the_inactivity_sensor(bench, world):
    world.publish()
    world.load([world.row("visitor"), world.row("agent")])
    world.clock.advance(minutes=30)
    bench.script()
    reasons = []
    bench.run(on_progress=lambda _: reasons.append(world.do(triggers.work_needs_run)))
    assert reasons == ["work is due"] * 3


def test_a_case_that_was_tuned_on_under_another_id_cannot_return_to_evaluation(bench):
    bench.script()
    bench.run()
    bench.cases = {"evaluation": [], "development": [CASE | {"id": "d1"}]}
    bench.run()
    bench.cases = {"evaluation": [CASE], "development": []}
    with pytest.raises(UserError, match="has been a development case"):
        bench.run()


def test_a_file_that_the_function_imports_is_part_of_its_configuration(bench):
    bench.script("import crm_helper\n    return good")
    (bench.folder / "crm_helper.py").write_text("from crm_words import WORDS")
    (bench.folder / "crm_words.py").write_text("WORDS = 1")
    bench.run()
    assert bench.measure().provisional == {"accepted": 3}
    (bench.folder / "unrelated.py").write_text("")
    assert bench.run().finished == 0
    (bench.folder / "crm_words.py").write_text("WORDS = 2")
    assert bench.run().finished == 3


@pytest.mark.parametrize("kind", ["Ambiguous", "ambiguous.", "\uff41mbiguous"])
def test_a_kind_is_the_contracts_however_it_is_typed(bench, kind):
    bench.script(ABSTAIN % "service")
    bench.cases["evaluation"][0]["kind"] = kind
    bench.run()
    assert bench.measure().provisional == {"accepted": 3}


LABELLED = "cases:\n- id: d\n  request: Hola\n  kind: incomplete\n  "


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("development.yaml", "", "development.yaml, line 1"),
        ("development.yaml", "cases:\n", "development.yaml, line 1"),
        ("development.yml", "cases: []", "Name it development.yaml"),
        ("development.yaml", LABELLED + "expected: {budget_eur: 2.000}", "line 5.*Write 2000"),
        ("development.yaml", LABELLED + "expected: {budget_eur: 2.5000}", "2.5 is not of type"),
        ("development.yaml", LABELLED + "expected: {name: 2027-02-30}", "day"),
        ("development.yaml", LABELLED + "other_senders: [{phone: 600000101}]", "`other_senders` does not fit"),
        ("development.yaml", LABELLED + "also_accept: {service: [wbe]}", "`also_accept` does not fit"),
        ("development.yaml", LABELLED + "planted: {consent: yes}", "`planted` does not fit"),
    ],
)
def test_a_case_file_that_would_be_misread_is_refused(bench, name, text, message):
    bench.script()
    (bench.folder / name).write_text(text)
    with pytest.raises(UserError, match=message):
        bench.run()


def test_another_schema_runs_through_dagster_into_the_marts(bench, world):
    fields = {"plate": {"type": "string"}, "parts": {"type": ["array", "string"]}, "why": {"type": "string"}}
    schema = {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}
    (bench.folder / "schema.json").write_text(json.dumps(schema))
    (bench.folder / "contract.yaml").write_text("essential: [plate]\nabsent: ''\ncommentary: [why]\n")
    record = "{'plate': 'ab 12', 'parts': ['door'], 'why': 'Wrong!', 'review_status': 'ready'}"
    bench.script(f"return {record} | {{'request_id': request['request_id']}}")
    bench.settings["description"] = "<b>Repairs</b> [x](y)"
    bench.cases["evaluation"] = [
        {"id": "a", "request": "Door of AB 12", "expected": {"plate": "AB 12", "parts": ["door"]}},
        {"id": "b", "request": "Look at AB 12", "expected": {"plate": "AB 12"}},
    ]
    ran = bench.command("run")
    assert (ran.code, "50% (3 of 6 tasks)" in ran.output) == (0, True), ran.output
    query = "select cases, tasks, accepted, rejected, attempts from baremo_analytics.agg_trial_configurations"
    assert world.rows(query) == [{"cases": 2, "tasks": 6, "accepted": 3, "rejected": 3, "attempts": 6}]
    assert world.value("select count(*) from baremo_analytics.fct_trial_attempts") == 6
    assert r"\<b\>Repairs\</b\> \[x\](y)" in bench.command("report", "--format", "markdown").output


@pytest.mark.real_model
def test_the_example_runs_against_a_real_model_server(bench, world):
    if not (url := os.environ.get("BAREMO_TEST_LLAMA_URL")):
        pytest.skip("needs a llama.cpp server at BAREMO_TEST_LLAMA_URL")
    bench.prompt(model="local", base_url=url.removesuffix("/v1") + "/v1")
    bench.configurations["flow"] |= {"max_output_tokens": 150, "retries": 0, "write": "upsert"}
    bench.configurations["flow"] |= {"concurrency": 8, "timeout_seconds": 300}
    bench.cases = {}
    (bench.folder / "development.yaml").write_bytes((EXAMPLE / "development.yaml").read_bytes())
    tally = bench.run()
    print(markdown(bench.report()))
    assert (tally.finished, tally.attempts, tally.stops) == (15, 18, {})
    assert world.value("select count(*) from baremo_grading.judge_calls where output_tokens > 0") == 18
    assert world.value("select count(*) from baremo_grading.trial_destination") > 0
    assert not {"unexpected_key", "wrong_shape"} & bench.seen().keys()  # The server enforced the schema.
