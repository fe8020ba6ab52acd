sections:
  - id: L
    title: GPU targets, matrix instructions and data layout
    guidance: >-
      Read targets, LLVM flavors and hardware facts from the tree (`core/arch/data/arch_specs.json`), not from memory.
    items:
      - id: L.1
        text: >-
          A gfx target is added as data plus a backend registry row, in the Python and the C++ engine together. It is
          not added by editing the generic lowerer or a shared builder, nor parked in `CPP_UNPORTED_ARCHES`.
        severity: HIGH  # proposed as BLOCKER
        basis: stated
        when:
          - paths:
              - platform/python/rocke/core/isa/backend.py
              - 'platform/cpp/core/isa/**'
              - platform/python/rocke/core/arch/data/arch_specs.json
              - platform/cpp/core/arch/data.cpp
          - paths: ['!$DOCS']
            changed: [BACKEND_REGISTRY, rocke_ll_backend_for, CPP_UNPORTED_ARCHES]

      - id: L.2
        text: >-
          A new MMA `op_id` comes with fragment lengths and A, B and C lane maps in both engines, plus its emission. A
          catalog row alone loads fine and fails only when a kernel first asks for the layout.
        severity: HIGH  # proposed as BLOCKER
        basis: stated
        when:
          - paths: ['!$DOCS']
            changed: [_MMA_FRAGMENT_INFO, k_mma_gfx]
          - paths: ['platform/python/rocke/core/arch/**', 'platform/cpp/core/arch/**', '!$DOCS']
            changed: [op_id, frag_len]

      - id: L.3
        text: >-
          Kernels pick matrix instructions from the target's catalog and take lane maps from the chosen op; intrinsic
          names stay inside the backend. Swapping an atom means revisiting its K packing and the epilogue's
          lane-to-output map.
        severity: HIGH
        basis: stated
        when:
          - paths: [platform/python/rocke/helpers/atoms.py, platform/cpp/core/lower_llvm/mma.cpp]
          - paths: ['!$DOCS']
            changed: [MmaCatalog, MfmaAtom, WmmaAtom, 'mfma_atom\(', lane_to_output, '\.mfma_f32_', '\.wmma_f32_',
                      'llvm\.amdgcn\.mfma', 'llvm\.amdgcn\.wmma']

      - id: L.4
        text: >-
          Wave size is read from the exact target, never assumed to be 64 or guessed from a CDNA/RDNA label (gfx1250 is
          labelled CDNA but runs 32 lanes). Lane arithmetic and butterfly reductions must match that width.
        severity: HIGH
        basis: stated
        when:
          paths: ['!$DOCS']
          changed: [wave_size, WAVE_SIZE, 'lane_id\(', warp_shuffle_xor, wave_ballot, arch_family]

      - id: L.5
        text: >-
          A `common/` builder differs between targets only in values it reads from the target, with no arch-name branch
          around its structure. A recipe that stages or loops differently gets its own `gfxNNNN` module and leaves other
          targets' files alone.
        severity: HIGH
        basis: stated
        when:
          - paths:
              - 'platform/python/rocke/instances/common/**'
              - 'library/kernels/common/**'
              - 'platform/cpp/instances/common/**'
              - '!$DOCS'
            changed: ['arch ==', 'arch !=', 'arch in \(', 'arch\.startswith\(', 'kernels\.gfx', 'instances\.gfx']
          - paths: ['library/kernels/gfx*/**', 'platform/python/rocke/instances/gfx*/**']
            status: [added]

      - id: L.6
        text: >-
          `ArchTarget` and `core/arch/` hold hardware facts only: no pipeline or scheduler vocabulary, no LLVM intrinsic
          text and no import of a policy module. rocKE never imports CK Tile's `dispatcher` tree.
        severity: MEDIUM
        basis: stated
        when:
          - paths: ['platform/python/rocke/core/arch/**', 'platform/python/rocke/instances/**/*_policy.py']
          - paths: ['platform/python/rocke/**/*.py']
            changed: ['(from|import)\s+dispatcher\b']
        rule: all
        with:
          of:
            - {rule: forbid-imports, with: {paths: ["platform/python/rocke/**/*.py"], modules: [dispatcher]}}
            - {rule: forbid-imports, with: {paths: ["platform/python/rocke/core/arch/**/*.py"], pattern: '_policy(\.|$)'}}
            - rule: forbid
              with:
                paths: ["platform/python/rocke/core/arch/**/*.py"]
                pattern: '^(llvm\.amdgcn\.|(compv3|compv4|intrawave|interwave|cshuffle)$)'
                look_in: strings
                message: The arch layer holds hardware facts only, with no intrinsic or pipeline names.

      - id: L.7
        text: >-
          Logical dtype, memory packing and instruction fragment are three separate descriptions; an integer carrier
          says nothing about the number format, and registering a dtype enables no instruction. Packing allows for
          elements that straddle words (FP6) and zeroes unused bits.
        severity: HIGH
        basis: stated
        when:
          - paths:
              - platform/python/rocke/core/dtypes.py
              - platform/python/rocke/core/storage.py
              - platform/python/rocke/helpers/mma_io.py
              - platform/cpp/include/rocke/dtypes.h
          - paths: ['!$DOCS']
            changed: [BitPacking, FragmentPacking, TensorStorage, MatrixFragmentLayout, dtype_info]

      - id: L.8
        text: >-
          A scaled MMA has one operand contract (matrix formats, scale format, K elements per scale, first K group in
          the low byte) that both packing and lowering read. Unknown combinations are rejected, and support on one
          target is no evidence for another.
        severity: HIGH
        basis: stated
        when:
          - paths:
              - 'platform/python/rocke/core/**/*mma_scale*.py'
              - 'platform/python/rocke/core/**/mfma_scale*.py'
              - platform/python/rocke/core/scaled_wmma.py
          - paths: ['!$DOCS']
            changed: [ScaledWmmaOp, ScalePacking, ScaleAssociation, wmma_scale, mfma_scale, f8f6f4]

      - id: L.9
        text: >-
          A new target counts as enabled only after numeric parity has run on that very hardware, with byte identity
          green at every LLVM flavor. Its candidates list it explicitly and start out opt-in, and it gets an arch doc
          page.
        severity: BLOCKER
        basis: stated
        when:
          - paths: [platform/python/rocke/core/arch/data/arch_specs.json]
            changed: ['"target_family"']
          - paths: ['platform/dsl_docs/optimization/arch/gfx*.md']
            status: [added]
          - paths: [$EMITTERS, $CORE, '!$DOCS']
            text: ['new gfx target', 'new gfx targets', 'new architecture target', 'new architecture targets']
        route: none

      - id: L.10
        text: >-
          The per-flavor intrinsic availability files come from `gen_arch_domain.py` runs on a real toolchain and are
          regenerated when declarations or flavors change. A cell that was supported may not quietly regress, and a
          waiver covers one mismeasured cell and gives its reason.
        severity: HIGH
        basis: stated
        when:
          - paths:
              - 'platform/python/rocke/core/arch/data/intrinsic_arch_domain*.json'
              - platform/python/rocke/core/arch/data/arch_domain_waivers.json
              - 'platform/tools/gen_arch_domain*.py'
              - platform/python/rocke/core/llvm_profile.py
          - paths: ['!$DOCS']
            changed: ['LLVM_FLAVORS =', 'LLVM_FLAVORS:']
