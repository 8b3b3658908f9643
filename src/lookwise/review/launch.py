"""What one launch of `review` or `app` has open."""

import getpass
import hashlib
import threading
from contextlib import suppress
from pathlib import Path

from lookwise.errors import UsageError
from lookwise.review.catalog import Catalog
from lookwise.review.running import Running
from lookwise.review.steps import Plan
from lookwise.review.workspace import NotHereError, Workspace


class Launch:
    def __init__(self, coder: str | None, *, is_app: bool) -> None:
        self.coder = coder.strip() if coder else None
        self.is_app = is_app
        """Whether the page may look through the user's folders, and start runs."""
        self.workspaces: dict[str, Workspace] = {}
        """By a key that each request gives, so that two tabs can have two folders open."""
        self.running: Running | None = None
        self._lock = threading.Lock()

    @property
    def user(self) -> str:
        """A name to offer to a coder who has given none."""
        with suppress(KeyError, OSError, ImportError):
            return getpass.getuser()
        return ""

    def open(self, folder: Path, videos: Path | None = None, trials: Path | None = None) -> str:
        """Open a folder of results, and give its key."""
        key = hashlib.sha256(bytes(folder.resolve())).hexdigest()[:8]
        with self._lock:
            if key in self.workspaces:
                self.workspaces[key].catalog.scan()
                self.workspaces[key].forget_views()
            else:
                self.workspaces[key] = Workspace(Catalog(folder, videos, trials))
        return key

    def workspace(self, key: str) -> Workspace:
        """Without a key, give the folder that was opened first."""
        if (workspace := self.workspaces.get(key or next(iter(self.workspaces), ""))) is None:
            raise NotHereError("That folder is not open. Go to the start, and open it.")
        return workspace

    def start(self, plan: Plan) -> Running:
        with self._lock:
            if self.running and self.running.is_busy:
                raise UsageError("Another run is going on. Wait for it, or stop it.")
            self.running = Running(plan)
            return self.running

    def close(self) -> list[str]:
        """Wait until the tables hold every edit, and say of any why it does not."""
        if self.running:
            self.running.stop(wait=True)
        for workspace in self.workspaces.values():
            workspace.updater.close()
        return [error for one in self.workspaces.values() for error in one.updater.errors.values()]
