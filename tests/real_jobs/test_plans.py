import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarm.checks import pycode
from swarm.checks.example_cases import example_cases
from swarm.checks.goal import read_goal
from swarm.checks.settings import DUMMY, named_settings, secrets_read_by
from swarm.checks.start_cases import found_cases, not_found_cases
from swarm.checks.surface import Surface
from swarm.project.records import Plan
from swarm.steps.blind_tests import read_tests
from swarm.steps.proposal import read_signatures
from tests.support.crew import Script, build


@pytest.mark.parametrize(
    ("written", "signatures", "others"),
    [
        (["load(path) -> dict", "Game(width)"], ["def load(path) -> dict", "class Game(width)"], []),
        (["class Game:", "step(self)"], ["class Game", "def Game.step(self)"], []),
        (["class Game:\n    async def step(self): ..."], ["class Game", "async def Game.step(self)"], []),
        (["@router.get('/') def home(db)", "app = FastAPI()"], ["def home(db)"], ["app = FastAPI()"]),
    ],
)
def test_signatures_are_read_as_models_write_them(written, signatures, others):
    assert read_signatures(written) == (signatures, others)


@given(
    st.lists(
        st.lists(st.sampled_from(["def ", "class ", "@", "A", "f", "(", "self", ")", ":", "\n", "."])).map("".join)
    )
)
def test_every_signature_that_is_kept_names_something(written):
    assert all(pycode.symbol_of(signature) for signature in read_signatures(written)[0])


def test_a_page_that_the_program_makes_is_not_a_file_to_write():
    goal = read_goal("build.py fills in base.html. It writes report.html, and OUT/index.html links to it.")

    assert [file.path for file in goal.files] == ["build.py", "base.html"]


def test_secrets_and_databases_get_stand_ins_and_other_settings_do_not():
    plan = "Settings: JWT_SECRET, DATABASE_URL (sqlite+aiosqlite:///app.db) and TOKEN_MINUTES."
    code = "class S(BaseSettings):\n    api_key: str\n    debug: bool\nttl = int(os.getenv('TOKEN_TTL', '5'))"

    assert named_settings(plan, with_database=True) == {
        "JWT_SECRET": DUMMY,
        "DATABASE_URL": "sqlite+aiosqlite:///{folder}/test.db",
    }
    assert secrets_read_by(code) == ["API_KEY"]


def test_each_sentence_of_an_http_session_has_its_own_check():
    goal = read_goal('GET /health returns 200 and {"ok": true}. POST /notes with JSON {"a": 1} returns 201.')
    surface = Surface(Plan(requirements=[], kind="service", files=[], entry="app.py"), None, {}, [])

    checks = [(case.requirement, case.title) for case in example_cases(goal, surface)]

    assert checks == [(0, "GET /health"), (1, "GET /health; POST /notes")]


def test_a_weak_plan_is_sent_back_for_its_files_and_rid_of_its_padding(tmp_path):
    def plan(asked):
        paths = ["words.py", "count.py"] if "asks for several" in asked.prompt else ["count.py"]
        padding = {"requirements": ["argparse", "flask"], "packages": ["flask", "flask_cors"]}
        return {"kind": "command", "files": [{"path": path} for path in paths], "entry": "python count.py", **padding}

    goal = "A word counter, run as count.py, with its parsing in a module of its own."
    run = build(tmp_path, Script(plan=plan), "--roles", "architect,coder", "--skip", "coder", "--goal", goal)

    kept = run.project.store.get(Plan)
    assert [file.path for file in kept.files] == ["words.py", "count.py"]
    assert (kept.requirements, kept.packages) == ([goal], [])


FILLER = [f"The tool must be able to handle {each} input." for each in ("long", "short", "odd", "new", "old", "any")]


