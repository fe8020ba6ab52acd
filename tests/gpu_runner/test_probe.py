import json
import shutil

import pytest

from gpu_runner.errors import Declined
from gpu_runner.probe.amd_tools import parse_amd_smi
from tests.gpu_runner.machine import GFX950

ROCMINFO = """\x1b[37mROCk module is loaded\x1b[0m
*******
Agent 1
*******
  Name:                    AMD Instinct MI300A Accelerator
  Marketing Name:          AMD Instinct MI300A Accelerator
  Device Type:             CPU
*******
Agent 2                  
*******
  Name:                    gfx942                             
  Uuid:                    GPU-XX
  Marketing Name:          AMD Instinct MI300A                
  Device Type:             GPU                                
  ISA Info:
    ISA 1
      Name:                    amdgcn-amd-amdhsa--gfx9-4-generic:sramecc+:xnack-
    ISA 2
      Name:                    amdgcn-amd-amdhsa--gfx942:sramecc+:xnack-
*** Done ***
"""  # noqa: W291
NVIDIA_SMI = """case "$1" in
--query-gpu=index*) printf '0, GPU-aaa, NVIDIA H100 80GB HBM3, 9.0, 580.65\\n1, GPU-bbb, NVIDIA B200, 10.0, 580.65\\n' ;;
--query-gpu=uuid*) printf 'GPU-aaa, [Insufficient Permissions]\\nGPU-bbb, {used}\\n' ;;
--query-compute-apps*) echo '{processes}' ;;
-L) printf 'GPU 0: NVIDIA H100 (UUID: GPU-aaa)\\n  MIG 7g.80gb     Device  0: (UUID: MIG-ccc)\\nGPU 1: B200 (UUID: GPU-bbb)\\n' ;;
-q) printf '  GPU UUID   : GPU-aaa\\n  GPU PDI : 1\\n  Minor Number   : 5\\n  GPU UUID : GPU-bbb\\n  Minor Number : 2\\n' ;;
esac"""  # noqa: E501


@pytest.mark.parametrize(
    ("version", "arch"),
    [(90402, "gfx942"), (90500, "gfx950"), (90010, "gfx90a"), (110000, "gfx1100"), (110501, "gfx1151")],
)
def test_the_arch_has_its_minor_and_stepping_in_hex(machine, version, arch):
    machine.add_gpu(1, version)
    assert [device.arch for device in machine.host().devices()] == [arch]


def test_nodes_are_sorted_as_numbers_and_other_vendors_left_out(machine):
    machine.add_gpu(10, GFX950)
    machine.add_gpu(9)
    machine.add_node(2, gfx_target_version=90402, vendor_id=1)
    machine.node(3).mkdir()
    found = [(device.index, device.arch, device.nodes[1]) for device in machine.host().devices()]
    assert found == [
        (0, "gfx942", "/dev/dri/renderD128"),
        (1, "gfx942", "/dev/dri/renderD136"),
        (2, "gfx950", "/dev/dri/renderD137"),
    ]


def test_rocminfo_gives_the_full_target_id_and_cannot_be_disguised(machine):
    machine.env["HSA_OVERRIDE_GFX_VERSION"] = "9.5.0"
    machine.add_tool("rocminfo", f"[ -z \"$HSA_OVERRIDE_GFX_VERSION\" ] && cat <<'END'\n{ROCMINFO}END")
    (device,) = machine.host().devices()
    assert (device.arch, device.target_id, device.name) == ("gfx942", "gfx942:sramecc+:xnack-", "AMD Instinct MI300A")


def test_rocminfo_is_not_believed_against_the_kernel(machine):
    machine.add_gpu(1, GFX950)
    machine.add_tool("rocminfo", f"cat <<'END'\n{ROCMINFO}END")
    survey = machine.host().pool.survey()
    assert survey.sightings[0].device.target_id == "gfx950"
    assert "different GPUs" in survey.problems[0]


