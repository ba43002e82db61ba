"""A run as one HTML file that opens offline and prints well."""

from plat_core.runs.report.document import render_report, write_report

__all__ = ["render_report", "write_report"]
