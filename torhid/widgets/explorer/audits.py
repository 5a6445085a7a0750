"""The audits of the result on show. They are tasks like any other, which the app and notebook 04 open too."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from torhid import labels
from torhid.errors import TorhidError
from torhid.evaluation.audit import Audit
from torhid.expansion import Topic
from torhid.labels.task_file import TASK_FILE, check_size, home
from torhid.study_folder import numbered
from torhid.topic.study import STUDY_FILE, save_study


def _audits_of_seed(topic: Topic) -> Iterator[labels.Task]:
    for file in sorted(home().glob(f"*/{TASK_FILE}")):
        # The list of tasks says what is wrong with one that is damaged.
        with suppress(TorhidError):
            task = labels.Task(file)
            if task.is_audit and task.definition["design"]["seed"] == str(topic.request.seed):
                yield task


def audit_of(topic: Topic, size: int | None = None) -> Audit | None:
    """Find the audit that sampled this very dataset, and add to its sample if that is under `size`."""
    for task in _audits_of_seed(topic):
        state = task.definition["design"]["random_state"]
        with suppress(TorhidError):
            return Audit(task.folder, topic, size, random_state=state)
    return None


def start_audit(topic: Topic, size: int, about: str, codebook: str) -> None:
    """Draw an audit, or enlarge it. Its folder gets a copy of the study, which no later decision changes."""
    check_size(size)
    if (audit := audit_of(topic)) is not None:
        if size <= len(audit.task.sample):
            raise TorhidError(
                f"The audit has {len(audit.task.sample):,} posts. To draw more, give a larger number."
            )
        audit_of(topic, size)
        return
    names = numbered(labels.name_for(topic.archive, str(topic.request.seed), "audit"))
    name = next(name for name in names if not labels.exists(name))
    scheme = replace(labels.POSTS, codebook=codebook.strip())
    audit = Audit(name, topic, size, about=about.strip() or None, scheme=scheme)
    save_study(topic, audit.task.folder)


def audit_view(topic: Topic) -> dict[str, Any]:
    """Describe the dataset's `audit`, and the `others` of its seed with the studies that they judge."""
    audit = audit_of(topic)
    others = [
        {"name": task.name, "progress": task.progress(), "study": str(task.folder / STUDY_FILE)}
        for task in _audits_of_seed(topic)
        if (audit is None or task.name != audit.task.name) and (task.folder / STUDY_FILE).exists()
    ]
    if audit is None:
        return {"others": others}
    table = audit.table().reset_index(names="")
    described = {
        "name": audit.task.name,
        "size": len(audit.task.sample),
        "progress": audit.task.progress(),
        "disputed": audit.task.open_disputes(),
        "notes": audit.notes(),
        "table": [list(table.columns), *table.to_numpy().tolist()] if audit.labelled else [],
        "paragraph": _paragraph(audit),
    }
    return {"audit": described, "others": others}


def _paragraph(audit: Audit) -> str:
    return audit.methods() if audit.labelled == len(audit.task) else ""


def write_audit(topic: Topic, folder: Path) -> None:
    """Write the figures, the paragraph and the labelled posts of the dataset's audit, if it has labels."""
    audit = audit_of(topic)
    if audit is not None and audit.labelled:
        folder.mkdir()
        (folder / "audit.txt").write_text(f"{audit!r}\n\n{_paragraph(audit)}\n", "utf-8")
        audit.report().to_csv(folder / "figures.csv", index=False)
        labels.write_table(audit.task, topic.archive, folder / "labels.xlsx")
