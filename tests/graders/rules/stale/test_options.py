import pytest

from tests.graders.rules.stale.helpers import found

OPTION = {"CMakeLists.txt": 'project(lib)\noption(LIB_TESTS "Build the tests" OFF)\n'}
WITHOUT = {"CMakeLists.txt": "project(lib)\n"}


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("ci.sh", "cmake \\\n  -DLIB_TESTS=ON ..", ["ci.sh:2"]),
        ("setup.py", 'arguments = ["-DLIB_TESTS:BOOL=ON"]', ["setup.py:1"]),
        ("CMakePresets.json", '{\n"LIB_TESTS": "ON"}', ["CMakePresets.json:2"]),
        ("README.md", "cmake -DLIB_TESTS=ON ..", ["README.md:1 LOW"]),
        ("ci.sh", "cmake -DLIB_TESTS_GPU=ON ..", []),
    ],
)
def test_a_removed_option(path, text, expected):
    assert found(OPTION | {path: text}, WITHOUT) == expected


def test_an_option_that_cmake_still_reads():
    before = OPTION | {"ci.sh": "cmake -DLIB_TESTS=ON", "tests/CMakeLists.txt": "if(LIB_TESTS)\nendif()"}
    assert found(before, WITHOUT) == []


FUNCTION = 'function(add_kernel)\n  cmake_parse_arguments(ARG "" "NAME" "{}" ${{ARGN}})\nendfunction()\n'
CALLER = {"cmake/k.cmake": FUNCTION.format("SOURCES;FLAGS"), "CMakeLists.txt": "add_kernel(NAME a\n  FLAGS -O3)"}


def test_a_removed_keyword_of_a_function():
    assert found(CALLER, {"cmake/k.cmake": FUNCTION.format("SOURCES")}) == ["CMakeLists.txt:2"]
    assert found(CALLER, {"cmake/k.cmake": FUNCTION.format("FLAGS")}) == []


def test_a_removed_function():
    assert found(CALLER, {"cmake/k.cmake": "\n"}) == ["CMakeLists.txt:1"]
    assert found(CALLER, {"cmake/k.cmake": "\n", "cmake/new.cmake": CALLER["cmake/k.cmake"]}) == []


def test_a_removed_flag_of_a_script():
    kept = 'parser.add_argument("--size")\n'
    before = {
        "bench.py": f'{kept}parser.add_argument("-f", "--fast")\n',
        "ci.sh": "python bench.py \\\n --fast\nother --fast",
    }
    assert found(before, {"bench.py": kept}) == ["ci.sh:2"]
