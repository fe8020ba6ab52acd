import pytest

from tests.graders.rules.stale.helpers import found, judge

GONE = "tools/gen/make_tables.py"
PROJECT = {GONE: "print(1)\n", "tools/gen/other.py": "", "README.md": "# fastlib\n"}


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("ci.sh", "python tools/gen/make_tables.py --all"),
        ("ci.sh", 'python "$ROOT/tools/gen/make_tables.py"'),
        ("ci.sh", "cd tools/gen && python make_tables.py"),
        ("ci.sh", 'TAG=$(python tools/gen/make_tables.py "$ARCH")'),
        ("ci.sh", "pytest -Wignore $ROOT/tools/gen/make_tables.py"),
        ("third_party/CMakeLists.txt", "execute_process(COMMAND ../tools/gen/make_tables.py)"),
        ("tools/run.sh", 'python "$(dirname "$0")"/gen/make_tables.py'),
        ("scripts/run.sh", "python ../tools/gen/make_tables.py"),
        (".github/workflows/ci.yml", "  run: python ${{ github.workspace }}/tools/gen/make_tables.py"),
        ("Dockerfile", "COPY tools/gen/make_tables.py /opt/"),
        ("Dockerfile", "RUN python /root/fastlib/tools/gen/make_tables.py"),
        ("CMakeLists.txt", "add_custom_command(COMMAND ${PROJECT_SOURCE_DIR}/tools/gen/make_tables.py)"),
        ("Makefile", "tables: $(ROOT)/tools/gen/make_tables.py"),
        ("setup.py", 'run(ROOT / "tools" / "gen" / "make_tables.py")'),
        ("setup.py", 'run(os.path.join(os.path.dirname(__file__), "tools", "gen", "make_tables.py"))'),
        ("setup.py", 'run(f"{root_dir()}/gen/make_tables.py")'),
        ("setup.py", 'run(TOOLS / "make_tables.py")'),
        ("jit/build_config.json", '{"srcs": ["{ROOT}/tools/gen/make_tables.py"]}'),
    ],
)
def test_a_deleted_file_breaks_what_runs_it(path, text):
    assert found(PROJECT | {path: text}, {GONE: None}) == [f"{path}:1"]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("docs/guide.md", "Run `tools/gen/make_tables.py`."),
        ("docs/guide.md", "See [it](../tools/gen/make_tables.py#L3)."),
        ("docs/guide.md", "Run **make_tables.py**."),
        ("docs/guide.md", "https://github.com/org/fastlib/blob/main/tools/gen/make_tables.py"),
        ("lib.py", 'warn("see https://github.com/org/fastlib/blob/main/tools/gen/make_tables.py")'),
        ("lib.cu", "// Keep in step with tools/gen/make_tables.py"),
        ("docs/guide.md", "The old tables were slow. Run tools/gen/make_tables.py."),
        ("ci.sh", "pytest --ignore=tools/gen/make_tables.py"),
        (".github/CODEOWNERS", "/tools/gen/make_tables.py @maintainer"),
        ("pyproject.toml", 'exclude = ["tools/gen/make_tables.py"]'),
    ],
)
def test_docs_comments_and_idle_settings_are_low(path, text):
    assert found(PROJECT | {path: text}, {GONE: None}) == [f"{path}:1 LOW"]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("CHANGELOG.md", "Add tools/gen/make_tables.py"),
        (".gitignore", "tools/gen/make_tables.py"),
        ("third_party/x/run.sh", "python tools/gen/make_tables.py"),
        ("generated/run.sh", "python tools/gen/make_tables.py"),
        ("ci.sh", "python elsewhere/make_tables.py"),
        ("ci.sh", "python tools/gen/make_tables.pyc tools/gen/remake_tables.py"),
        ("docs/guide.md", "https://github.com/org/other/blob/main/tools/gen/make_tables.py"),
        ("docs/guide.md", "https://github.com/org/fastlib/blob/v1.2/tools/gen/make_tables.py"),
        ("docs/guide.md", "This was tools/gen/make_tables.py."),
        ("lib.py", '# run("tools/gen/make_tables.py")'),
    ],
)
def test_what_does_not_need_the_file_is_left_alone(path, text):
    assert found(PROJECT | {path: text}, {GONE: None}) == []


