"""Start an update when the models need one, and promote its candidate if the user has made that automatic."""

import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec

from hixdr.config.learning import LearningSettings
from hixdr.errors import HixdrError
from hixdr.store import drift, versions
from hixdr.store.chain import HIXDR
from hixdr.store.database import Store
from hixdr.store.duties import LEARNED

# When an update last ended in an error. Only newer verdicts start another.
_FAILED_AT = "update_failed_at"
# Examples from new verdicts that it takes: after drift, and at any time.
_AFTER_DRIFT, _ANY_TIME = 3, 30


def _can_train() -> bool:
    return all(map(find_spec, ("torch", "onnxscript", "sklearn")))


def is_due(store: Store, settings: LearningSettings) -> bool:
    """Only verdicts can say whether a change is harmless, so drift alone starts nothing."""
    (new,) = store.db.execute(
        "SELECT count(*) FROM examples JOIN verdicts ON subject = verdict"
        " WHERE slot > 0 AND at > max(?, (SELECT coalesce(max(made_at), 0) FROM versions))",
        [store.fact(_FAILED_AT, 0)],
    ).fetchone()
    if new < _AFTER_DRIFT or (
        (candidate := versions.with_status(store, "shadow")) and not _has_run(candidate, settings)
    ):
        return False
    return bool(new >= _ANY_TIME or drift.current(store) or drift.fall(store))


def promote_if_ready(store: Store, settings: LearningSettings) -> None:
    candidate = settings.promote == "automatic" and versions.with_status(store, "shadow")
    # One that is noisier than the models in force waits for a person.
    if candidate and _has_run(candidate, settings) and candidate.shadow.only_candidate <= candidate.shadow.only_current:
        versions.promote(store, candidate.number, HIXDR)


class Updates:
    name = "updates"

    def __init__(self, settings: LearningSettings) -> None:
        self._settings, self._trains = settings, settings.update == "automatic" and _can_train()
        self._seen: tuple[object, ...] = ()
        self._process: subprocess.Popen[bytes] | None = None
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 (closed with the job)

    def turn(self, store: Store) -> None:
        if self._process:
            if self._process.poll() is None:
                return
            failed, self._process, self._seen = self._process.returncode, None, ()
            if failed:
                store.set_fact(_FAILED_AT, time.time())
                self._errors.seek(0)
                said = self._errors.read().decode(errors="replace").strip().rpartition("\n")[2]
                raise HixdrError(f"The update of the models ended with status {failed}. {said}")
        seen = store.db.execute(
            "SELECT (SELECT value FROM facts WHERE name = ?), (SELECT max(quarter) FROM drifts),"
            " (SELECT max(last_window) FROM versions)",
            [LEARNED],
        ).fetchone()
        if self._seen == (seen := tuple(seen)):
            return
        self._seen = seen
        promote_if_ready(store, self._settings)
        if self._trains and is_due(store, self._settings):
            self._errors.seek(0)
            self._errors.truncate()
            # -P: nothing is imported from the folder in which the service happens to run.
            command = [
                sys.executable,
                "-P",
                "-m",
                "hixdr",
                "models",
                "update",
                "--state",
                str(store.folder),
                "--unasked",
            ]
            self._process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=self._errors
            )

    def close(self) -> None:
        if self._process:
            self._process.terminate()
            self._process.wait()
        self._errors.close()


def _has_run(candidate: versions.Version, settings: LearningSettings) -> bool:
    return candidate.shadow.hours * 3600 >= settings.shadow_for
