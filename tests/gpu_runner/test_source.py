import hashlib
import io
import os
import tarfile

import pytest

from gpu_runner.archive import extract_archive, write_archive
from gpu_runner.downloads import submodule_url
from gpu_runner.errors import MachineFault, RunnerError, Unrunnable
from gpu_runner.protocol import DataFile
from tests.gpu_runner.machine import SANDBOXES
from tests.gpu_runner.service import Service
from tests.repos import Repo


def check_out(repo, folder, max_bytes=1 << 20):
    write_archive(repo.path, repo.sha(), folder / "source.tar")
    extract_archive(folder / "source.tar", folder / "tree", max_bytes)
    return folder / "tree"


def test_the_tree_is_exact_whatever_its_attributes(tmp_path):
    repo = Repo(tmp_path / "repo")
    files = {
        "test_tail.py": b"kept",
        "version.txt": b"$Format:%H$ $Id$\nline\n",
        os.fsdecode(b"odd/\xff \n\xc3\xa9" + b"x" * 200): b"\0",
        "run.sh": b"",
    }
    repo.commit(files=files)
    repo.file("run.sh").chmod(0o755)
    repo.file("link").symlink_to("odd")
    repo.commit(files={".gitattributes": "test_* export-ignore\nversion.txt export-subst eol=crlf\n"})
    tree = check_out(repo, tmp_path)
    assert {name: (tree / name).read_bytes() for name in files} == files
    assert os.readlink(tree / "link") == "odd"
    assert os.access(tree / "run.sh", os.X_OK)
    assert not os.access(tree / "version.txt", os.X_OK)


def test_a_missing_object_is_named(tmp_path):
    repo = Repo(tmp_path / "repo")
    repo.commit(files={"kernel.hip": "x"})
    blob = repo.sha("HEAD:kernel.hip")
    (repo.path / ".git/objects" / blob[:2] / blob[2:]).unlink()
    with pytest.raises(RunnerError, match=r"kernel\.hip.*missing"):
        check_out(repo, tmp_path)


def test_a_tree_past_the_limit_is_refused_and_a_cut_one_is_the_machine_s_fault(tmp_path):
    repo = Repo(tmp_path / "repo")
    repo.commit(files={"big": "x" * 50_000})
    with pytest.raises(Unrunnable, match="more than"):
        check_out(repo, tmp_path, max_bytes=1000)
    os.truncate(tmp_path / "source.tar", 20_000)
    with pytest.raises(MachineFault, match="damaged"):
        extract_archive(tmp_path / "source.tar", tmp_path / "again", 1 << 20)


@pytest.mark.parametrize("names", [["../outside/file"], [".git/config"], ["link", "link/file"], ["link", "link/link"]])
def test_nothing_is_written_outside_the_checkout(tmp_path, names):
    (tmp_path / "outside").mkdir()
    with tarfile.open(tmp_path / "source.tar", "w") as archive:
        for name in names:
            member = tarfile.TarInfo(name)
            if name.endswith("link"):
                member.type, member.linkname = tarfile.SYMTYPE, str(tmp_path / "outside")
            archive.addfile(member, io.BytesIO())
    with pytest.raises(Unrunnable):
        extract_archive(tmp_path / "source.tar", tmp_path / "tree", 1000)
    assert not list((tmp_path / "outside").iterdir())


def add_submodule(repo, path, url, commit):
    repo.file(path).mkdir(parents=True)
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{commit},{path}")
    return repo.commit(files={".gitmodules": f'[submodule "a.b"]\npath = {path}\nurl = {url}\n'})


@pytest.fixture
def with_submodules(machine):
    """The machine's repository uses `library`, which uses `inner`."""
    inner, library = Repo(machine.path / "forge/inner"), Repo(machine.path / "forge/library")
    pinned = inner.commit(files={"tile.h": "pinned"})
    inner.commit(files={"tile.h": "newer"})
    add_submodule(machine.repo, "third/library", "../library", add_submodule(library, "inner", "../inner", pinned))
    return {"clone_url": f"file://{machine.path}/forge/kernels.git"}


def test_submodules_are_fetched_at_their_pinned_commits(machine, with_submodules):
    machine.configure(download_from=[f"file://{machine.path}/forge"])
    result = machine.run("grep pinned third/library/inner/tile.h", result="exit", job=with_submodules)
    assert result.head.exit_status == 0


def test_a_submodule_from_elsewhere_is_not_fetched_unless_the_owner_allows(machine, with_submodules):
    machine.configure(download_from=[f"file://{machine.path}/for"])
    result = machine.run("true", result="exit", job=with_submodules)
    assert result.status == "unrunnable"
    assert "download_from" in result.reason
    assert machine.run("true", result="exit", job=with_submodules, submodules=()).status == "finished"


def test_a_submodule_that_is_checked_out_locally_needs_no_download(machine):
    library = Repo(machine.repo.path / "library")
    library.commit(files={"tile.h": "local"})
    assert machine.run("grep local library/tile.h", result="exit").head.exit_status == 0


def test_ssh_urls_become_https():
    for url in ("git@example.com:org/lib.git", "ssh://git@example.com/org/lib.git", "../lib.git"):
        assert submodule_url(url, "https://example.com/org/kernels.git") == "https://example.com/org/lib.git"


@pytest.mark.parametrize("sandbox", SANDBOXES)
def test_declared_data_is_fetched_once_and_checked(machine, sandbox):
    machine.env["GRADELINE_SANDBOX"] = sandbox
    with Service(machine) as service:
        service.files["/bundle"] = b"reference"
        machine.configure(download_from=[service.url])
        file = DataFile(name="bundle", url=f"{service.url}/bundle", sha256=hashlib.sha256(b"reference").hexdigest())
        script = "grep reference $GRADELINE_DATA/bundle"
        assert machine.run(script, result="exit", data=(file,)).head.exit_status == 0
        service.files["/bundle"] = b"replaced"
        assert machine.run(script, result="exit", data=(file,)).head.exit_status == 0
        wrong = machine.run(script, result="exit", data=(file.model_copy(update={"sha256": "0" * 64}),))
        assert (wrong.status, "SHA-256" in wrong.reason) == ("unrunnable", True)
