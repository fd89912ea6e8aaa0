"""A mistake in a `stages` protocol is refused on loading, with its file, field and cause."""

import pytest

import chamber

PECK = 'lit.top = "white", on = "top"'
WORK = f'stages.a = {{ {PECK}, food = 3, to = "end" }}'


def stage(fields):
    return f'stages.a = {{ lit.top = "white", to = "end", {fields} }}'


def rule(fields):
    return f'stages.a = {{ {PECK}, to = "end", when = [{{ {fields} }}] }}'


MISTAKES = [
    # Names that stand for nothing
    (f'stages.a = {{ {PECK}, to = "ned" }}', "stages.a.to", "did you mean 'end'"),
    (rule('on = "top", also_in = ["b"]'), "stages.a.when[0].also_in[0]", "is not a stage"),
    (stage('on = "tpo"'), "stages.a.on", "did you mean 'top'"),
    (stage('on = "house", lit.house = "red"'), "stages.a.on", "not a key or a colour"),
    (stage('on = "top", signal.tone = "red"'), "stages.a.signal.tone", "not a key or light"),
    (stage('on = "top", lit.left = "pink"'), "stages.a.lit.left", "'pink'"),
    (stage('on = "top", food = "$hoper"') + "\nvalues.hopper = 3", "stages.a.food", "'hopper'"),
    (stage('on = "top", schedule = "VI $mean s"'), "stages.a.schedule", "a whole value"),
    (stage('on = "top", shedule = "FR 2"'), "stages.a.shedule", "did you mean 'schedule'"),
    (f'{WORK}\nmeasure = "errors"', "measure", "no rule notes or counts"),
    (f"{WORK}\nvalues.rich = 3", "values.rich", "would do nothing"),
    (f'{WORK}\nchangeover_key = "lft"', "changeover_key", "did you mean 'left'"),
    # Values
    (stage('on = "top", schedule = "FR"'), "stages.a.schedule", "FR 10"),
    (stage('on = "top", chance = 50'), "stages.a.chance", "less than or equal to 1"),
    (stage('after = "3 secnds"'), "stages.a.after", "a duration"),
    (stage('after = "FI 3 s"'), "stages.a.after", "VT 60 s"),
    (stage('on = "top", food = true'), "stages.a.food", "a duration"),
    (stage('on = ["left", "right"]'), "stages.a.on", "a rule for each"),
    (stage('after = "$t"') + "\nlists.x.t = [1, -1]", "lists.x.t[1]", "used at stages.a.after"),
    # Lists and variables
    (f"{WORK}\nlists.x = {{ p = [1, 2], q = [1] }}", "lists.x", "p has 2, q has 1"),
    (f"{WORK}\nlists.x = {{ p = [1, 2], copies = [1] }}", "lists.x", "equal length"),
    (f"{WORK}\nlists.x = {{ p = [1], copies = [0] }}", "lists.x", "1 or more copies"),
    (f"{WORK}\nlists.x = {{ each = 2 }}", "lists.x", "needs a column"),
    (f'{WORK}\nlists.x = {{ p = [1], order = "crossed", each = 2 }}', "lists.x", "`each`"),
    (f"{WORK}\nlists = {{ x.p = [1], y.p = [2] }}", "lists.y.p", "also named"),
    (f"{WORK}\nlists.x.latency = [1]", "lists.x.latency", "logs already use"),
    (rule('on = "top", count = "p"') + "\nlists.x.p = [1]", "stages.a.when[0].count", "already"),
    (
        WORK
        + "".join(
            f'\nlists.{n} = {{ order = "crossed", copies = [99], {n} = [1] }}' for n in "xyz"
        ),
        "lists",
        "100,000 combinations",
    ),
    # Fields that do not go together
    (stage('on = "top", after = 1'), "stages.a", "not both"),
    (stage("food = 3"), "stages.a", "needs `on` or `after`"),
    (stage('after = 1, schedule = "VT 5 s"'), "stages.a", "give just one"),
    (rule('on = "food", food = 3'), "stages.a.when[0]", "food cannot bring food"),
    (stage('on = "top", amount = 2'), "stages.a", "time of its `food`"),
    (stage("after = 1, cod = 2"), "stages.a", "`on` a key"),
    (stage('on = "top", cod = 2'), "stages.a.cod", "would do nothing"),
    (stage('on = "top", dependent = true'), "stages.a", "interval schedule"),
    (stage('on = "top", dependent = true, schedule = "FR 2"'), "stages.a.schedule", "FI, VI"),
    # Keys that are not lit there
    (stage('on = "left"'), "stages.a.on", "no key 'left' is lit in the stage 'a'"),
    (stage('on = "red"'), "stages.a.on", "no red key is lit"),
    (stage('on = "left", signal.left = "red"'), "stages.a.on", "no key 'left' is lit"),
    (stage('on = "$k"') + '\nlists.x.k = ["top", "left"]', "lists.x.k[1]", "no key 'left'"),
    ('stages.a = { on = "any", to = "end" }', "stages.a.on", "no key is lit"),
    (f'{WORK}\nchangeover_key = "left"', "changeover_key", "never lit"),
    # Routes
    (f'{WORK}\nstages.b = {{ after = 1, to = "end" }}', "stages.b", "nothing reaches it"),
    (f'{WORK}\nstages.end = {{ after = 1, to = "a" }}', "stages.end", "taken"),
    (f"stages.a = {{ {PECK}, food = 3 }}", "stages.a", "has no way out"),
    ('stages = { a = { after = 1, to = "b" }, b = {} }', "stages.b", "has no way out"),
    (
        'stages = { a = { after = 1, to = "b" }, b = { after = 1, to = "a" } }',
        "stages.b",
        "no way out to the trial's end",
    ),
    (stage('after = "$t"') + "\nlists.x.t = [1, false]", "stages.a", "in row 2 of the list 'x'"),
    (rule('after = 0, to = "a"'), "stages.a", "no time passes in the loop a -> a"),
    (rule('after = "1 ms", to = "a"'), "stages.a", "no time passes"),
    (rule('after = 0, food = 0, to = "a"'), "stages.a", "no time passes"),
    (stage("after = 0"), "stages.a", "no time passes in the loop a -> end -> a"),
    (stage("after = 0, food = 0"), "stages.a", "no time passes in the loop a -> end -> a"),
]


