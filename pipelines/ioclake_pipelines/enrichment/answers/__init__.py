"""From the bytes of an answer to the rows of a report."""

from ioclake_pipelines.enrichment.answers.report import REPORTS_VERSION, Report, read_answer

__all__ = ["REPORTS_VERSION", "Report", "read_answer"]
