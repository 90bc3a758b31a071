"""The parts of an API process, put together."""

import threading

from chemoserve.formats.uploads import READER
from chemoserve.helpers import Describers, Helpers
from chemoserve.serving.bundles import Bundles
from chemoserve.serving.catalogue import Catalogue
from chemoserve.serving.predictions import Predictor
from chemoserve.settings import JOURNAL_FOLDER, Settings
from chemoserve.store.journal import Journal
from chemoserve.store.prediction_log import PredictionLog
from chemoserve.store.store import Store
from chemoserve.training.queue import Queue
from chemoserve.training.submission import Submissions
from chemoserve.web.studio import Studio

_HELPERS = 2


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.store = settings, Store(settings)
        self.stopping = threading.Event()
        self._describers, self.file_readers = Describers(_HELPERS), Helpers(READER, _HELPERS)
        self.catalogue = Catalogue(self.store, self._describers, settings.cache_megabytes)
        self.predictor = Predictor(self.catalogue, self._describers)
        self.bundles = Bundles(self.store, self._describers)
        journal = Journal(settings.data_dir / JOURNAL_FOLDER)
        self.prediction_log = PredictionLog(self.store.database, journal, settings.keep_predictions_days)
        self.submissions = Submissions(settings, self.store, Queue(self.store.database))
        self.studio = Studio(settings.artifacts)

    def check_ready(self) -> int:
        """Fails if a prediction would be refused for want of storage. Returns how many workers are alive."""
        self.prediction_log.check()
        return len(self.store.heartbeats.alive())

    def close(self) -> None:
        self.prediction_log.close()
        self._describers.close()
        self.file_readers.close()
        self.studio.close()