def test_a_plan_that_rambles_is_cut_short_and_only_its_files_are_asked_for(tmp_path):
    def answer(asked):
        if "Plan the project" in asked.prompt:
            return json.dumps({"kind": "library", "requirements": FILLER * 9}, indent=1)
        paths = ["/home/user/word-list.py", "words.html", "count_tests.py"]
        return json.dumps({"files": [{"path": path, "purpose": ""} for path in paths]})

    goal = "A word counter, run as count.py, with its parsing in a module of its own."
    run = build(tmp_path, answer, "--roles", "architect,coder", "--skip", "coder", "--goal", goal)

    kept = run.project.store.get(Plan)
    assert (kept.kind, kept.entry, kept.requirements) == ("command", "count.py", [goal])
    assert [file.path for file in kept.files] == ["word_list.py", "count.py"]
    assert len(run.asked("Plan the project")) == 1


@pytest.mark.parametrize(("requirements", "entry"), [(FILLER, "main.py"), (FILLER[:2], "convert.py")])
def test_a_command_stays_one_whatever_the_plan_says(tmp_path, requirements, entry):
    plan = {"kind": "library", "requirements": requirements, "files": [{"path": "convert.py"}], "entry": "convert.py"}

    run = build(tmp_path, Script(plan=plan), "--roles", "architect,coder", "--skip", "coder", "--goal", "A unit CLI")

    kept = run.project.store.get(Plan)
    assert (kept.kind, kept.entry) == ("command", entry)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ('run("python wc.py -l a.txt", stdin="")', "run('-l', 'a.txt', stdin='')"),
        ("run('wc.py', '-l')", "run('-l')"),
        ("run('notes wc.py')", "run('notes wc.py')"),
        ("run().stderr.decode('utf-8') or run()", "run().stderr or run()"),
    ],
)
def test_a_test_that_gives_the_whole_command_line_gets_its_arguments(written, meant):
    surface = Surface(Plan(requirements=[], kind="command", files=[], entry="wc.py"), None, {}, [])

    [test] = read_tests(f"def test_it():\n    assert {written}.stdout", surface, None, [])

    assert f"assert {meant}.stdout" in test.source


def test_a_route_that_may_answer_404_is_asked_for_what_it_lacks():
    stated = [
        "GET /api/notes/<int:id> returns one, or 404.",
        "GET /users/{id} gives one. DELETE /users/{id} may give 404.",
    ]

    assert [case.title for case in not_found_cases(stated)] == ["GET /api/notes/987654 is refused"]


def test_a_service_must_find_by_its_id_what_an_example_posted(tmp_path):
    goal = 'A Flask app in app.py. POST /pens with {"ink": 2} returns 201 and {"id": 1}. GET /pens/<id> returns one.'
    right = (
        "from flask import Flask\n\napp = Flask(__name__)\npens = {}\n\n\n"
        "@app.post('/pens')\ndef add():\n    pens[1] = {'id': 1}\n    return pens[1], 201\n\n\n"
        "@app.get('/pens/<int:id>')\ndef find(id):\n    return pens.get(id) or ({}, 404)\n"
    )
    script = Script(files={"app.py": right.replace("int:", "")}, repairs={"app.py": right})

    run = build(tmp_path, script, "--roles", "coder", "--goal", goal)

    assert run.asked("GET /pens/1 gives 404, but must give 200") and "<int:id>" in run.read("app.py")


@pytest.mark.parametrize(
    ("route", "asked"),
    [("<id>", ["/pens/1"]), ("{pen_id}", ["/pens/1"]), ("<owner_id>", []), ("<id>/ink", []), ("<name>", [])],
)
def test_only_a_route_by_the_things_own_id_must_find_it(route, asked):
    goal = read_goal(
        f'POST /pens with {{}} returns 201 and {{"id": 1, "owner": {{"id": 7}}}}. GET /pens/{route} returns one.'
    )
    service = Surface(Plan(requirements=[], kind="service", files=[], entry="app.py"), None, {}, [])

    assert [case.title.split()[1] for case in found_cases(goal, service)] == asked
