"""An open dataset that can go to another process, by pickle or by fork."""

import os
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from . import _core
from ._errors import Error
from ._run import Run


@dataclass(frozen=True)
class Recipe:
    """The arguments that open the same events again, from any working folder."""

    address: str
    tree: str
    profile: str
    definitions: tuple[str, ...]
    dialect: str
    analysis: tuple[str, str]
    """Its text and its path."""
    recover: bool
    fingerprint: str


def absolute(address: str) -> str:
    if "://" in address:
        return address
    return "@" + os.path.abspath(address[1:]) if address.startswith("@") else os.path.abspath(address)


@lru_cache(maxsize=8)
def reopened(recipe: Recipe, threads: int, cache: bool, libraries: tuple[str, ...], process: int) -> _core.Dataset:
    """Opens a dataset once per process, so that the copies in a pool's tasks share it and its workers."""
    run = Run(threads, cache, list(libraries))
    core = _core.open(
        recipe.address,
        recipe.tree,
        recipe.profile,
        list(recipe.definitions),
        recipe.dialect,
        *recipe.analysis,
        recipe.recover,
        run,
    )
    if core.fingerprint() != recipe.fingerprint:
        raise Error(f"{recipe.address} has changed since another process opened it; open it again")
    return core


class Handle:
    """An open dataset. Its workers, connections and locks belong to one process, so other processes reopen it."""

    def __init__(
        self,
        address: str,
        tree: str,
        profile: str,
        definitions: list[str],
        dialect: str,
        analysis: tuple[str, str],
        recover: bool,
        run: Run,
    ) -> None:
        core = _core.open(address, tree, profile, definitions, dialect, *analysis, recover, run)
        version = f"@{core.version()}" if core.version() > 0 else ""
        profile = os.path.abspath(profile) if os.path.isfile(profile) else profile
        self._recipe = Recipe(
            absolute(core.name()) + version,
            tree,
            profile,
            tuple(definitions),
            dialect,
            (analysis[0], os.path.abspath(analysis[1])),
            recover,
            core.fingerprint(),
        )
        self._cores = {os.getpid(): core}
        """The open dataset of each process. A child keeps that of its parent, and must not close it."""
        self.run = run

    @property
    def core(self) -> _core.Dataset:
        process, run = os.getpid(), self.run
        if process not in self._cores:
            self._cores[process] = reopened(self._recipe, run.threads, run.cache, tuple(run.libraries), process)
        return self._cores[process]

    def __getstate__(self) -> dict[str, Any]:
        # The link to a Dask cluster stays behind, so a copy does its work where it is.
        return {"_recipe": self._recipe, "_cores": {}, "run": replace(self.run, scheduler="")}
