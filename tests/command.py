"""Run the installed `gradeline` command, as a user would."""

import json
import os
import subprocess
import sys
from pathlib import Path

BIN = Path(sys.executable).parent


def gradeline(*args, cwd=None, stdin=b"", env=None, **options):
    done = subprocess.run(
        [BIN / "gradeline", *map(str, args)],
        cwd=cwd,
        input=stdin,
        capture_output=True,
        env=os.environ | (env or {}),
        **options,
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    return done


def review_json(*args, **options):
    done = gradeline("review", *args, "--format", "json", **options)
    assert done.returncode in (0, 1, 3), done.stderr
    return json.loads(done.stdout)
