"""An embedding model on Hugging Face, packed as a bundle for `web/models/embedding/worker.js`."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pagelm._core.errors import InputError
from pagelm._site.models import bundle
from pagelm._site.models.repository import RepositorySource
from pagelm._site.models.source import Plan, Progress, versioned_name

# Part of the file's name: raise it when the same repository would be packed differently.
FORMAT_VERSION = 1

_GRAPH = "onnx/model_quantized.onnx"
_CHECKPOINT = "model.safetensors"
_TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json")
_REQUIRED_FILES = ("config.json", *_TOKENIZER_FILES)
_MODULES, _POOLING, _LIMITS = "modules.json", "1_Pooling/config.json", "sentence_bert_config.json"
_KNOWN_MODULES = {"Transformer", "Pooling", "Normalize"}
# sentence-transformers has two spellings of each.
_POOLINGS = {"mean_tokens": "mean", "cls_token": "cls", "max_tokens": "max"}
# These were trained with a prefix on every text, which their files do not mention. This one of
# their two is for comparing texts with each other.
_E5, _E5_PREFIX = re.compile(r"(?<![a-z0-9])e5(?![a-z0-9])", re.IGNORECASE), "query: "


class EmbeddingSource(RepositorySource):
    def __init__(self, repository: str, cache_dir: Path) -> None:
        super().__init__(repository, f"embedding:{repository}", cache_dir)
        self._prefix = {"prefix": _E5_PREFIX} if _E5.search(self.name) else {}

    def _look_up(self, scratch: Path) -> Plan:
        revision, files = self._repository.latest()
        if missing := [name for name in _REQUIRED_FILES if name not in files]:
            raise self._unsupported(f"it has no {missing[0]}")
        wanted = [name for name in (*_REQUIRED_FILES, _MODULES, _POOLING, _LIMITS) if name in files]
        self._repository.download(wanted, revision, scratch)
        with self._reading():
            _settings(scratch)
            if _GRAPH in files:
                weights, size = _GRAPH, self._repository.size(_GRAPH, revision)
            elif _CHECKPOINT in files and _MODULES in files:
                from pagelm._site.models.bert import Bert

                weights, size = _CHECKPOINT, Bert(_read(scratch, "config.json")).graph_size()
            else:
                raise ValueError(f"it has neither {_GRAPH} nor {_CHECKPOINT} with {_MODULES}")
        size = size and size + sum((scratch / name).stat().st_size for name in _TOKENIZER_FILES)
        return Plan(self._file_name(revision), size, revision, (*wanted, weights))

    def _is_current(self, plan: Plan) -> bool:
        return plan.file_name == self._file_name(plan.revision)

    def _fetch(self, plan: Plan, scratch: Path, on_progress: Progress) -> Path:
        self._repository.download(plan.files, plan.revision, scratch, on_progress)
        with self._reading():
            if _GRAPH in plan.files:
                graph = (scratch / _GRAPH).read_bytes()
            else:
                from pagelm._site.models.bert import Bert

                on_progress(f"Converting {self.name}")
                graph = Bert(_read(scratch, "config.json")).graph(scratch / _CHECKPOINT)
            members = [(name, (scratch / name).read_bytes()) for name in _TOKENIZER_FILES]
            target = scratch / plan.file_name
            settings = _settings(scratch) | self._prefix
            bundle.write_bundle(target, settings, [*members, ("model.onnx", graph)])
        return target

    def _file_name(self, revision: str) -> str:
        version = (self._repository.name, revision, "embedding", FORMAT_VERSION)
        return versioned_name(self.name, *version, *self._prefix.values()) + bundle.SUFFIX

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except KeyError as error:
            raise self._unsupported(f"its files lack {error}") from error
        except (json.JSONDecodeError, TypeError, AttributeError) as error:
            raise self._unsupported(f"its files are damaged ({error})") from error
        except ValueError as error:
            raise self._unsupported(str(error)) from error

    def _unsupported(self, cause: str) -> InputError:
        return InputError(
            f"Cannot use {self._repository.name} as the embedding model: {cause}. Name a "
            "sentence-transformers model of the BERT architecture."
        )


def _settings(folder: Path) -> dict[str, Any]:
    """What the page needs to know. A model that it would run wrongly raises `ValueError`."""
    config, limits = _read(folder, "config.json"), _read(folder, _LIMITS)
    if config.get("model_type") != "bert":
        raise ValueError(f"its architecture is {config.get('model_type')}, not BERT")
    modules = {module["type"].rpartition(".")[2] for module in _read(folder, _MODULES)}
    if unknown := sorted(modules - _KNOWN_MODULES):
        raise ValueError(f"it has a {unknown[0]} module")
    # A model has more positions than it was trained to use.
    positions = config["max_position_embeddings"]
    truncation = _read(folder, "tokenizer.json").get("truncation") or {}
    trained = limits.get("max_seq_length") or truncation.get("max_length") or positions
    return {
        "kind": "embedding",
        "window": min(trained, positions),
        "pooling": _pooling(_read(folder, _POOLING)),
        "lowercase": bool(limits.get("do_lower_case")),
    }


def _pooling(options: dict[str, Any]) -> str:
    prefix = "pooling_mode_"
    flags = [key.removeprefix(prefix) for key in options if key.startswith(prefix) and options[key]]
    mode = options.get("pooling_mode") or " and ".join(flags) or "mean"
    mode = _POOLINGS.get(str(mode), str(mode))
    if mode not in _POOLINGS.values():
        raise ValueError(f"it pools by {mode}")
    return mode


def _read(folder: Path, name: str) -> Any:
    return json.loads((folder / name).read_bytes()) if (folder / name).exists() else {}
