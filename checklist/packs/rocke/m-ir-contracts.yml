sections:
  - id: M
    title: DSL, IR formats and backend contracts
    items:
      - id: M.1
        text: >-
          A device-time `Value` never steers Python control flow: host decisions use `static_if`, device decisions use
          `scf_if` or `select`. A value made inside a region leaves it only as a loop-carried result.
        severity: HIGH
        basis: stated
        when:
          - paths:
              - 'library/kernels/**'
              - 'platform/python/rocke/instances/**'
              - 'platform/python/rocke/helpers/**'
              - '!$DOCS'
            changed: [scf_if, scf_for, static_if, 'b\.cmp_', 'b\.fcmp', 'b\.select\(']
          - paths: ['!$DOCS']
            changed: ['def __bool__']

      - id: M.2
        text: >-
          Target legalization may bind op ids or reject an op, but may not alter shapes, result types or loop-carried
          values. The builder chooses an op the target supports before it builds the loop.
        severity: HIGH
        basis: stated
        when:
          - paths: ['!$DOCS']
            changed: [legalize_for_target, LegalizationError]
          - paths: ['platform/python/rocke/core/isa/**', 'platform/cpp/core/isa/**']
        guidance: Target legalization is a design plan, and may not exist in this tree. If the change has none, N/A.

      - id: M.3
        text: >-
          The `ck.dsl.ir/v1` text round-trips byte for byte in both engines, with explicit SSA ids and typed, sorted
          attributes; an incompatible change needs a new version header. `print_ir` output is for people and is never
          parsed.
        severity: HIGH
        basis: stated
        when:
          - paths:
              - platform/python/rocke/core/ir_serialize.py
              - platform/python/rocke/core/ir_print.py
              - platform/cpp/core/ir/serialize.cpp
              - platform/cpp/include/rocke/ir_serialize.h
          - paths: ['!$DOCS']
            changed: ['print_ir\(']

      - id: M.4
        text: >-
          A replayed portable graph, recipe or bundle lowers to the same bytes as the Python path, and the importer
          stays strict about unknown or malformed content. The three magic-division implementations (helper, recipe
          expander, C++ VM) agree, for divisors from 1 up to but excluding 2^31.
        severity: HIGH
        basis: stated
        when:
          - paths:
              - 'platform/python/rocke/portable_ir/**'
              - 'platform/cpp/portable_ir/**'
              - platform/python/rocke/core/ir_export.py
              - platform/python/rocke/helpers/magic_division.py
          - paths: ['!$DOCS']
            changed: [magic_division, magic_multiplier, magic_shift]

      - id: M.5
        text: >-
          Async global-to-LDS loads write lane-contiguous data from a wave-uniform base in widths of 1, 3 or 4 dwords,
          so any swizzle goes on the read side. The consumer waits on `vmcnt` before it reads that LDS.
        severity: HIGH  # proposed as BLOCKER
        basis: stated
        when:
          - paths: ['!$DOCS']
            changed: [AsyncTileLoader, async_buffer_load_lds, buffer_load_lds, global_load_lds, LdsLayout]
          - paths: [platform/python/rocke/helpers/loads.py, platform/python/rocke/helpers/layouts.py]

      - id: M.6
        text: >-
          Every participating thread reaches every barrier, so none sits under a divergent branch or after an early
          exit. An invalid address is clamped or sent to the buffer sentinel before the load, not masked afterwards, and
          cross-lane shuffles carry i32 payloads.
        severity: HIGH  # proposed as BLOCKER
        basis: stated
        when:
          paths:
            - 'library/kernels/**'
            - 'platform/python/rocke/instances/**'
            - 'platform/python/rocke/helpers/**'
            - '!$DOCS'
          changed: ['\.sync\(', sync_lds_only, sync_half_block, global_load, buffer_load, ds_bpermute, warp_shuffle,
                    ds_swizzle]

      - id: M.7
        text: >-
          Target-specific bits, such as word 3 of a buffer descriptor, come from the ISA backend and not from a literal
          in shared code. Streaming intent is expressed with `TemporalHint`, which is rejected on targets whose cache
          bits are unverified and is distinct from the raw `NON_TEMPORAL` bits.
        severity: HIGH
        basis: stated
        when:
          - paths: ['platform/python/rocke/core/isa/**', 'platform/cpp/core/isa/**']
          - paths: ['!$DOCS']
            changed: [buffer_rsrc_word3, 'make\.buffer\.rsrc', '0x00027000', '0x31014000', TemporalHint, temporal_hint,
                      NON_TEMPORAL, nontemporal]

      - id: M.8
        text: >-
          An intrinsic declaration lives in the base table, with an override for each LLVM generation where it differs,
          in both engines; decisions follow the emission profile, not the flavor's name. Engine choice stays with
          `resolve_backend` (argument, then `ROCKE_BACKEND`, then `cpp`).
        severity: HIGH
        basis: stated
        when:
          - paths: ['!$DOCS']
            changed: [_INTRINSIC_DECLS, _decls_for_flavor, resolve_backend, _DEFAULT_BACKEND]
          - paths: [platform/cpp/core/lower_llvm/data.cpp, platform/python/rocke/core/llvm_profile.py]

      - id: M.9
        text: >-
          Public engine entry points keep C linkage and stable header names, and no C++ exception crosses them: errors
          become a status and message at the boundary. Returned or stored pointers have documented ownership.
        severity: HIGH
        basis: stated
        when:
          paths: ['platform/cpp/**/*.h', 'platform/cpp/**/*.hpp', 'platform/cpp/**/*.cpp', 'library/cpp/**']

      - id: M.10
        text: >-
          Source-location capture and DWARF stay opt-in (`ROCKE_DEBUG_LOC`), so default IR does not change. A change to
          the emitted debug info is checked against the tools that read it.
        severity: MEDIUM
        basis: inferred
        when:
          - paths: ['!$DOCS']
            changed: [ROCKE_DEBUG_LOC, capture_loc, DILocation, DISubprogram, '!dbg', inline_frames, dwarfdump]
          - paths: [platform/python/rocke/core/debug_manifest.py]
        reads: [body]
