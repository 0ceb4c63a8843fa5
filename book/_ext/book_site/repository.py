"""Point the launch and source buttons at the GitHub repository, if there is one."""

import os
import re
import subprocess
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.config import Config


def link(app: Sphinx, config: Config) -> None:
    """Set the theme's repository and branch. Without one, the pages have no such buttons."""
    folder = Path(app.srcdir)
    origin = _git(folder, "config", "--get", "remote.origin.url")
    name = os.environ.get("GITHUB_REPOSITORY") or github_name(origin)
    if name:
        config.html_theme_options.update(
            repository_url=f"https://github.com/{name}",
            repository_branch=_git(folder, "branch", "--show-current")
            or _git(folder, "rev-parse", "HEAD"),  # a tag or a pull request has no branch
            use_repository_button=True,
        )
    else:
        config.html_theme_options["launch_buttons"] = {}


def github_name(remote: str) -> str | None:
    """The ``owner/name`` in the address of a GitHub remote, and None for any other."""
    match = re.fullmatch(
        r"(?:\w+://)?(?:[^@/]+@)?github\.com[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?", remote
    )
    return match[1] if match else None


def _git(folder: Path, *arguments: str) -> str:
    command = ["git", *arguments]
    try:
        return subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout.strip()
    except FileNotFoundError:  # git is not installed
        return ""
