"""Build a change made of the files that break diff parsers.

From tag base to tag head, the checklist's one rule must report exactly the (path, line) pairs in EXPECTED,
both from the repository and from its patch alone (`git diff base head`, `git format-patch base..head`).
"""

from tests.repos import Repo

CONFIG = """sections:
  - id: A
    title: Hygiene
    items:
      - {id: A.1, text: No leftover markers., severity: LOW, rule: forbid, with: {pattern: LEFTOVER}}
"""
FILES = {  # path: (content at base, content at head, line to report)
    "données v2.py": (None, b"a = 1\nb = 2  # LEFTOVER\n", 2),
    "paged.c": (b"int a;\n", b"int a;\n/* \x0c */\nint b; // LEFTOVER\n", 3),
    "windows.py": (b"a = 1\r\n", b"a = 1\r\nb = 'x\ry'\r\nc = 3  # LEFTOVER\r\n", 3),
    "no_newline.txt": (b"old", b"LEFTOVER", 1),
    "latin1.py": (b"# caf\xe9\n", b"# caf\xe9\nn = '\xf1'  # LEFTOVER\n", 2),
    "query.sql": (b"-- a/old\nSELECT 1;\n", b"++ b/new\nSELECT 1; -- LEFTOVER\n", 2),
    "was_empty.py": (b"", b"LEFTOVER = 1\n", 1),
    "already_there.py": (b"LEFTOVER = 1\n", b"LEFTOVER = 1\nb = 2\n", None),
    "picture.png": (None, b"\x89PNG\x00\x00LEFTOVER", None),
}
EXPECTED = {(path, line) for path, (_, _, line) in FILES.items() if line}


def build(path, files=FILES):
    r = Repo(path)
    r.write(".gradeline.yml", CONFIG)
    r.write("old name.txt", "moved without an edit\n")
    for name, (before, _, _) in files.items():
        if before is not None:
            r.write(name, before)
    r.commit("Start", "base")
    for name, (_, after, _) in files.items():
        r.write(name, after)
    r.write("docs/new name.txt", r.file("old name.txt").read_bytes())
    r.file("old name.txt").unlink()
    r.git("add", "-A")
    r.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},vendor/library")
    r.git("commit", "-qm", "Change awkward files")
    r.git("tag", "head")
    return r
