"""Running the fault detectors on columns, for their tests and studies."""

from monitor.pipeline import Pipeline
from monitor.signals import Block
from tests.support import ArraySource


def summary_of(block, *aids, channels=()):
    return Pipeline(ArraySource(block.columns, aids=aids, channels=channels), explain=False).run()


def faults_in(block, *aids, channels=()):
    return [alert for alert in summary_of(block, *aids, channels=channels).alerts if alert.kind == "fault"]


def without(block, *words):
    """The block less every column whose name holds one of the words."""
    return Block({name: values for name, values in block.columns.items() if not any(word in name for word in words)})
