sections:
  - id: P
    title: Kernel instances, launch and runtime
    items:
      - id: P.1
        text: >-
          A kernel builder takes the spec and the arch and nothing else, and a new spec field has a default. Adding a
          required field breaks stored descriptors, so it needs a `REQUIRED_FIELDS` update, regenerated packs and a note
          in the PR.
        severity: BLOCKER
        basis: stated
        when:
          - paths: ['library/kernels/**/*.py']
            changed: ['def build_', '@dataclass', '^\s+\w+\s*:\s*\S', '^\s+\*{0,2}\w+(=.*)?,$']
          - paths: ['!$DOCS']
            changed: [REQUIRED_FIELDS]
        rule: all
        with:
          of:
            - {rule: signature, with: {paths: ["library/kernels/**/*.py"], functions: '^build_', allow: [arch], others: 1}}
            - rule: required-fields
              with: {paths: ["library/kernels/**/*.py"], classes: 'Spec$', confirmed_in: [library/tests/test_builder_signature_contract.py]}

      - id: P.2
        text: >-
          The host signature lists the kernel's parameters in the same order and types, and arguments are packed by the
          shared packer at natural alignment. Byte counts and element counts are not mixed up.
        severity: HIGH  # proposed as BLOCKER
        basis: stated
        when:
          - paths: [platform/python/rocke/runtime/packing.py, 'library/kernels/**/*_abi.py']
          - paths: ['!$DOCS']
            changed: ['b\.param\(', SignatureBuilder, args_signature, pack_args, compile_packer, 'struct\.pack\(']

      - id: P.3
        text: >-
          Grid and block come from one place, the spec or its grid helper, and launchers reuse it. The block never has
          more threads than the kernel's `max_workgroup_size`.
        severity: HIGH
        basis: stated
        when:
          - paths: ['!$DOCS']
            changed: [launch_grid, launch_block, ceil_div_grid, max_workgroup_size, grid_explicit, grid_order,
                      'LaunchConfig\(']
          - paths: ['library/kernels/**', 'platform/python/rocke/instances/**', '!$DOCS']
            changed: ['_grid\(', block_id_]

      - id: P.4
        text: >-
          The validator compares the kernel's whole LDS use, with padding and every buffer, against the target's
          capacity (64 KiB on gfx942, 160 KiB on gfx950). An oversized spec is refused before any IR is built.
        severity: HIGH
        basis: stated
        when:
          paths: ['!$DOCS']
          changed: [lds_capacity_bytes, lds_bytes, lds_budget, 'smem_alloc\(', LDS_BUDGET]

      - id: P.5
        text: >-
          GEMM validators refuse whatever the wave32 WMMA path does not implement, and block size follows from the warp
          counts times the target's wave size. Multi-D needs the `cshuffle` epilogue, and multi-ABD accepts only the
          operand counts it can build.
        severity: HIGH
        basis: stated
        when:
          - paths: ['!$DOCS']
            changed: [GemmMultiD, GemmMultiAbd, gemm_multi_d, gemm_multi_abd]
          - paths:
              - 'platform/python/rocke/instances/**/*gemm*.py'
              - 'platform/python/rocke/dispatch/gemm/**'
              - 'platform/cpp/instances/**/*gemm*'
              - '!$DOCS'
            changed: [wmma, WMMA, wave_size, rdna]

      - id: P.6
        text: >-
          Workspaces and counters that Stream-K, split-K or MoE kernels accumulate into are sized from the spec and
          cleared on the launch stream before every launch, repeats and timed runs included.
        severity: HIGH  # proposed as BLOCKER
        basis: inferred
        when:
          - paths: ['**/*streamk*', '**/*split_k*', '**/*splitk*', '**/*moe*', '!$DOCS']
            changed: [workspace, Workspace, memset, 'zero_\(', atomic_add]
          - paths: ['!$DOCS']
            changed: [global_atomic_add]

      - id: P.7
        text: >-
          A configuration the builder cannot produce correctly is refused by the validator with a reason, before IR is
          built. A spec option that is not implemented yet is rejected, not silently ignored.
        severity: HIGH
        basis: stated
        when:
          - paths: ['!$DOCS']
            changed: [is_valid_spec, 'def supports_', 'def __post_init__']
          - paths: ['platform/python/rocke/instances/**', '!$DOCS']
            changed: ['return False', 'raise ValueError', 'raise NotImplementedError']

      - id: P.8
        text: >-
          Quantization uses the shared helpers with f32 accumulation: quantizing takes the inverse scale and clamps to
          the format's range, dequantizing takes the forward scale. MX scales use the shared E8M0 decoder, whose
          handling of codes 0 and 255 the reference must match.
        severity: HIGH
        basis: stated
        when:
          - paths:
              - platform/python/rocke/helpers/quant.py
              - platform/python/rocke/helpers/mx_scale.py
              - '**/mx_gemm*'
              - '**/block_scale*gemm*'
          - paths: ['!$DOCS']
            changed: [quantize_scalar, quant_max_abs, QUANT_MAX_ABS, decode_mx_scale_e8m0, cvt_f32_to_fp8,
                      cvt_fp8_to_f32]

      - id: P.9
        text: >-
          An emulated or software-decoded number format is compared on a device with an independent reference, special
          values included. Its error bound is derived and stated, and is not loosened to make a test pass.
        severity: HIGH
        basis: inferred
        when:
          - paths: [platform/python/rocke/core/tf32.py, platform/python/rocke/helpers/i4_dequant.py]
          - paths: [$EMITTERS, $CORE, '!$DOCS']
            changed: [bf16x3, xf32, error_bound, ErrorBudget, fnuz]
          - paths: [$EMITTERS, $CORE, '!$DOCS']
            text: ['error bound', 'error bounds', emulation, emulations]
        route: none

      - id: P.10
        text: >-
          A manifest follows the v1 schema and matches its code object in kernel name, block size and argument
          signature, with engine provenance stamped on it. A new `kind` is added to the manifest helpers and gets a
          registered runner.
        severity: MEDIUM
        basis: stated
        when:
          - paths:
              - platform/python/rocke/helpers/manifest.py
              - 'platform/python/rocke/run_manifest*'
              - '**/manifest_runner/**'
              - '**/manifest.json'
          - paths: ['!$DOCS']
            changed: [register_manifest_runner, make_gemm_manifest, make_conv_manifest, make_simple_op_manifest,
                      make_attention_manifest]

      - id: P.11
        text: >-
          Argument buffers, tensors and workspaces stay alive until their stream has drained (`KernelLauncher`,
          `WorkspacePool`), and an unfenced launch is synchronized before the host reads its output. Timing uses a
          launcher that is already loaded, with events on the launch stream.
        severity: HIGH
        basis: stated
        when:
          - paths: [platform/python/rocke/runtime/launcher.py, platform/python/rocke/runtime/torch_interop.py]
          - paths: ['!$DOCS']
            changed: [KernelLauncher, PipelineLauncher, WorkspacePool, 'launch_kernel\(', time_launches, no_fence,
                      'fence=False', retain_for_stream, wait_stream]

      - id: P.12
        text: >-
          COMGR and HIP are found without importing torch, an explicit override comes first, and the process ends up
          with one copy of each. A fix for a HIP launch error addresses its cause, such as a wrong target, symbol name,
          block size or LDS size.
        severity: HIGH
        basis: stated
        when:
          - paths: [platform/python/rocke/runtime/comgr.py, platform/python/rocke/runtime/hip_module.py]
          - paths: ['!$DOCS']
            changed: [ROCKE_COMGR_LIB, ROCKE_HIP_LIB, libamd_comgr, libamdhip64]
          - text: [hipError, hipError_t, hipErrorInvalidValue, hipErrorInvalidImage, hipErrorInvalidConfiguration,
                   hipErrorInvalidDeviceFunction, hipErrorInvalidKernelFile, hipErrorInvalidHandle,
                   hipErrorNoBinaryForGpu, hipErrorNoDevice, hipErrorNotFound, hipErrorLaunchFailure,
                   hipErrorLaunchOutOfResources, hipErrorIllegalAddress, hipErrorOutOfMemory,
                   hipErrorSharedObjectInitFailed, hipErrorUnknown]

      - id: P.13
        text: >-
          Host arithmetic that feeds a launch stays within the width of the kernel argument, and a guard refuses shapes
          that would overflow it. A launcher cache key covers everything that changes the binary, and a cache hit does
          not skip the guards.
        severity: HIGH
        basis: inferred
        when:
          paths:
            - 'library/kernels/**'
            - 'library/dispatch/**'
            - 'library/builders/**'
            - 'platform/python/rocke/instances/**'
            - 'platform/python/rocke/runtime/**'
            - '!$DOCS'
          changed: ['cache_key\(', 'cache_key=', lru_cache, _CACHE, INT32_MAX, '2\*\*31', '1 << 31']

      - id: P.14
        text: >-
          Code sits in the right layer: reusable kernels are spec-driven builders, `kernels/common/` is target-neutral,
          and `helpers/` holds nothing instance-specific. An example verifies its output, and its `expected.json`
          matches what it builds.
        severity: MEDIUM
        basis: inferred
        when:
          - paths: ['platform/python/rocke/examples/**', '**/expected.json', 'platform/python/rocke/helpers/**/*.py']
          - paths: ['library/kernels/common/**']
            status: [added]
