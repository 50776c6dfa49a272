"""The process that fetches a model from Hugging Face: `download NAME`. Events go to stdout, a failure to stderr."""

import io
import re
import shutil
import sys
from pathlib import Path
from typing import Any

import httpx2
from filelock import FileLock
from huggingface_hub import (
    constants,
    get_hf_file_metadata,
    hf_hub_download,
    hf_hub_url,
    model_info,
    try_to_load_from_cache,
)
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.file_download import repo_folder_name
from tqdm import tqdm

from swarm.backends.servers.models import REFUSED, downloaded, record_path
from swarm.core.events import Activity, Event, Notice
from swarm.core.files import write_atomic

# A limit of years, as people set it to mean "none", overflows the timer of the hub's client.
constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 24 * 3600)

CACHE = Path(constants.HF_HUB_CACHE)
USUAL_QUANTISATIONS = ["Q4_K_M", "Q5_K_M", "Q4_K_S", "Q6_K", "Q4_0", "Q8_0", ""]
CONVERTIBLE = "HuggingFaceTB/SmolLM2-"
SOURCE_FILES = ["model.safetensors", "config.json", "tokenizer.json", "tokenizer_config.json"]
_PART = re.compile(r"-\d{5}-of-\d{5}(?=\.gguf$)")


class Unavailable(Exception):
    pass


def pick_gguf(files: list[str], quantisation: str) -> list[str]:
    """One whole file if there is one, or else the parts of a split one, in order."""
    models = sorted(file for file in files if file.endswith(".gguf") and "mmproj" not in file)
    for wanted in [quantisation] if quantisation else USUAL_QUANTISATIONS:
        ending = re.compile(rf"(?i)(?<![a-z0-9]){re.escape(wanted)}\.gguf$" if wanted else "")
        matching = [file for file in models if ending.search(_PART.sub("", file))]
        if matching:
            best = min(matching, key=len)
            return [file for file in matching if file == best or _PART.sub("-", file) == _PART.sub("-", best)]
    return []


def fetch(name: str) -> Path:
    repository, _, quantisation = name.partition(":")
    files = [file.rfilename for file in model_info(repository, timeout=30).siblings or []]
    if parts := pick_gguf(files, quantisation):
        return _download(repository, parts)
    if not (repository.startswith(CONVERTIBLE) and set(SOURCE_FILES) <= set(files)):
        raise Unavailable(f"it has no {quantisation or 'GGUF'} file.")

    from swarm.backends.servers.convert import convert

    weights = _download(repository, SOURCE_FILES)
    title = repository.split("/")[1]
    target = record_path(name).with_name(f"{title}-Q8_0.gguf")
    _require_room(target.parent, weights.stat().st_size * 17 // 32)  # 16 bits a weight become 8.5
    _say(Notice(text=f"Converting {title} to GGUF, which is done once."))
    for fraction in convert(weights.parent, title, target):
        _say(Activity(phase="loading", fraction=fraction, detail=f"converting {title}"))
    return target


def _download(repository: str, files: list[str]) -> Path:
    """Into Hugging Face's own cache, where other tools find it too. Returns the first file."""
    missing = {
        file: get_hf_file_metadata(hf_hub_url(repository, file), timeout=constants.HF_HUB_ETAG_TIMEOUT)
        for file in files
        if not isinstance(try_to_load_from_cache(repository, file), str)
    }
    if missing:
        for metadata in missing.values():
            _clear_leftovers(repository, metadata.etag)
        total = sum(metadata.size or 0 for metadata in missing.values())
        _require_room(CACHE, total)
        _say(Notice(text=f"Downloading {repository} ({_size(total)}) from Hugging Face to {CACHE}."))
        done = 0
        for file, metadata in missing.items():
            hf_hub_download(repository, file, tqdm_class=_progress_bar(repository, done, total))
            done += metadata.size or 0
    # From one revision, in case the repository has changed since some were cached.
    paths = [hf_hub_download(repository, file) for file in files]
    return Path(paths[0])


def _progress_bar(repository: str, before: int, total: int) -> Any:
    """The hub's client may drive two bars for one file, so the one that is furthest counts."""
    furthest = -1.0

    class Bar(tqdm):  # type: ignore[type-arg]
        def __init__(self, **options: Any) -> None:
            options.update(file=io.StringIO(), disable=False)
            super().__init__(**options)

        def display(self, *_: Any, **__: Any) -> None:
            nonlocal furthest
            if total and (done := min(total, before + self.n)) > furthest:
                furthest = done
                detail = f"{repository}, {_size(done)} of {_size(total)}"
                _say(Activity(phase="downloading", fraction=done / total, detail=detail))

    return Bar


def _clear_leftovers(repository: str, etag: str | None) -> None:
    """The hub's client neither resumes nor deletes what a killed download left, which can be many gigabytes."""
    folder = repo_folder_name(repo_id=repository, repo_type="model")
    with FileLock(CACHE / ".locks" / folder / f"{etag}.lock"):  # its own lock, held by any live download
        for leftover in (CACHE / folder / "blobs").glob(f"{etag}.*.incomplete"):
            leftover.unlink()


def _require_room(folder: Path, size: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if (free := shutil.disk_usage(folder).free) < size:
        raise Unavailable(f"it needs {_size(size)}, and {folder} has {_size(free)} free.")


def _size(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"


def _say(event: Event) -> None:
    print(event.model_dump_json(), flush=True)


def main(name: str) -> int:
    record = record_path(name)
    try:
        with FileLock(record.with_suffix(".lock")):  # a second swarm waits for the first one's download
            if not downloaded(name):
                write_atomic(record, str(fetch(name)).encode())
        return 0
    except (Unavailable, OSError, httpx2.HTTPError) as error:
        # A refused file comes wrapped in "not found in the local cache".
        answer = next((e.response for e in (error, error.__cause__) if isinstance(e, HfHubHTTPError)), None)
        reason = f"the hub answered {answer.status_code} {answer.reason_phrase}." if answer else str(error)
        print(" ".join(reason.split()) or type(error).__name__, file=sys.stderr)
        refused = isinstance(error, Unavailable) or (answer and answer.status_code in (401, 403, 404, 451))
        return REFUSED if refused else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
