"""Where a study's files are. A full path often names its owner, so a study never holds one.

It has each file's name and, within one project, the way to it. The full paths stay on the machine that
saved the study, in the user's cache.
"""

import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from os.path import commonpath, relpath
from pathlib import Path, PurePath, PureWindowsPath
from tempfile import gettempdir
from typing import Any

from platformdirs import user_cache_path
from xxhash import xxh3_128_hexdigest

from torhid.atomic import replacing


def without_paths(study: dict[str, Any]) -> dict[str, Any]:
    """Keep only the names of a study's files and folders."""
    files = [
        {"path": name_of(file["path"]), "checksum": file["checksum"]} for file in study["input"]["files"]
    ]
    notices = without_folders(study.get("notices", []), [file["path"] for file in study["input"]["files"]])
    settings = named_settings(study["settings"])
    for name, value in study["settings"].items():
        if value != settings[name]:
            notices = [notice.replace(value, settings[name]) for notice in notices]
    return study | {"settings": settings, "notices": notices, "input": study["input"] | {"files": files}}


def without_folders(notices: Iterable[str], inputs: Iterable[str]) -> list[str]:
    """Cut the folders of these inputs from the paths that notices quote."""
    ways = (Path(each) for each in inputs if Path(each).is_absolute())
    folders = {f"{way.parent}{os.sep}" for way in ways if way.parent != Path(way.anchor)}
    pattern = "|".join(map(re.escape, sorted(folders, key=len, reverse=True)))
    return [re.sub(pattern, "", notice) for notice in notices]


def as_seen_from(folder: Path, study: dict[str, Any]) -> dict[str, Any]:
    """Turn a study with full paths into one to save in `folder`, and remember those paths."""
    paths = [file["path"] for file in study["input"]["files"]]
    saved = without_paths(study)
    for file, path in zip(saved["input"]["files"], map(Path, paths), strict=True):
        if _in_one_project(path, folder.resolve()):
            file["relative"] = Path(relpath(path, folder.resolve())).as_posix()
    folders = _path_settings(_anchored(study["settings"]))
    if paths or folders:
        # Without the note, a rerun only has to be told where the posts are.
        with suppress(OSError):
            _note(saved).parent.mkdir(parents=True, exist_ok=True)
            with replacing(_note(saved)) as note:
                note.write(json.dumps({"files": paths, "settings": folders}).encode())
    return saved


def places(study: dict[str, Any], folder: Path) -> list[list[Path]]:
    """List where each input of a study in `folder` may be, the likeliest place first."""
    found = []
    for number, file in enumerate(study["input"]["files"]):
        relative = [folder / file["relative"]] if "relative" in file else []
        noted = map(Path, _remembered(study)["files"][number : number + 1])
        found.append([*relative, *noted, folder / file["path"], Path(file["path"])])
    return found


def full_settings(study: dict[str, Any]) -> dict[str, Any]:
    """Return a study's settings, with the full paths of those that name a folder."""
    return {**study["settings"], **_remembered(study)["settings"]}


def named_settings(settings: dict[str, Any]) -> dict[str, Any]:
    """Keep only the name of each setting that is a folder."""
    return settings | {name: name_of(path) for name, path in _path_settings(_anchored(settings)).items()}


def name_of(path: str) -> str:
    """Return the last part of a path that any system wrote."""
    return PureWindowsPath(path).name


def _anchored(settings: dict[str, Any]) -> dict[str, Any]:
    """Give in full each setting that is a way to a folder, such as ``../models/mine`` or ``~/mine``."""
    full = dict(settings)
    for name, value in settings.items():
        with suppress(OSError, RuntimeError):
            if isinstance(value, str) and name_of(value) != value and Path(value).expanduser().is_dir():
                full[name] = str(Path(value).expanduser().resolve())
    return full


def _path_settings(settings: dict[str, Any]) -> dict[str, str]:
    texts = {name: value for name, value in settings.items() if isinstance(value, str)}
    return {name: text for name, text in texts.items() if PurePath(text).root or PureWindowsPath(text).drive}


def _in_one_project(path: Path, folder: Path) -> bool:
    """Whether the way from `folder` to `path` is less than the full path by another spelling."""
    if path.anchor != folder.anchor:
        return False
    fork = Path(commonpath([path, folder]))
    everyones = (Path(path.anchor), *Path.home().resolve().parents, Path(gettempdir()).resolve())
    return fork == path.parent or fork not in everyones


def _note(study: dict[str, Any]) -> Path:
    names = [file["path"] for file in study["input"]["files"]]
    key = json.dumps([study["input"]["digest"], names, study["settings"]], sort_keys=True)
    return user_cache_path("torhid") / "paths" / f"{xxh3_128_hexdigest(key.encode())}.json"


def _remembered(study: dict[str, Any]) -> Any:
    try:
        return json.loads(_note(study).read_bytes())
    except (OSError, ValueError):
        return {"files": [], "settings": {}}
