"""What the sweep finds, and how it is printed."""

from dataclasses import dataclass, field

from sweep_cases import Trial
from sweep_ways import Rate, Reply

NAME_WIDTH = 40
HEADING = (f"{'ratio':>7} {'case':<{NAME_WIDTH}}{'prismd/s':>9}{'peer/s':>9} {'peer':<8}"
           "on the CPU, and notes")


@dataclass
class Row:
    trial: Trial
    reply: Reply | None = None
    rate: Rate | None = None
    peers: dict[str, float] = field(default_factory=dict)
    absent_peers: dict[str, str] = field(default_factory=dict)  # each with the reason
    notes: list[str] = field(default_factory=list)
    skipped: str = ""
    failure: str = ""

    @property
    def is_open(self) -> bool:
        return not (self.rate or self.skipped or self.failure)

    @property
    def ratio(self) -> float | None:
        return self.rate.per_second / max(self.peers.values()) if self.rate and self.peers else None


def line_of(row: Row) -> str:
    name = f"{row.trial.name:<{NAME_WIDTH}}"
    if not row.rate:
        return f"{'FAILED' if row.failure else 'SKIPPED':>7} {name} {row.failure or row.skipped}"
    stages = [stage if share == 1 else f"{stage} {share:.0%}"
              for stage, share in row.rate.cpu_shares.items()]
    remarks = "; ".join(filter(None, [", ".join(stages), *row.notes]))
    if row.ratio is None:
        return f"NO PEER {name}{row.rate.per_second:>9,.0f}{'-':>9} {'-':<8}{remarks}".rstrip()
    peer = max(row.peers, key=row.peers.__getitem__)
    return (f"{row.ratio:>6.1f}x {name}{row.rate.per_second:>9,.0f}{row.peers[peer]:>9,.0f} "
            f"{peer:<8}{remarks}").rstrip()


def print_absent_peers(rows: list[Row]) -> None:
    reasons = [f"{peer}: {reason}" for row in rows for peer, reason in row.absent_peers.items()]
    for reason in sorted(set(reasons)):
        print(f"{reasons.count(reason)} cases lack {reason}")


def print_report(rows: list[Row], uncovered: list[str]) -> None:
    """Whatever went wrong comes first, and then the worst ratios."""
    for name in uncovered:
        print(f"NO CASE for {name}: add one to sweep_cases.py")
    if waiting := sum(row.is_open for row in rows):
        print(f"STOPPED: {waiting} of {len(rows)} cases were not measured")
    print(HEADING)
    ended = [row for row in rows if not row.is_open]
    for row in sorted(ended, key=lambda row: (bool(row.rate), row.ratio is None, row.ratio or 0,
                                              row.rate.per_second if row.rate else 0)):
        print(line_of(row))
    print_absent_peers(ended)
    print(flush=True)
