"""Running a sentence model on the word pieces of one passage."""

import json
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from torhid.errors import TorhidError
from torhid.meaning.files import POOLING

#: From a passage's word pieces, with the model's opening and closing marks, to its vector.
Runtime = Callable[[list[int]], NDArray[np.float32]]


def open_runtime(folder: Path, weights: Path) -> Runtime:
    """Load a model for one passage and one thread at a time.

    An 8-bit model takes its scales from all that it is given at once, so in a batch a post's vector would
    depend on the other posts.
    """
    return _onnx(folder, weights) if weights.suffix == ".onnx" else _torch(folder)


def _onnx(folder: Path, graph: Path) -> Runtime:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    wanted = [each.name for each in session.get_inputs()]
    output = session.get_outputs()[0].name
    pooling = json.loads((folder / POOLING).read_bytes()) if (folder / POOLING).is_file() else {}
    pooled = slice(1) if pooling.get("pooling_mode_cls_token") else slice(None)

    def run(pieces: list[int]) -> NDArray[np.float32]:
        ids = np.array([pieces], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        [states] = session.run([output], {name: inputs[name] for name in wanted})
        vector: NDArray[np.float32] = np.atleast_2d(states[0])[pooled].mean(axis=0)
        return vector

    return run


def _torch(folder: Path) -> Runtime:
    try:
        library, torch = import_module("sentence_transformers"), import_module("torch")
    except ImportError:
        raise TorhidError(
            "This model has no ONNX file, so it needs PyTorch. Install torhid with its torch extra: "
            "'.[torch]'. Or choose a copy of the model that has one."
        ) from None
    model = library.SentenceTransformer(str(folder), device="cpu", local_files_only=True).eval()

    def run(pieces: list[int]) -> NDArray[np.float32]:
        torch.set_num_threads(1)
        ids = torch.tensor([pieces])
        with torch.inference_mode():
            outputs = model({"input_ids": ids, "attention_mask": torch.ones_like(ids)})
        vector: NDArray[np.float32] = outputs["sentence_embedding"][0].numpy()
        return vector

    return run
