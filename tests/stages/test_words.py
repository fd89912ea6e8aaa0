"""A `stages` protocol in the words of a Method section, and as a diagram."""

import tomllib

import pytest
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch
from stages.random_stages import Author

import chamber
from chamber.checking.output.diagram import diagrams
from chamber.checking.output.method import in_plain_words


def words(name, **changes):
    return " ".join(in_plain_words(chamber.protocol(name, changes)))


@pytest.mark.parametrize(
    ("name", "said"),
    [
        (
            "second-order",
            "When a peck on the top key completes FI 15 s, the trial moves to 'brief'",
        ),
        ("second-order", "top is lit white as a signal only"),
        (
            "second-order",
            "(carried over between visits), food comes for 4 s and the trial ends. Otherwise",
        ),
        ("go-no-go", "at random, without replacement: 1, green (twice); 0, red (twice)."),
        ("go-no-go", "The interval between trials is 5 s."),
        ("findley", "A peck on the left key starts the changeover delay."),
        ("davison-baum", "(with a changeover delay of 2 s; scheduled dependently; carried over"),
        ("midsession-reversal", "Each block of 40 trials takes its `pays`"),
        ("added-food", "On trials that have `added`, with no peck needed, on VT 30 s"),
        (
            "added-food",
            "differs from 'baseline' as follows. In 'blackout', all is dark.",
        ),
        ("resurgence", "A peck on the right key is on extinction."),
        ("timeout-punishment", "with probability 0.05, `timeouts` goes up by 1"),
    ],
)
def test_the_words_say_what_the_file_does(name, said):
    assert said in words(name)


def test_each_birds_design_is_given():
    birds = {
        "P1": {"phases": ["training", "extinction", "training"]},
        "P2": {"end": {"time": "10 min"}, "settings": {"iti": "5 s"}},
    }
    said = words("resurgence", birds=birds)
    assert "P1: phases 'training', then 'extinction', then 'training'." in said
    assert "P2: iti 5 s; end.time 10 min." in said


def test_show_gives_the_words_as_comments_so_that_it_still_prints_a_protocol(cli):
    shown = cli("show", "go-no-go").stdout
    assert "# In 'timeout', all is dark. After 15 s, the trial ends." in shown
    assert words(tomllib.loads(shown)) == words("go-no-go")


def test_the_diagram_has_every_stage_and_an_arrow_to_each():
    (figure,) = diagrams(chamber.protocol("five-choice"))
    figure.draw((canvas := Figure((11.4, 2.8))).subplots())
    page = canvas.axes[-1]
    titles = [text for text in page.texts if text.get_weight() == "bold"]
    names = ["ready", "wait", "stimulus", "hold", "timeout", "end"]
    assert [title.get_text().split()[0] for title in titles] == names
    arrows = [patch for patch in page.patches if isinstance(patch, FancyArrowPatch)]
    assert len(arrows) == len(names)
    ends = sorted({line.get_ydata()[-1] for line in page.lines})
    assert ends == pytest.approx([title.get_position()[1] for title in titles])


def test_phases_that_differ_get_a_diagram_each():
    assert len(list(diagrams(chamber.protocol("resurgence")))) == 3
    assert not list(diagrams(chamber.protocol("variable-interval")))


def test_any_protocol_that_loads_has_words_for_each_stage():
    for seed in range(50):
        try:
            protocol = chamber.protocol(Author(seed).protocol())
        except chamber.InputError:
            continue
        said = " ".join(in_plain_words(protocol))
        assert all(f"In '{name}', " in said for name in protocol.phases[0].settings.stages)
        assert "$" not in said and "None" not in said
        assert len(list(diagrams(protocol))) == 1
