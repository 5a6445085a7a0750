import pytest

import torhid
from torhid.labels import Task, draw_posts
from torhid.widgets import Labeller, Settler


@pytest.fixture(scope="module")
def archive():
    return torhid.sample()


@pytest.fixture
def task(tmp_path, archive):
    return draw_posts(tmp_path / "t", archive, "#preterm", 4)


class Tab:
    """A browser tab's side of the talk with a widget."""

    def __init__(self, widget, remembers=None):
        self.widget, self.replies = widget, []
        self.sit(remembers, chosen=False)

    def send(self, **request):
        self.widget.send = self.hear
        self.widget._handle_custom_msg({"tab": id(self), **request}, [])

    def hear(self, reply):
        self.replies.append(reply)
        self.screen = reply.get("screen")

    def sit(self, name, chosen=True):
        self.send(action="sit", name=name, chosen=chosen)
        return self.replies[-1]


def ask(tab, action, label=None, note="", turn=None):
    shown = tab.screen.get("item", {}).get("id")
    tab.send(turn=tab.screen["turn"] if turn is None else turn, action=action, label=label, note=note)
    return shown


def saved(task):
    return {item: each.label for item, each in Task(task.folder).log("ana").decisions.items()}


def test_an_answer_is_on_disk_before_the_screen_changes(task, archive):
    tab, seen = Tab(Labeller(task, archive, "ana")), []
    tab.hear = lambda _: seen.append(saved(task))
    item = ask(tab, "label", "relevant")
    assert seen == [{item: "relevant"}]


def test_a_late_request_or_a_failed_write_says_so_and_stays_put(task, archive):
    tab = Tab(Labeller(task, archive, "ana"))
    first = ask(tab, "label", "relevant")
    second = ask(tab, "label", "irrelevant", turn=0)
    assert tab.screen["error"].startswith("Not saved") and saved(task) == {first: "relevant"}
    path = task.log("ana").path
    path.unlink()
    path.mkdir()
    ask(tab, "label", "irrelevant")
    assert tab.screen["error"].startswith("Not saved") and tab.screen["item"]["id"] == second


def test_undo_restores_the_answer_before_and_works_after_a_restart(task, archive):
    tab = Tab(Labeller(task, archive, "ana"))
    first, second = ask(tab, "label", "relevant"), ask(tab, "label", "relevant")
    ask(tab, "back")
    ask(tab, "label", "irrelevant")
    ask(tab, "undo")
    assert saved(task) == {first: "relevant", second: "relevant"} and tab.screen["label"] == "relevant"
    tab = Tab(Labeller(task, archive, "ana"))
    ask(tab, "undo")
    assert saved(task) == {first: "relevant"} and tab.screen["item"]["id"] == second


def test_no_item_is_skipped_and_a_later_note_is_kept(task, archive):
    tab = Tab(Labeller(task, archive, "ana"))
    assert ask(tab, "forward") == ask(tab, "back") == tab.screen["item"]["id"]
    for _ in range(5):
        ask(tab, "label", "unsure")
    assert "item" not in tab.screen and len(saved(task)) == 4
    ask(tab, "back")
    item = ask(tab, "back", note="on second thoughts")
    assert task.log("ana").decisions[item].note == "on second thoughts"


def test_two_tabs_share_the_work(task, archive):
    one, other = (Tab(Labeller(Task(task.folder), archive, "ana")) for _ in range(2))
    done = {ask(one, "label", "relevant") for _ in range(3)}
    ask(other, "label", "relevant")
    assert other.screen["done"] == 3 and other.screen["item"]["id"] not in done


def test_labelling_is_blind_and_settling_is_not(task, archive):
    ids = list(task.sample)
    task.log("ben").record_all((item, "irrelevant", "his reason") for item in ids)
    tab = Tab(Labeller(task, archive, "ana"))
    assert "his reason" not in str((tab.replies, tab.widget.get_state())) and "label" not in tab.screen
    assert tab.screen["item"]["text"] not in repr(tab.widget)
    task.log("ana").record_all((item, "relevant" if item == ids[0] else "irrelevant", "") for item in ids)
    settler = Tab(Settler(task, archive, "Ana and Ben"))
    assert settler.screen["total"] == 1 and settler.screen["votes"][1]["note"] == "his reason"
    ask(settler, "label", "relevant")
    assert task.relevance(archive) == {item: item == ids[0] for item in ids}
    assert task.settlements().decisions[ids[0]].by == "ana-and-ben"


def test_a_name_given_in_code_never_passes_to_another_tab(task, archive):
    widget = Labeller(task, archive, "Ana")
    first, second, reloaded = Tab(widget), Tab(widget), Tab(widget, remembers="Ben")
    assert (first.replies[0]["name"], second.screen, reloaded.replies[0]["name"]) == ("Ana", None, "Ben")
    assert "Give the annotator's name" in second.sit("")["error"]
    in_doubt = Tab(Labeller(task, archive, "Ana"), remembers="Ben")
    assert in_doubt.replies[0]["names"] == ["Ben", "Ana"] and in_doubt.screen is None
    ask(reloaded, "label", "relevant")
    assert task.annotators == ["ben"]


def test_a_note_on_an_open_item_outlasts_the_sitting(task, archive):
    tab = Tab(Labeller(task, archive, "ana"))
    tab.send(action="jot", item=tab.screen["item"]["id"], note="ask Ben")
    again = Tab(Labeller(task, archive, "ana")).screen
    assert (again["note"], again["done"], "label" in again) == ("ask Ben", 0, False)