def test_a_guarded_use_is_only_a_lead():
    assert found(PROJECT | {"ci.sh": "rm -f tools/gen/make_tables.py"}, {GONE: None}) == ["lead"]


def test_a_link_to_the_upstream_of_a_fork_still_works():
    before = PROJECT | {"a.md": f"https://github.com/org/fastlib/blob/main/{GONE}"}
    assert found(before, {GONE: None}, repo="fork/fastlib") == []


def test_a_rename_gives_the_new_name():
    [defect] = judge(PROJECT | {"ci.sh": f"python {GONE}"}, renames={GONE: "tools/tables.py"}).defects
    assert defect.message == f"`{GONE}` is renamed to `tools/tables.py`, but `ci.sh:1` still uses it."
    assert (defect.citation.path, defect.citation.line) == ("tools/tables.py", None)
    assert (defect.related[0].note, defect.subject) == ("now tools/tables.py", f"path:{GONE}")


def test_a_rename_of_case_alone():
    before = {"a/skill.md": "x", "README.md": "[skill](a/skill.md)"}
    assert found(before, renames={"a/skill.md": "a/SKILL.md"}) == ["README.md:1 LOW"]


def test_links_with_unusual_characters_and_badges():
    before = {
        "img/a b:c.png": "x",
        ".github/workflows/tests.yml": "on: push",
        "README.md": "# lib\n![](img/a%20b:c.png)\nhttps://github.com/o/lib/actions/workflows/tests.yml/badge.svg",
    }
    assert found(before, {".github/workflows/tests.yml": None}) == ["README.md:3 LOW"]
    assert found(before, {"img/a b:c.png": None}) == ["README.md:2 LOW"]


def test_a_folder_is_one_finding():
    before = {"old/a_run.sh": "a", "old/b_run.sh": "b", "ci.sh": "old/a_run.sh\nold/b_run.sh\ncd old\necho the old way"}
    [defect] = judge(before, renames={"old/a_run.sh": "new/a_run.sh", "old/b_run.sh": "new/b_run.sh"}).defects
    assert defect.message.startswith("The folder `old` is renamed to `new`")
    assert [place.note for place in defect.related] == ["now new/a_run.sh", "now new/b_run.sh", "now new"]


def test_a_path_through_a_removed_submodule():
    before = {"deps/tvm": "commit", "CMakeLists.txt": "include_directories(${PROJECT_SOURCE_DIR}/deps/tvm/include)"}
    assert found(before, {"deps/tvm": None}) == ["CMakeLists.txt:1"]


def test_a_folder_that_becomes_a_submodule_is_still_there():
    assert found({"deps/x/a.h": "", "ci.sh": "cat deps/x/a.h"}, {"deps/x/a.h": None, "deps/x": "commit"}) == []


def test_the_same_basename_elsewhere():
    before = {"a/run_all.sh": "1", "b/run_all.sh": "2", "b/ci.sh": "./run_all.sh", "README.md": "Use run_all.sh"}
    assert found(before, {"a/run_all.sh": None}) == []
    assert found(before, {"b/run_all.sh": None}) == ["b/ci.sh:1"]


def test_a_variable_is_told_by_the_other_files_under_it():
    before = {
        **{f"csrc/{name}.cu": name for name in "abc"},
        "jit.py": 'sources = [\n CSRC / "a.cu",\n CSRC / "b.cu",\n CSRC / "c.cu",\n]',
    }
    assert found(before, renames={"csrc/c.cu": "csrc/attention/c.cu"}) == ["jit.py:4"]


