"""Reads /metrics."""

import re


def scrape(daemon):
    """Returns a function that sums a metric's samples with the given labels. There must be one."""
    page = daemon.request("GET", "/metrics").content().decode()
    samples = [(name, dict(re.findall(r'(\w+)="([^"]*)"', labels)), float(value))
               for name, labels, value in re.findall(r"^prismd_(\w+)(\{.*\})? (\S+)$", page, re.M)]

    def metric(wanted, **wanted_labels):
        values = [value for name, labels, value in samples
                  if name == wanted and wanted_labels.items() <= labels.items()]
        assert values, f"no {wanted} with {wanted_labels}"
        return sum(values)

    return metric
