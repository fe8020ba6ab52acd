sections:
  - id: Q
    title: Tests and gates
    items:
      - id: Q.1
        text: >-
          A new platform test is actually run by CI: installed, registered with CTest (C++ tests in the matching
          `tests/cmake/` fragment) and selected by a test tier. A removed test leaves no registration behind.
        severity: MEDIUM
        basis: stated
        when:
          - paths: ['platform/tests/**', 'platform/python/rocke/tests/**']
            status: [added]
          - paths: ['platform/tests/**', 'platform/python/rocke/tests/**']
            status: [deleted]
          - paths: [platform/tests/CMakeLists.txt, 'platform/tests/cmake/**', library/tests/ctest_lists.cmake]
          - paths: ['!$DOCS']
            changed: ['add_test\(']

      - id: Q.2
        text: >-
          A new kernel family or variant brings a Python/C emitter pair listing each affected target, a golden entry and
          a numeric test against an independent reference. That test must have executed on matching hardware; a skip is
          not evidence.
        severity: HIGH  # proposed as BLOCKER
        basis: stated
        when:
          - paths: ['library/kernels/**/*.py', 'platform/python/rocke/instances/**/*.py', '!**/__init__.py']
            status: [added]
          - paths: [$EMITTERS, $CORE, '!$DOCS']
            text: ['new kernel family', 'new kernel families', 'new kernel variant', 'new kernel variants']
        route: [$NUMERIC_ROUTES]
        ask: true
        guidance: >-
          Grade the emitter pair, the golden entry and the numeric test; a runner shows that the test ran. A new file
          that holds no kernel family or variant is N/A.

      - id: Q.3
        text: >-
          A gate is credited only with what it shows: byte identity shows the engines agree, goldens show stability, the
          validity gate shows the IR links, and none shows correct numbers. Gates fail closed, so a run that compared
          nothing, or was filtered or skipped, is not a full pass.
        severity: HIGH
        basis: stated
        when:
          - paths:
              - platform/tools/check_byte_identity.py
              - platform/tools/check_ir_validity.py
              - platform/tests/instances/differential/run_diff.py
              - platform/tests/instances/differential/fuzz_diff.py
          - text: [check_byte_identity, run_diff, check_ir_validity, fuzz_diff, byte-identity, byte-identical,
                   byte-identically, 'byte identity', 'byte identical', 'byte identically']
        reads: [body]

      - id: Q.4
        text: >-
          Goldens are re-blessed in the same PR when, and only when, emitted IR is meant to change. Newly valid specs or
          targets get their own parity and golden cases, since the gates see only what is enumerated.
        severity: HIGH
        basis: stated
        when:
          - paths:
              - '**/golden/**'
              - 'platform/python/rocke/core/lower_*.py'
              - 'platform/cpp/core/lower_*/**'
              - platform/tests/instances/rocke_ir_parity_harness.py
          - paths: ['!$DOCS']
            changed: [is_valid_spec]
          - text: [re-bless, re-blessed, re-blesses, re-blessing, rebless, reblessed, reblesses, reblessing]
        reads: [body]

      - id: Q.5
        text: >-
          Added or changed tests pass on a host without a GPU, torch or clang, or skip with a stated reason when they
          truly need one. Dispatch tests pin the arch instead of probing a device.
        severity: MEDIUM
        basis: stated
        when:
          paths: ['library/tests/**/*.py', 'platform/tests/**/*.py', 'platform/python/rocke/**/test_*.py']
        guidance: >-
          Decide from the imports and calls of the changed tests. One that only builds specs or asks the dispatcher
          about a named arch passes.

      - id: Q.6
        text: >-
          A refactored gate or harness runs the same cases as before and still fails on a known-bad input; the PR shows
          the before-and-after comparison.
        severity: HIGH
        basis: inferred
        when:
          paths:
            - tools/run_checks.py
            - 'platform/tools/check_*.py'
            - '**/run_all.py'
            - '**/conftest.py'
            - '**/*_harness.py'
            - '**/_emit_common.py'
            - platform/tests/instances/differential/run_diff.py
            - 'library/tests/reference_common/**'
        reads: [body]

      - id: Q.7
        text: >-
          A change to how the engines reject input is tested in every backend mode: binding absent, `python`, permissive
          `cpp`, strict `cpp` and `both`. Each mode asserts its exact exception type and message, not a tuple of
          alternatives.
        severity: HIGH
        basis: stated
        when:
          - paths: ['platform/python/rocke/core/**', 'platform/cpp/core/**', '!$DOCS']
            changed: ['raise ', set_err, ROCKE_ERR_, 'throw ']
          - paths: ['!$DOCS']
            changed: [assert_backend_lane_rejects, BACKEND_LANES]
          - paths: ['platform/tests/**', '!$DOCS']
            changed: ['pytest\.raises', assertRaises]