class TestIncludes:
    FILES = {
        "include/lib/mla.cuh": "// a",
        "src/util.h": "// b",
        "src/a.cu": '#include <lib/mla.cuh>\n#include "util.h"',
    }

    def test_from_an_include_root(self):
        assert found(self.FILES, renames={"include/lib/mla.cuh": "include/lib/mla2.cuh"}) == ["src/a.cu:1"]

    def test_a_header_moves_away_from_its_includer(self):
        assert found(self.FILES, renames={"src/util.h": "common/util.h"}) == ["src/a.cu:2"]

    def test_a_header_moves_to_a_folder_that_the_build_searches(self):
        after = {"CMakeLists.txt": "include_directories(common)"}
        assert found(self.FILES, after, {"src/util.h": "common/util.h"}) == []

    def test_an_includer_moves_away_from_its_header(self):
        assert found(self.FILES, renames={"src/a.cu": "kernels/a.cu"}) == ["kernels/a.cu:2"]

    def test_both_move(self):
        assert found(self.FILES, renames={"src/a.cu": "k/a.cu", "src/util.h": "k/util.h"}) == []

    @pytest.mark.parametrize(
        "maker",
        [
            {"src/util.h.in": "// b"},
            {".gitignore": "src/util.h"},
            {"jit.py": 'path = gen_directory / "util.h"'},
            {"setup.py": 'open("src/util.h", "w").write(text)'},
            {"CMakeLists.txt": "configure_file(template.txt util.h)"},
        ],
    )
    def test_a_header_that_is_now_generated(self, maker):
        assert found(self.FILES, {"src/util.h": None} | maker) == []


class TestBuildFiles:
    FILES = {"tests/hip/CMakeLists.txt": "project(t)", "tests/hip/a.cpp": "", "README.md": "# lib"}

    @pytest.mark.parametrize(
        ("path", "text"),
        [
            ("Dockerfile", "RUN cd /root/lib/tests/hip/ && \\\n  mkdir build && cd build && \\\n  cmake .. && make"),
            ("tests/CMakeLists.txt", "add_subdirectory(hip)"),
            ("ci.sh", "cmake -S tests/hip -B build"),
        ],
    )
    def test_the_folder_is_still_built(self, path, text):
        assert found(self.FILES | {path: text}, {"tests/hip/CMakeLists.txt": None}) == [f"{path}:1"]

    def test_the_folder_is_only_visited(self):
        before = self.FILES | {"ci.sh": "cd tests/hip && ls\ncd ../..\ncmake ."}
        assert found(before, {"tests/hip/CMakeLists.txt": None}) == []

    def test_one_build_file_takes_the_place_of_another(self):
        before = {"ext/setup.py": "setup()", "ext/a.c": "", "ci.sh": "pip install ./ext"}
        assert found(before, {"ext/setup.py": None}) == ["ci.sh:1"]
        assert found(before, {"ext/setup.py": None, "ext/pyproject.toml": "[project]"}) == []


def test_names_without_their_extension():
    before = {
        "cmake/Warnings.cmake": "# a",
        "CMakeLists.txt": "include(Warnings)",
        "docs/api/gemm.rst": "Gemm",
        "docs/index.rst": ".. toctree::\n\n   api/gemm",
    }
    assert found(before, {"cmake/Warnings.cmake": None}) == ["CMakeLists.txt:1"]
    assert found(before, {"docs/api/gemm.rst": None}) == ["docs/index.rst:3 LOW"]


def test_a_folder_that_a_generator_fills():
    before = {"k/instances/a.cpp": "", "k/generate.py": 'output_dir = Path(here) / "instances"'}
    assert found(before, {"k/instances/a.cpp": None}) == []


@pytest.mark.parametrize(
    ("gone", "text"),
    [
        ("licenses/LICENSE-MIT-AWQ", "See `LICENSE-MIT-AWQ`."),
        ("Third Party Notices", "See `Third Party Notices`."),
        (".flake8", "Edit .flake8 first."),
        ("optim/lion.py", "│   ├── lion.py"),
    ],
)
def test_unusual_names_in_docs(gone, text):
    assert found({gone: "x", "README.md": text}, {gone: None}) == ["README.md:1 LOW"]


def test_an_include_is_not_taken_to_lead_through_a_submodule():
    before = {"csrc/cutlass": "commit", "csrc/api.cpp": "#include <cutlass/numeric_types.h>"}
    assert found(before, {"csrc/cutlass": None}) == []


def test_a_path_from_the_root_of_a_settings_folder():
    before = {"configs/pile/small.yaml": "x: 1", "configs/run.yaml": "- /pile/small.yaml"}
    assert found(before, {"configs/pile/small.yaml": None}) == ["configs/run.yaml:1"]