@pytest.mark.parametrize("wrap", [lambda gpus: gpus, lambda gpus: {"gpu_data": gpus}])
def test_amd_smi_in_both_shapes(wrap):
    gpus = [{"asic": {"market_name": "MI300X"}, "bus": {"bdf": "0000:C1:00.0"}}, {"asic": "N/A", "bus": {"bdf": "N/A"}}]
    assert parse_amd_smi(f"[warning] deprecated\n{json.dumps(wrap(gpus), indent=2)}") == {"0000:c1:00.0": "MI300X"}


def test_the_partitions_of_a_card_are_separate_devices(machine):
    for number in (1, 2):
        machine.add_gpu(number, location_id=0xC100 + number - 1, unique_id=77)
    card = machine.sysfs / "class/drm/renderD128/device"
    for name, text in {"current_compute_partition": "DPX", "current_memory_partition": "NPS1"}.items():
        machine.write(card / name, text)
    machine.write(card / "gpu_busy_percent", "50")
    machine.add_tool("amd-smi", """echo '[{"asic": {"market_name": "MI300X"}, "bus": {"bdf": "0000:c1:00.0"}}]'""")
    pool = machine.host().pool
    first, second = pool.claim("gfx942").device, pool.claim("gfx942").device
    assert (first.selector, second.selector) == ("0", "1")
    assert (second.name, second.partition) == ("MI300X", "DPX/NPS1")


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("class/kfd/kfd/proc/7/vram_40001", "4096"),
        ("class/kfd/kfd/proc/7/queues/0/gpuid", "40001"),
        ("class/drm/renderD128/device/gpu_busy_percent", "97"),
    ],
)
def test_a_device_that_someone_uses_is_passed_over(machine, file, text):
    machine.add_gpu(2)
    machine.write(machine.sysfs / file, text)
    machine.write(machine.sysfs / "class/kfd/kfd/proc/7/vram_40002", "0")
    pool = machine.host().pool
    assert pool.claim("gfx942").device.index == 1
    with pytest.raises(Declined, match=r"device 0 is in use.*device 1 is running a gradeline job"):
        pool.claim("gfx942")


def test_two_runners_never_hold_one_device(machine):
    claim = machine.host().pool.claim("gfx942")
    with pytest.raises(Declined):
        machine.host().pool.claim("gfx942")
    claim.release()
    assert machine.host().pool.claim("gfx942").device == claim.device


def test_an_unlisted_device_is_not_used_when_indices_shift(machine):
    machine.add_gpu(2)
    host = machine.host(devices="0")
    assert [device.nodes[1] for device in host.devices()] == ["/dev/dri/renderD128"]
    shutil.rmtree(machine.node(1))
    assert host.devices() == ()


def test_a_scheduler_s_grant_is_kept_to(machine):
    machine.add_gpu(2, unique_id=0xABC)
    for grant in ("1", "GPU-0000000000000abc"):
        machine.env["ROCR_VISIBLE_DEVICES"] = grant
        assert [device.index for device in machine.host().devices()] == [1]


def test_nvidia_devices(machine):
    machine.add_tool("nvidia-smi", NVIDIA_SMI.format(used=4, processes=""))
    _, h100, b200 = machine.host().pool.survey().sightings
    assert (h100.device.index, h100.device.arch, h100.driver, h100.busy) == (1, "sm_90", "NVIDIA 580.65", "")
    assert (h100.device.selector, h100.device.partition) == ("MIG-ccc", "MIG 7g.80gb")
    assert (b200.device.arch, b200.device.selector, b200.device.nodes[-1]) == ("sm_100", "GPU-bbb", "/dev/nvidia2")
    assert not b200.busy


@pytest.mark.parametrize(("used", "processes"), [(30000, ""), (400, "GPU-bbb, 99")])
def test_a_busy_nvidia_device(machine, used, processes):
    machine.add_tool("nvidia-smi", NVIDIA_SMI.format(used=used, processes=processes))
    assert [bool(seen.busy) for seen in machine.host().pool.survey().sightings] == [False, False, True]


def test_an_old_nvidia_driver_is_explained(machine):
    machine.add_tool("nvidia-smi", """echo 'Field "compute_cap" is not a valid field to query.'; exit 2""")
    assert "too old" in machine.host().pool.survey().problems[0]
