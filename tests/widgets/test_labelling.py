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


def ask(widget, action, label=None, note="", turn=None):
    shown = widget.screen.get("item", {}).get("id")
    request = {
        "turn": widget.screen["turn"] if turn is None else turn,
        "action": action,
        "label": label,
        "note": note,
    }
    widget._handle_custom_msg(request, [])
    return shown


def saved(task):
    return {item: each.label for item, each in Task(task.folder).log("ana").decisions.items()}


def test_an_answer_is_on_disk_before_the_screen_changes(task, archive):
    widget, seen = Labeller(task, archive, "ana"), []
    widget.observe(lambda _: seen.append(saved(task)), "screen")
    item = ask(widget, "label", "relevant")
    assert seen == [{item: "relevant"}]


def test_a_late_request_or_a_failed_write_says_so_and_stays_put(task, archive):
    widget = Labeller(task, archive, "ana")
    first = ask(widget, "label", "relevant")
    second = ask(widget, "label", "irrelevant", turn=0)
    assert widget.screen["error"].startswith("Not saved") and saved(task) == {first: "relevant"}
    path = task.log("ana").path
    path.unlink()
    path.mkdir()
    ask(widget, "label", "irrelevant")
    assert widget.screen["error"].startswith("Not saved") and widget.screen["item"]["id"] == second


def test_undo_restores_the_answer_before_and_works_after_a_restart(task, archive):
    widget = Labeller(task, archive, "ana")
    first, second = ask(widget, "label", "relevant"), ask(widget, "label", "relevant")
    ask(widget, "back")
    ask(widget, "label", "irrelevant")
    ask(widget, "undo")
    assert saved(task) == {first: "relevant", second: "relevant"} and widget.screen["label"] == "relevant"
    widget = Labeller(task, archive, "ana")
    ask(widget, "undo")
    assert saved(task) == {first: "relevant"} and widget.screen["item"]["id"] == second


def test_no_item_is_skipped_and_a_later_note_is_kept(task, archive):
    widget = Labeller(task, archive, "ana")
    assert ask(widget, "forward") == ask(widget, "back") == widget.screen["item"]["id"]
    for _ in range(5):
        ask(widget, "label", "unsure")
    assert "item" not in widget.screen and len(saved(task)) == 4
    ask(widget, "back")
    item = ask(widget, "back", note="on second thoughts")
    assert task.log("ana").decisions[item].note == "on second thoughts"


def test_two_tabs_share_the_work(task, archive):
    one, other = (Labeller(Task(task.folder), archive, "ana") for _ in range(2))
    done = {ask(one, "label", "relevant") for _ in range(3)}
    ask(other, "label", "relevant")
    assert other.screen["done"] == 3 and other.screen["item"]["id"] not in done


def test_labelling_is_blind_and_settling_is_not(task, archive):
    ids = list(task.sample)
    task.log("ben").record_all((item, "irrelevant", "his reason") for item in ids)
    widget = Labeller(task, archive, "ana")
    assert "his reason" not in str(widget.get_state()) and "label" not in widget.screen
    assert widget.screen["item"]["text"] not in repr(widget)
    task.log("ana").record_all((item, "relevant" if item == ids[0] else "irrelevant", "") for item in ids)
    settler = Settler(task, archive, "Ana and Ben")
    assert settler.screen["total"] == 1 and settler.screen["votes"][1]["note"] == "his reason"
    ask(settler, "label", "relevant")
    assert task.relevance(archive) == {item: item == ids[0] for item in ids}
    assert task.settlements().decisions[ids[0]].by == "ana-and-ben"
