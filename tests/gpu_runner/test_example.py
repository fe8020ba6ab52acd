"""The shipped example, with its kernel run thread by thread on the CPU behind a stand-in for hipcc."""

import shutil
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from gpu_runner.protocol import JobSpec, RouteSpec

EXAMPLE = Path(__file__).parents[2] / "examples/gpu-kernel"
HIP_ON_THE_CPU = """
#include <cmath>
#include <cstdlib>
#include <cstring>
#define __global__
struct dim3 { unsigned x; dim3(unsigned x = 0) : x(x) {} } blockIdx, threadIdx;
enum hipError_t { hipSuccess, hipMemcpyHostToDevice, hipMemcpyDeviceToHost };
#define hipLaunchKernelGGL(kernel, grid, block, shared, stream, ...) \\
  for (blockIdx.x = 0; blockIdx.x < grid.x; ++blockIdx.x) \\
    for (threadIdx.x = 0; threadIdx.x < block.x; ++threadIdx.x) kernel(__VA_ARGS__)
#define hipMalloc(pointer, size) (*(pointer) = malloc(size), hipSuccess)
#define hipMemcpy(to, from, size, kind) (memcpy(to, from, size), hipSuccess)
#define hipFree(pointer) (free(pointer), hipSuccess)
#define hipGetLastError() hipSuccess
#define hipDeviceSynchronize() hipSuccess
#define hipGetErrorName(status) ""
#define hipGetErrorString(status) ""
"""


@pytest.mark.skipif(not shutil.which("g++"), reason="needs a C++ compiler")
def test_the_sound_change_passes_and_the_tail_tile_bug_fails(machine):
    machine.write(machine.path / "include/hip/hip_runtime.h", HIP_ON_THE_CPU)
    machine.add_tool("hipcc", f"g++ -std=c++17 -I. -I{machine.path}/include -x c++ tests/parity.cu -o build/parity")
    shutil.copytree(EXAMPLE, machine.repo.path, dirs_exist_ok=True)
    base = machine.repo.commit()
    declared = YAML().load(EXAMPLE / ".gradeline.yml")["routes"]["axpy-parity"]
    route = RouteSpec(name="axpy-parity", build=declared["build"], run=declared["run"], reruns=0)

    def failures_after(patch):
        machine.repo.git("switch", "--detach", base)
        machine.repo.git("apply", f"patches/{patch}.patch")
        job = JobSpec(id="j", repository="o/r", arch="gfx942", base=base, head=machine.repo.commit(), route=route)
        result = machine.execute(job)
        assert set(result.base.outcomes().values()) == {"passed"}
        assert not result.moved
        return {one for one, outcome in result.head.outcomes().items() if outcome != "passed"}, result.head.arrays

    assert failures_after("sound-change")[0] == set()
    failures, (tail_tile, _) = failures_after("tail-tile-bug")
    assert failures == {"axpy::tail_tile", "array:tail_tile"}
    assert (tail_tile.comparison.mismatched, tail_tile.comparison.worst.index) == (5000 - 4096, (4984,))
