"""The project's files as a candidate would leave them: `src/` with changes laid over it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from swarm.project.workspace import Workspace


@dataclass(frozen=True)
class Sources:
    workspace: Workspace
    saved: frozenset[str]
    changed: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, workspace: Workspace) -> Sources:
        return cls(workspace, frozenset(workspace.paths()))

    @property
    def paths(self) -> list[str]:
        return sorted(self.saved | self.changed.keys())

    def __contains__(self, path: str) -> bool:
        return path in self.saved or path in self.changed

    def read(self, path: str) -> str:
        return self.changed[path] if path in self.changed else self.workspace.read(path)

    def with_changes(self, files: Mapping[str, str]) -> Sources:
        return Sources(self.workspace, self.saved, {**self.changed, **files})

    def overlay(self) -> dict[str, bytes]:
        return {path: self.workspace.encode(path, text).content for path, text in self.changed.items()}
