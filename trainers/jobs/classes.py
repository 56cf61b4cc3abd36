"""The classes of a model that starts from a trained head."""

from keras_entail.backbones import hub
from keras_entail.corpora.corpus import Corpus
from keras_entail.data.labels import (
    NOT_ENTAILMENT,
    infer_labels,
    is_numbered,
    meanings,
    same_labels,
)
from keras_entail.runs import folder
from trainers.jobs.job import Job


def named_classes(job: Job, corpus: Corpus) -> list[str] | None:
    """Returns `--labels`; or for labels that are numbers, those that the `--init` run was given."""
    if job.reading.labels or not (job.init and job.starts_from_run):
        return list(job.reading.labels or ()) or None
    numbered = any(is_numbered(pair.label) for part in corpus.train for pair in part)
    return folder.read_config(job.init).get("reading", {}).get("labels") if numbered else None


def with_lacking(job: Job, corpus: Corpus) -> tuple[str, ...] | None:
    """Returns the head's classes, as the rows spell them, if the rows merely lack some."""
    if not (head := _head(job)):
        return None
    own = corpus.labels or infer_labels(pair for part in corpus.train for pair in part)
    spellings = {name: label for label, name in same_labels(own, head).items()}
    two_way = (
        NOT_ENTAILMENT in meanings(own).values() and NOT_ENTAILMENT not in meanings(head).values()
    )
    if len(spellings) != len(own) or len(own) == len(head) or two_way:
        return None
    return tuple(spellings.get(name, name) for name in head)


def _head(job: Job) -> list[str]:
    if job.init and job.starts_from_run:
        return list(folder.read_config(job.init).get("labels") or ())
    if not (source := job.init or job.backbone):
        return []
    names = folder.read_json(hub.locate_backbone(source) / hub.CONFIG).get("id2label") or {}
    return [str(names[number]).lower() for number in sorted(names, key=int)]
