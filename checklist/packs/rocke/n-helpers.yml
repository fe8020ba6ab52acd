sections:
  - id: N
    title: Helpers and the tiling layer
    guidance: >-
      The tiling layer is `platform/python/rocke/helpers/tiling/`; its contract is in `docs/tiling_api_contract.md`
      there.
    items:
      - id: N.1
        text: >-
          Code belongs in `helpers/` only if two families use it or it is a general primitive; single-family code stays
          beside its kernel, and instance specs or heuristics never go there. A helper that emits IR arrives with its
          C++ port and test coverage.
        severity: MEDIUM
        basis: stated
        when:
          paths: ['platform/python/rocke/helpers/**/*.py']

      - id: N.2
        text: >-
          Kernels use the existing helpers for addressing, lane maps, loaders, epilogues and pipelines instead of
          re-deriving them in raw builder calls. A helper that falls short is extended or fixed, not copied or worked
          around.
        severity: MEDIUM
        basis: stated
        when:
          paths: ['library/kernels/**', 'platform/python/rocke/instances/**', '!$DOCS']
          changed: ['thread_id_x\(', 'lane_id\(', smem_store, smem_load, global_store, buffer_load, 'b\.mma\(',
                    '\.mfma_f32_', TileLoader, Epilogue]

      - id: N.3
        text: >-
          In a rotating-buffer pipeline a barrier separates the last read of a buffer from the load that refills it, and
          a wait plus barrier comes before compute. Partial `vmcnt` waits pair with LDS-only barriers, and the final
          iteration drains fully.
        severity: HIGH  # proposed as BLOCKER
        basis: stated
        when:
          - paths: [platform/python/rocke/helpers/pipeline.py]
          - paths: ['!$DOCS']
            changed: [SoftwarePipeline, run_ping_pong, sync_before_issue, sync_after_wait, overlap_vmcnt]

      - id: N.4
        text: >-
          Fusion takes the lightest form that works, normally a new `EpilogueOp` instead of a new kernel, and the
          unfused path stays as the reference. Fused results are compared on a device with an explicit tolerance
          assertion, since the validation matrix only records the error.
        severity: HIGH
        basis: stated
        when:
          - paths: [platform/python/rocke/helpers/fuse.py, 'platform/python/rocke/helpers/fusion_*.py']
          - paths: ['library/kernels/**/*fused*.py', 'platform/python/rocke/instances/**/*fused*.py']
            status: [added]
          - paths: [$EMITTERS, $CORE, '!$DOCS']
            changed: [EpilogueOp, FusedEpilogue, _PATTERN_TABLE]
        route: none

      - id: N.5
        text: >-
          A tiling name becomes public only if it is a composable primitive with one owning module, hard to misuse, and
          placed in exactly one audience tier. Machinery such as the recorder and `RegisterMapper` is not re-exported.
        severity: MEDIUM
        basis: stated
        when:
          - paths:
              - platform/python/rocke/helpers/tiling/__init__.py
              - 'platform/python/rocke/helpers/tiling/docs/api_proposals/**'
          - paths: ['platform/python/rocke/helpers/tiling/**/*.py']
            status: [added]
          - paths: ['platform/python/rocke/helpers/tiling/**', '!$DOCS']
            changed: [__all__]

      - id: N.6
        text: >-
          Front-door and toolbox helpers are built from primitives an author can call directly, and their docstrings
          have a `Customizing` section. A `LayoutStyle` composes those primitives for operands only and leaves LDS
          sizing and predication to the shared layer.
        severity: MEDIUM
        basis: stated
        when:
          - paths: ['platform/python/rocke/helpers/tiling/mma/styles/**']
          - paths: ['!$DOCS']
            changed: [LayoutStyle, lds_bridge]
          - paths: ['platform/python/rocke/helpers/tiling/**', '!$DOCS']
            changed: [Customizing, 'def make_', 'class TileMma', 'def cooperative_load_desc']

      - id: N.7
        text: >-
          The accumulator layout is always derived from the operands, never supplied. Every MMA issue passes
          `_validate_mma_issue` (operand soundness, matching K, accumulator labels, contiguity), for custom and derived
          layouts alike.
        severity: HIGH  # proposed as BLOCKER
        basis: stated
        when:
          - paths: ['platform/python/rocke/helpers/tiling/mma/**']
          - paths: ['!$DOCS']
            changed: [_validate_mma_issue, derive_c_distribution, mma_pair_k_aligned, mma_operand_layout_sound,
                      'mma\.c_desc']

      - id: N.8
        text: >-
          Only the global load and the result store are predicated; LDS is allocated for the whole tile and accessed
          unmasked. A and B are clipped identically along K, and the pad value is neutral for the computation.
        severity: HIGH  # proposed as BLOCKER
        basis: stated
        when:
          - paths: ['!$DOCS']
            changed: ['lds_store\(', 'lds_read\(', lds_tile_desc]
          - paths: ['platform/python/rocke/helpers/tiling/**', '!$DOCS']
            changed: ['bounds=', 'pad=', masked_, smem_alloc]

      - id: N.9
        text: >-
          Tiling descriptors work at any rank and follow the layer's one axis convention. A datum keeps its logical
          label through every move; only a stage declared with `FlowStage(relabel=True)` may rename it.
        severity: HIGH
        basis: stated
        when:
          - paths: ['!$DOCS']
            changed: [FlowStage, 'at_index\(', axis_roles, LabelMutationError]
          - paths: ['platform/python/rocke/helpers/tiling/**', '!$DOCS']
            changed: ['squeeze\(', 'permute\(', relabel]
        guidance: >-
          The axis convention is positional: batch first, reduction last. Where the tree's tiling contract says
          otherwise, follow the tree.

      - id: N.10
        text: >-
          A change to tiling emission, LDS staging or MMA issue is backed by the LDS round-trip and MMA soundness checks
          and by a device run against the NumPy reference.
        severity: HIGH
        basis: inferred
        when:
          paths:
            - platform/python/rocke/helpers/tiling/emit.py
            - platform/python/rocke/helpers/tiling/memory.py
            - platform/python/rocke/helpers/tiling/mma/driver.py
        route: none

      - id: N.11
        text: >-
          `mma_traits.json` is not edited by hand, and an LDS buffer is written and read with the same swizzle policy.
          Scheduling counts come from `derive_sched_group_counts`; swizzles and scheduling hints are off unless
          measurement supports them.
        severity: HIGH
        basis: stated
        when:
          - paths:
              - 'platform/python/rocke/helpers/tiling/traits/**'
              - platform/python/rocke/helpers/tiling/scheduling.py
          - paths: ['!$DOCS']
            changed: [lds_swizzle, derive_sched_group_counts, mac_prio, InstrClass]
        reads: [body]

      - id: N.12
        text: >-
          A bank-conflict claim says whether it was measured with hardware counters or simulated with a model validated
          for that same target. Nothing is carried over between targets or from stores to reads; coalescing claims need
          equivalent evidence.
        severity: MEDIUM
        basis: stated
        when:
          - text: ['bank conflict', 'bank conflicts', bank-conflict, bank-conflicts, conflict-free, coalesce, coalesced,
                   coalesces, coalescing, uncoalesced]
          - paths: ['!$DOCS']
            changed: ['bank conflict', bank-conflict, conflict-free, SQ_LDS_BANK_CONFLICT]
          - paths: [platform/python/rocke/helpers/tiling/lds_conflict.py]
        reads: [title, body]

      - id: N.13
        text: >-
          Distributions are written with `make_tile_desc`, not raw encoding integers, and must factor exactly into the
          tile shape and wave size. A store converts only from f32 to f16 or bf16; any other dtype mismatch raises.
        severity: HIGH
        basis: stated
        when:
          - paths: ['!$DOCS']
            changed: [WarpDistributionEncoding, make_tile_desc, RegisterMapper]
          - paths: ['platform/python/rocke/helpers/tiling/**', '!$DOCS']
            changed: [cast_f32_to, 'def store_fragment']

      - id: N.14
        text: >-
          The kernel author owns synchronization around tiling verbs: a barrier or wait sits between an LDS store and
          its read, and before a buffer is reused. A passing round-trip check does not show this, because the recorder
          cannot see barriers.
        severity: HIGH  # proposed as BLOCKER
        basis: inferred
        when:
          - paths: ['!$DOCS']
            changed: ['lds_store\(', 'lds_read\(']
          - paths: ['platform/python/rocke/helpers/tiling/**', '!$DOCS']
            changed: ['\.sync\(', sync_lds_only, s_waitcnt, 'def load_fragment', 'def store_fragment']

      - id: N.15
        text: >-
          An LDS buffer is sized from its descriptor's span, padding and swizzle included, because LDS accesses are
          never bounds-checked. A global bounds check is left out only where the range analysis proves it; alignment
          alone proves nothing.
        severity: HIGH  # proposed as BLOCKER
        basis: stated
        when:
          - paths: ['!$DOCS']
            changed: [element_span, desc_extents, required_checks, explain_bounds_checks, exit_if_tile_outside]
          - paths: ['platform/python/rocke/helpers/tiling/**', '!$DOCS']
            changed: [smem_alloc]

      - id: N.16
        text: >-
          Layout-optimizer costs are ranking heuristics, so a choice between an LDS round trip and a cross-lane move is
          settled by measurement. A result computed without the canonical layout and the partner operand does not show
          that the MMA is valid.
        severity: MEDIUM
        basis: stated
        when:
          - paths: [platform/python/rocke/helpers/tiling/layout_optimizer.py]
          - paths: ['!$DOCS']
            changed: [optimize_layout, evaluate_transform, enumerate_stripings]
        reads: [body]

      - id: N.17
        text: >-
          Recording leaves the emitted IR unchanged, and every memory or MMA op must be accounted for or `CoverageError`
          is raised, so a new verb joins the recorder's list. Target and wave size come from the recording, and a report
          marks what was asserted rather than observed.
        severity: MEDIUM
        basis: stated
        when:
          - paths:
              - platform/python/rocke/helpers/tiling/tiling_recorder.py
              - 'platform/python/rocke/helpers/tiling/analysis/**'
              - 'platform/python/rocke/helpers/tiling/visualization/**'
          - paths: ['!$DOCS']
            changed: [record_build, verify_lds_roundtrip]

      - id: N.18
        text: >-
          Interleaved layouts come from `InterleavedStyle` and cover dense square atoms only. A tiling kernel matches a
          NumPy reference bit for bit on integer inputs, and each configuration is verified before its timing counts.
        severity: HIGH
        basis: stated
        when:
          - paths:
              - 'platform/python/rocke/helpers/tiling/kernels/**/*.py'
              - platform/python/rocke/helpers/tiling/mma/styles/interleaved.py
          - paths: [$EMITTERS, $CORE, '!$DOCS']
            changed: [InterleavedStyle]
        route: none
