"""The YAML files in ``experiments/``, each of which names a notebook and its parameters."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Self

import yaml

from torhid.errors import TorhidError

FORMAT_VERSION = 1
_KEYS = ("title", "notebook", "parameters", "quick", "format_version")
# YAML drops these without a word, as comments: a tag after other content, or alone on its line.
_UNQUOTED_TAG = re.compile(
    r"""^(?:(?=\s*[^#\s])(?:[^#"']|"[^"]*"|'[^']*')*[\s\[,]|\s+(?=#\w+,?\s*$))(#\w+)"""
)


def find_experiments(root: Path, names: Sequence[str] = ()) -> list[Path]:
    """Return the files of the named experiments, or of all. A name may hold wildcards, or be the file's."""
    files = sorted(file for file in (root / "experiments").iterdir() if file.suffix in (".yml", ".yaml"))
    stems = [file.stem for file in files]
    if not files:
        raise TorhidError(f"{root / 'experiments'} holds no YAML file. `torhid init` writes the theses' own.")
    if twice := sorted({stem for stem in stems if stems.count(stem) > 1}):
        raise TorhidError(f"{twice[0]}.yml and {twice[0]}.yaml would share their results. Rename one.")
    chosen = []
    for name in names or ["*"]:
        pattern = re.sub(r"\.ya?ml$", "", Path(name).name)
        matches = [file for file in files if fnmatchcase(file.stem, pattern)]
        if not matches:
            advice = _advice(pattern, stems, "`torhid reproduce --list` names them.")
            raise TorhidError(f"There is no experiment {name!r}. {advice}")
        chosen += matches
    return list(dict.fromkeys(chosen))


@dataclass(frozen=True)
class ExperimentFile:
    """One experiment. `quick` overrides `parameters` in a quick run, or is None if it has no quick run."""

    title: str
    notebook: Path
    parameters: dict[str, Any]
    quick: dict[str, Any] | None
    has_switch: bool

    def parameters_for(self, quick: bool) -> dict[str, Any]:
        """Return what to give the notebook. Its full grid is run unless the run is quick or the file says."""
        switch = {"full": not quick} if self.has_switch else {}
        return switch | self.parameters | (switch | (self.quick or {}) if quick else {})

    @classmethod
    def read(cls, file: Path) -> Self:
        """Read a YAML file, and check it against its notebook."""
        content = _load(file)
        if content.get("format_version", FORMAT_VERSION) != FORMAT_VERSION:
            raise TorhidError(f"{file.name} was written for a newer torhid. Upgrade torhid to run it.")
        for key in content:
            if key not in _KEYS:
                raise TorhidError(
                    f"{file.name} has the key {key!r}. Put it under `parameters:`, or remove it."
                )
        notebook = file.parent.parent / "notebooks" / str(content.get("notebook"))
        if not notebook.is_file():
            raise TorhidError(f"{file.name} must name a file in notebooks/; {notebook.name} is not one.")
        parameters, quick = content.get("parameters") or {}, content.get("quick", False)
        if not isinstance(parameters, dict) or not (quick is False or isinstance(quick, dict)):
            raise TorhidError(f"In {file.name}, `parameters` and `quick` must hold lines like `name: value`.")
        known = [name for name in _parameters_of(notebook) if name != "out"]
        for name in {**parameters, **(quick or {})}:
            if name not in known:
                advice = _advice(str(name), known, f"It can set: {', '.join(known)}.")
                raise TorhidError(f"{file.name} cannot set {name!r} in {notebook.name}. {advice}")
        title = str(content.get("title", ""))
        return cls(title, notebook, parameters, None if quick is False else quick, "full" in known)


def _load(file: Path) -> dict[str, Any]:
    from papermill.iorw import NoDatesSafeLoader

    try:
        text = file.read_text("utf-8-sig")
        for number, line in enumerate(text.splitlines(), 1):
            if tag := _UNQUOTED_TAG.match(line):
                raise TorhidError(
                    f"{file.name}, line {number}: YAML reads {tag[1]} as a comment. Put the whole value in "
                    f'quotes, like "{tag[1]}", or a space after the # of a comment.'
                )
        content = yaml.load(text, NoDatesSafeLoader)
    except (yaml.YAMLError, UnicodeDecodeError) as error:
        raise TorhidError(f"{file.name} is not YAML in UTF-8: {' '.join(str(error).split())}") from None
    if not isinstance(content, dict):
        raise TorhidError(f"{file.name} must have the keys `notebook:` and `parameters:`.")
    return content


def _parameters_of(notebook: Path) -> list[str]:
    from nbformat import ValidationError
    from papermill import inspect_notebook

    try:
        return list(inspect_notebook(notebook))
    except (ValueError, ValidationError) as error:
        raise TorhidError(f"Cannot read the parameters of {notebook.name}: {error}") from None


def _advice(name: str, known: Sequence[str], otherwise: str) -> str:
    close = get_close_matches(name, known, 1)
    return f"Did you mean {close[0]}?" if close else otherwise
