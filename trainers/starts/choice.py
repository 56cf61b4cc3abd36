"""Which start a job has."""

from keras_entail.models.specs import BACKBONE, ModelSpec
from keras_entail.runs.folder import OWN_MODEL
from trainers.jobs.job import Job
from trainers.starts.from_checkpoint import FromCheckpoint
from trainers.starts.from_own_run import FromOwnRun
from trainers.starts.from_run import FromRun
from trainers.starts.from_scratch import FromScratch
from trainers.starts.start import Start, TrainingText


class Starts:
    """A job's start for each of its models. Models that read alike share one."""

    def __init__(self, job: Job, text: TrainingText) -> None:
        self._job, self._text = job, text
        self._made: dict[tuple[str, tuple[str, ...]], Start] = {}

    def __getitem__(self, spec: ModelSpec) -> Start:
        if (key := (spec.traits.reader, spec.parts)) not in self._made:
            pretrained = FromCheckpoint if BACKBONE in spec.parts else FromScratch
            from_run = FromOwnRun if spec.name == OWN_MODEL else FromRun
            kind = from_run if self._job.starts_from_run else pretrained
            self._made[key] = kind(self._job, spec, self._text)
        return self._made[key]