def load(folder, settings, more=""):
    file = folder / "study.toml"
    file.write_text(f'procedure = "stages"\nend.time = 60\n[settings]\n{settings}\n{more}')
    return chamber.protocol(file)


@pytest.mark.parametrize(("settings", "field", "cause"), MISTAKES, ids=[m[2] for m in MISTAKES])
def test_a_mistake_is_refused_with_its_file_and_field(tmp_path, settings, field, cause):
    with pytest.raises(chamber.InputError) as refusal:
        load(tmp_path, settings)
    assert f"study.toml: settings.{field}: " in str(refusal.value)
    assert cause in str(refusal.value)


@pytest.mark.parametrize(
    ("owner", "place"), [("[[phases]]\n[[phases]]", "phases[1]"), ("[birds.P1]", "birds.P1")]
)
def test_a_mistake_of_one_phase_or_bird_is_laid_at_its_door(tmp_path, owner, place):
    settings = stage('on = "$key"') + '\nvalues.key = "top"'
    with pytest.raises(chamber.InputError) as refusal:
        load(tmp_path, settings, f'{owner}\nsettings.values.key = "left"')
    assert f"study.toml: {place}.settings.values.key: no key 'left'" in str(refusal.value)


def test_rules_that_name_too_many_rows_are_refused():
    rules = [{"after": "$t", "food": "$t", "amount": "$t", "to": "end"}] * 50
    settings = {"stages": {"a": {"when": rules}}, "lists": {"x": {"t": [1] * 1000}}}
    with pytest.raises(chamber.InputError, match="limit of 100,000 values"):
        chamber.protocol({"procedure": "stages", "settings": settings, "end": {"time": 1}})


def test_a_value_need_be_used_in_only_one_phase(tmp_path):
    phases = '[[phases]]\n[[phases]]\nsettings.stages.a.lit.top = "$novel"'
    protocol = load(tmp_path, WORK, f'{phases}\n[birds]\nP1.settings.values.novel = "blue"')
    run = chamber.simulate(protocol, "random", seed=1, engine="simpy")
    colours = run.events.query("event == 'light_on' and key == 'top'").groupby("session")["detail"]
    assert colours.first().tolist() == ["white", "blue"]
    assert chamber.protocol(run.headers[0]["protocol"]).only("phase 1")


@pytest.mark.parametrize(
    "settings",
    [
        stage("after = 0") + "\niti = 1",
        stage("after = 0, food = 1"),
        stage('after = "$t"') + "\nlists.x.t = [0, 1]",
        """
        lists.x = { there = ["b", "end"], back = ["end", "a"] }
        iti = 1
        stages = { a = { after = 0, to = "$there" }, b = { after = 0, to = "$back" } }
        """,
    ],
)
def test_moves_that_take_no_time_are_allowed_where_they_make_no_loop(tmp_path, settings):
    run = chamber.simulate(load(tmp_path, settings), "silent", engine="simpy")
    assert run.sessions["duration"].tolist() == [60]
