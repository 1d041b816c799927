"""Who wears a headset, when its app and the operator both name people."""


class Naming:
    """An app repeats its name in every `hello`, and does not know that the operator has named someone else."""

    def __init__(self) -> None:
        self._from_app = ""
        self._overruled = ""
        self._announced = ""

    def operator_named(self, name: str) -> None:
        self._announced = name
        self._overruled = self._from_app if name != self._from_app else ""

    def wearer_clicked(self) -> None:
        """From now on, a new run of the app may be for yet another person."""
        self._announced = ""

    def on_new_run(self, from_app: str) -> str:
        """Operators name the next person, and only then start the app."""
        self.changed_on_reconnect(from_app)
        name = self._announced if from_app in ("", self._overruled) else from_app
        self._announced = ""
        return name

    def changed_on_reconnect(self, from_app: str) -> bool:
        changed = from_app not in ("", self._from_app)
        if changed:
            self._from_app, self._overruled = from_app, ""
        return changed
