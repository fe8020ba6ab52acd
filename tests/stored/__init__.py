"""What released versions stored. Never regenerate these files: users have the same on their disks.

Both come from one pull request, reviewed by a running service: `FIRST`, then a waiver of A.1, then `SECOND`.
"""

from tests.service_harness import Project

CHECKLIST = """\
sections:
  - id: A
    title: All
    items:
      - {id: A.1, text: No debug prints., severity: BLOCKER, rule: forbid, with: {pattern: debug_print}}
      - {id: A.2, text: Every divisor is checked., severity: HIGH, reads: [title]}
      - {id: A.3, text: The tests pass., route: host}
routes:
  host: {arch: cpu, run: python3 -c pass, result: exit}
"""
FIRST = ("debug_print(1)", "ratio = 1 / total", "rest = 2 / count")
SECOND = ("debug_print(1)", "ratio = 1 / total", "rest = 2")


def project(path):
    """The repository and its two heads, whose commits are the same everywhere."""
    repo = Project(path, CHECKLIST)
    first = repo.head(*FIRST)
    return repo, first, repo.head(*SECOND, on=first)
