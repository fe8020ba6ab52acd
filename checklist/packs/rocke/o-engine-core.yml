sections:
  - id: O
    title: >-
      Engine core: IR, passes, lowering and the C++ engine
    items:
      - id: O.1
        text: >-
          A structural assumption that a lowerer relies on is checked by the IR verifier, the same way in Python and
          C++. The verifier never rejects a valid kernel.
        severity: HIGH
        basis: inferred
        when:
          - paths: [platform/python/rocke/core/verify.py, platform/cpp/core/verify.cpp]
          - paths: ['platform/python/rocke/core/lower_*.py']
            changed: ['def _op_']

      - id: O.2
        text: >-
          In an `scf.for`, initial values, iteration arguments, yielded values and results agree in number and type, and
          the bounds and step share one type. Values defined in the body are not used outside it.
        severity: HIGH
        basis: stated
        when:
          - paths: ['!$DOCS']
            changed: [scf_for_iter, scf_yield, 'scf\.for', 'scf\.yield', 'cf\.return']
          - paths: [platform/cpp/core/ir/core_builder.cpp]

      - id: O.3
        text: >-
          Emission is deterministic and well formed: SSA names are unique, C++ builds operands in the same left-to-right
          order as Python, and no stamp or host detail reaches the `.ll`.
        severity: HIGH
        basis: inferred
        when:
          paths:
            - platform/python/rocke/core/ir.py
            - platform/python/rocke/core/lower_llvm.py
            - 'platform/cpp/core/ir/**'
            - 'platform/cpp/core/lower_llvm/**'

      - id: O.4
        text: >-
          A type's name string is both its identity and its serialized form. A new or changed type, `SmemType` included,
          must therefore parse back to an equal type in both engines.
        severity: HIGH
        basis: stated
        when:
          paths: ['platform/python/rocke/core/**', 'platform/cpp/core/**', 'platform/cpp/portable_ir/**', '!$DOCS']
          changed: [SmemType, 'class VectorType', 'class PtrType', '= Type\(', parse_type, rocke_ir_parse]

      - id: O.5
        text: >-
          Passes fold, merge or delete pure ops only; loads, stores, barriers, async copies and matrix ops are never
          moved or removed. Python's purity set and the C++ purity table agree, with the C++ tables kept in opcode
          order.
        severity: HIGH  # proposed as BLOCKER
        basis: stated
        when:
          - paths: [platform/python/rocke/core/passes.py, platform/cpp/core/passes.cpp]
          - paths: ['!$DOCS']
            changed: [PURE_OP_NAMES, rocke_opcode_pure, is_pure]

      - id: O.6
        text: >-
          A folded constant equals what the GPU would compute, in both engines: it wraps at the type's width, and
          division and remainder truncate toward zero. Division by zero and overflowing quotients are left unfolded.
        severity: HIGH  # proposed as BLOCKER
        basis: stated
        when:
          paths: [platform/python/rocke/core/passes.py, platform/cpp/core/passes.cpp]
          changed: [fold, 'arith\.', ARITH_, wrap, quotient]

      - id: O.7
        text: >-
          A lasting codegen choice is a typed, validated kernel attribute that survives serialization and is emitted
          identically by both engines. Raw COMGR options are for diagnosis only and never feed dispatch or autotuning.
        severity: HIGH
        basis: stated
        when:
          - paths: [platform/python/rocke/core/codegen_policy.py]
          - paths: ['!$DOCS']
            changed: ['kernel\.attrs\[', agpr_alloc, '-mllvm', 'build_hsaco_from_llvm_ir\(']

      - id: O.8
        text: >-
          Scheduler strategies are a closed set whose default emits nothing. Each policy variant gets a freshly built
          kernel and its own autotune name and cache location, because no cache key covers the policy.
        severity: MEDIUM
        basis: stated
        when:
          paths: ['!$DOCS']
          changed: [SchedulerStrategy, CodegenPolicy, scheduler_strategy, apply_codegen_policy, amdgpu-sched-strategy]

      - id: O.9
        text: >-
          The primitive fits the hazard: `sync()` drains memory and LDS counters, `sync_lds_only()` only LDS, and
          `optimization_barrier` constrains the compiler without synchronizing anything. Wait counts are encoded per
          target and never wrap.
        severity: HIGH  # proposed as BLOCKER
        basis: inferred
        when:
          paths: ['!$DOCS']
          changed: [s_waitcnt, encode_waitcnt, sync_lds_only, optimization_barrier, 's\.barrier', s_barrier]

      - id: O.10
        text: >-
          Both LLVM lowerers validate the attributes they read, including on parsed IR that bypassed the builder. A
          malformed or unsupported value raises the same error in each instead of being ignored or coerced.
        severity: HIGH
        basis: inferred
        when:
          paths: [platform/python/rocke/core/lower_llvm.py, 'platform/cpp/core/lower_llvm/**', '!$DOCS']
          changed: [attrs, rocke_attr_]

      - id: O.11
        text: >-
          Target strings go through the shared resolvers: catalog lookup drops feature suffixes such as `:xnack-`, while
          the compiler target keeps them. An exact catalog row beats a generic one, and an unknown target is an error.
        severity: HIGH
        basis: stated
        when:
          - paths: ['!$DOCS']
            changed: [base_arch_from_target_id, compiler_target_from_target_id, target_id_from_isa, arch_from_isa,
                      'def from_gfx', 'class ArchTarget', 'def validate_arch']
          - paths: [platform/python/rocke/core/arch/target.py]

      - id: O.12
        text: >-
          Hardware limits such as vector width, LDS size and block size are read from the target catalog, not written as
          literals. The codegen default stays gfx950, and a path meant for another target passes its arch explicitly.
        severity: HIGH
        basis: stated
        when:
          - paths: [platform/python/rocke/core/arch/data/arch_specs.json, platform/cpp/core/arch/data.cpp]
          - paths: ['platform/python/rocke/**', 'platform/cpp/**', '!$DOCS']
            changed: [lds_capacity_bytes, '\.limits', DEFAULT_ARCH, 'or "gfx950"', get_device_arch]

      - id: O.13
        text: >-
          Changing a public struct's fields, a function's signature or the value of an existing enumerator raises
          `ROCKE_ABI_VERSION` and its Python mirror `BINARY_ABI`; appending a function or enumerator does not.
          `ROCKE_RECIPE_ABI` rises when an older reader would misread new artifacts.
        severity: HIGH  # proposed as BLOCKER
        basis: stated
        when:
          - paths: ['platform/cpp/include/rocke/**', platform/python/rocke/portable_ir/src/abi.py]
          - paths: ['!$DOCS']
            changed: [ROCKE_ABI_VERSION, ROCKE_RECIPE_ABI, BINARY_ABI]

      - id: O.14
        text: >-
          C++ engine files follow the house conventions: MIT SPDX header, `#ifndef` guards, no relative or absolute
          includes. Build files hard-code no machine or repository path.
        severity: LOW
        basis: stated
        when:
          paths:
            - 'platform/cpp/**/*.h'
            - 'platform/cpp/**/*.hpp'
            - 'platform/cpp/**/*.cpp'
            - 'platform/**/CMakeLists.txt'
            - 'platform/**/*.cmake'
        rule: all
        with:
          of:
            - rule: require  # of each added file
              with: {paths: ["platform/cpp/**/*.{h,hpp,cpp}"], pattern: 'SPDX-License-Identifier: MIT', within: 5, what: the MIT SPDX header}
            - {rule: require, with: {paths: ["platform/cpp/**/*.h"], pattern: '^#ifndef ROCKE_', what: "an `#ifndef ROCKE_` guard"}}
            - rule: forbid
              with:
                paths: ["platform/cpp/**/*.{h,hpp,cpp}"]
                pattern: ['^\s*#\s*pragma\s+once\b', '^\s*#\s*include\s*["<](\.\./|/)']
                look_in: code
                fix: "Use an `#ifndef ROCKE_` guard, and include headers by their path from the include root."
            - rule: forbid
              with:
                paths: ["platform/**/CMakeLists.txt", "platform/**/*.cmake"]
                pattern: ['/home/', 'dnn-providers/']
                look_in: code
                fix: Build the path from CMAKE_CURRENT_SOURCE_DIR, or take it as an option.

      - id: O.15
        text: >-
          A fall-back from the C++ engine to Python is recorded and warned about, and is an error under
          `ROCKE_CPP_STRICT=1`. The `both` mode never falls back, so uncompared IR cannot pass as verified.
        severity: HIGH
        basis: stated
        when:
          - paths: [platform/python/rocke/core/backend.py]
          - paths: ['!$DOCS']
            changed: [ROCKE_CPP_STRICT, ROCKE_CPP_QUIET_FALLBACK, cpp_fallbacks, BackendCoverageGap,
                      lower_kernel_via_backend]

      - id: O.16
        text: >-
          The C++ library only generates code and must not fake device behaviour. An unported piece is listed in
          `known_gaps.md` with its blocker; a rejection that mirrors Python is not a gap and stays.
        severity: MEDIUM
        basis: stated
        when:
          - paths: [platform/dsl_docs/development/known_gaps.md]
          - paths: ['!$DOCS']
            changed: ['TODO\(port\)', ROCKE_ERR_NOTIMPL]
