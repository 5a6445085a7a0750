"""Finding a sentence model's files: in a folder, in the cache, or on the Hugging Face hub."""

import sys
from collections.abc import Collection
from pathlib import Path

from torhid.errors import TorhidError

#: all-MiniLM-L6-v2 (Apache-2.0), in the 8-bit ONNX form of 23 MB. A name may end in ``@revision``.
DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2@751bff37182d3f1213fa05d7196b954e230abad9"

TOKENIZER = "tokenizer.json"
POOLING = "1_Pooling/config.json"
_GRAPHS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_WEIGHTS = ("model.safetensors",)


def weights_in(folder: Path) -> Path | None:
    """Return the file to run a model from, if the folder has the model whole."""
    found = [folder / name for name in (*_GRAPHS, *_WEIGHTS) if (folder / name).is_file()]
    return found[0] if found and (folder / TOKENIZER).is_file() else None


def folder_of(model: str) -> Path:
    """Return the folder of a model. One from the hub is downloaded once, and never asked for again."""
    folder = Path(model).expanduser()
    if not folder.is_dir():
        folder = _cached(model) or _download(model)
    if weights_in(folder) is None:
        raise TorhidError(
            f"{model} is not a sentence model that torhid can run: it needs {TOKENIZER}, and either "
            f"{_GRAPHS[1]} or {_WEIGHTS[0]}."
        )
    return folder


def _cached(model: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    name, _, revision = model.partition("@")
    try:
        tokenizer = try_to_load_from_cache(name, TOKENIZER, revision=revision or None)
    except ValueError:
        raise TorhidError(
            f"The model {model!r} is neither a folder nor a name on the Hugging Face hub, such as owner/name."
        ) from None
    # The tokenizer is downloaded last, so a model that has it is whole.
    return Path(tokenizer).parent if isinstance(tokenizer, str) else None


def _download(model: str) -> Path:
    from huggingface_hub import hf_hub_download, list_repo_files

    name, _, revision = model.partition("@")
    print(f"Downloading the sentence model {name}. This is done once.", file=sys.stderr)
    try:
        for file in [*_needed(list_repo_files(name, revision=revision or None)), TOKENIZER]:
            path = hf_hub_download(name, file, revision=revision or None)
    except Exception as error:
        # The hub's client raises its HTTP library's errors as well as its own.
        raise TorhidError(
            f"Cannot download the sentence model {name} from huggingface.co ({type(error).__name__}). Check "
            "its name and the network, and try again. Or copy it from another machine and set model=FOLDER. "
            "Or set model=none to use words alone, which finds less of a theme. In a terminal, that is "
            "--set model=none."
        ) from error
    return Path(path).parent


def _needed(files: Collection[str]) -> list[str]:
    """Choose one form of the model from the many that a repository may hold, and never a pickle."""
    if graphs := [name for name in _GRAPHS if name in files]:
        return [name for name in (graphs[0], POOLING) if name in files]
    return [name for name in files if name != TOKENIZER and name.endswith((".json", ".safetensors"))]
