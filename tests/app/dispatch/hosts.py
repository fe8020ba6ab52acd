"""Real `gradeline-runner` processes beside a real service."""

import os
import sys

from tests.service_harness import Process

RUNNER = [sys.executable, "-P", "-c", "from gpu_runner.cli import main; main()"]


def add_runner(service, name, repo):
    added = service.run("runners", "add", name, "--repo", repo)
    assert added.returncode == 0, added.stderr
    return added.stdout.strip()


def start_runner(service, name, token, *arguments, **variables):
    """It ends with the service. `variables` are in lower case and without their prefix, as the service's are."""
    folder = service.folder / name
    folder.mkdir(exist_ok=True)
    given = {"runner_token": token, "data_dir": folder} | variables
    env = os.environ | {f"GRADELINE_{key.upper()}": str(value) for key, value in given.items()}
    command = [*RUNNER, "run", "--server", f"http://127.0.0.1:{service.port}", *arguments]
    service.processes.append(Process(command, env, None, folder / "runner.log"))
    return service.processes[-1]
