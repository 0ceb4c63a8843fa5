"""Let the tests tell whether the site has gone stale."""

import hashlib
from pathlib import Path

from sphinx.application import Sphinx

_SOURCES = ("_config.yml", "_toc.yml", "uv.lock", "benchmarks/**/*", "book/**/*", "companion/**/*")
_CACHES = {"__pycache__", ".ipynb_checkpoints"}
_PENDING, _BUILT = ".sources-pending", ".sources"


def start(app: Sphinx) -> None:
    """Note the sources as they are when the build begins."""
    Path(app.outdir, _BUILT).unlink(missing_ok=True)
    Path(app.outdir, _PENDING).write_text(_digest(Path(app.srcdir)))


def finish(app: Sphinx, error: Exception | None) -> None:
    """Record the sources of a build that ran to its end."""
    if error is None:
        Path(app.outdir, _PENDING).replace(Path(app.outdir, _BUILT))


def is_fresh(root: Path, site: Path) -> bool:
    """Whether ``site`` was built from exactly the sources now under ``root``."""
    record = site / _BUILT
    return record.exists() and record.read_text() == _digest(root)


def _digest(root: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(path for pattern in _SOURCES for path in root.glob(pattern)):
        if path.is_file() and _CACHES.isdisjoint(path.parts):
            digest.update(path.relative_to(root).as_posix().encode() + path.read_bytes())
    return digest.hexdigest()
