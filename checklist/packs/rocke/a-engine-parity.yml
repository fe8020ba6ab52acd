sections:
  - id: A
    title: Byte-identity & two-engine parity
    guidance: >-
      rocKE has a Python engine (`platform/python/rocke/`) and a C++ engine (`platform/cpp/`) that must emit the same
      `.ll` bytes. `core/`, `helpers/` and `instances/` are twinned, as is unified attention in `library/kernels/`;
      `runtime/`, `dispatch/` and `benchmark/` are Python only. Goldens detect drift; they compare neither engines nor
      numerics.
    items:
      - id: A.1
        text: >-
          If a kernel family has a C++ builder (GEMM, conv, unified attention), an edit that changes what its Python
          body emits arrives with the same edit in C++. Only a family with no C++ builder at all is exempt.
        severity: HIGH  # proposed as BLOCKER
        basis: stated
        when:
          paths: [$KERNELS]
        guidance: >-
          Fail only where you have found the C++ twin and it lacks the change. A change to messages, comments or
          host-side validation emits nothing different: N/A.

      - id: A.2
        text: >-
          An edit to IR construction or to an op's lowering is made in both engines within one PR, even if every kernel
          that uses it is written in Python alone.
        severity: HIGH  # proposed as BLOCKER
        basis: stated
        when:
          paths:
            - 'platform/python/rocke/core/lower_*'
            - 'platform/python/rocke/core/ir*'
            - 'platform/cpp/core/lower_*/**'
            - 'platform/cpp/core/ir/**'

      - id: A.3
        text: >-
          A change in what a selector, spec builder or knob computes or accepts is repeated in the C++ counterpart.
          Rewording a refusal is not such a change.
        severity: HIGH
        basis: stated
        when:
          - paths: [$SELECTORS]
          - paths: [$KERNELS]
            changed: [_select_, _enable_, select_path]
        guidance: >-
          Fail only where you have found the C++ twin and it lacks the change. The Python dispatcher has no C++ side.

      - id: A.4
        text: >-
          Twins issue ops in the same sequence: comparison operands, nesting of `land`, and call sites all line up. C++
          binds sub-expressions to temporaries left to right, because nested arguments have no fixed evaluation order.
        severity: HIGH
        basis: stated
        when:
          paths: [$EMITTERS, $CORE]
          changed: [$IRCALL]

      - id: A.5
        text: >-
          Golden IR hashes move only when the PR means to change the emitted IR, and then they are regenerated in that
          PR. A change presented as inert leaves them alone.
        severity: HIGH
        basis: stated
        when:
          - paths: [$GOLDEN, $CORE]
          - paths: [$EMITTERS]
            changed: [$IRCALL]
        reads: [body]

      - id: A.6
        text: >-
          A claim that the engines agree cites the cross-engine gate, `check_byte_identity.py`. An unchanged or newly
          added golden shows only that Python output is stable.
        severity: MEDIUM
        basis: stated
        when:
          - paths: [$GOLDEN, $CORE, 'platform/cpp/**']
          - paths: [$EMITTERS]
            changed: [$IRCALL]
          - text: [parity, golden, byte-identity, byte-identical]
        reads: [body]

      - id: A.7
        text: >-
          New emission sits behind a build-time condition, so configurations that already worked keep their exact IR. No
          op is added to a hot path for every shape.
        severity: HIGH
        basis: stated
        when:
          paths: [$EMITTERS]
          changed: [$IRCALL]

      - id: A.8
        text: >-
          When C++ or anything it mirrors changes, the C++ side is read line by line or built and put through the
          byte-identity gate. A green default CI job does not count, since it often skips that build.
        severity: HIGH
        basis: stated
        when:
          - paths: ['platform/cpp/**', $CORE]
          - paths: [$EMITTERS]
            changed: [$IRCALL]
        reads: [body]
        route: byte-identity

      - id: A.9
        text: >-
          A fix to an op handler that many kernels share is backed by a small `<op>_emit.py` / `<op>_emit.c` pair in the
          parity tests that exercises that op.
        severity: MEDIUM
        basis: stated
        when:
          paths: ['platform/python/rocke/core/lower_*', 'platform/cpp/core/lower_*/**']

      - id: A.10
        text: >-
          A new feature flag gets golden hashes recorded with the flag enabled, for each LLVM flavor, arch and code path
          it affects. A parity case is not enough: both engines could drift together unnoticed.
        severity: HIGH
        basis: stated
        when:
          - paths: [$KERNELS]
            changed: [': bool = ', use_, emit_, enable_]
          - paths: [$GOLDEN, '**/parity/*_emit.*']

      - id: A.11
        text: >-
          A new opcode has a builder method and an LLVM handler in each engine, plus a test and a parity case that emit
          it. In C++ the enum, name table and purity table keep the same order, the verifier knows its arity, and name
          and purity equal Python's.
        severity: HIGH
        basis: stated
        when:
          paths: [$CORE]
          changed: [ROCKE_OP_, PURE_OP_NAMES, 'def _op_', 'self\._op\(', rocke_opcode_]

      - id: A.12
        text: >-
          `ROCKE_BACKEND=both` never hands back Python output when C++ fails; in `cpp` mode a fallback is logged and
          warned about, and is an error under `ROCKE_CPP_STRICT=1`. No arch joins `CPP_UNPORTED_ARCHES` to hide a
          regression.
        severity: HIGH
        basis: stated
        when:
          - paths: [platform/python/rocke/core/backend.py]
          - paths: [$CODE]
            changed: [CPP_UNPORTED_ARCHES, BackendCoverageGap, ROCKE_CPP_STRICT, ROCKE_CPP_QUIET_FALLBACK]

      - id: A.13
        text: >-
          Emitted `.ll` carries nothing that varies between builds (build id, version, time, content hash).
          Source-location capture changes the bytes, so it stays opt-in and is off for goldens and the parity gate.
        severity: HIGH
        basis: stated
        when:
          - paths: ['platform/python/rocke/core/lower_llvm*', 'platform/cpp/core/lower_llvm/**']
          - paths: [$CODE]
            changed: [ROCKE_DEBUG_LOC, capture_loc]

      - id: A.14
        text: >-
          Code under `helpers/` that emits SSA is added or changed together with its C++ port and a byte-identity check.
          Host-only code there needs a unit test instead.
        severity: HIGH
        basis: stated
        when:
          paths: ['platform/python/rocke/helpers/*.py', 'platform/cpp/helpers/**']
        guidance: This is about the classic `helpers/`; `helpers/tiling/` belongs to section N.
