sections:
  - id: D
    title: Dispatcher & spec integration
    guidance: >-
      Candidates, capabilities and registries are described in `platform/python/rocke/dispatch/ARCHITECTURE.md` and
      `library/dispatch/AGENTS.md`.
    items:
      - id: D.1
        text: >-
          A knob or feature is a spec field with validation, a selector, a kernel-name tag and a place in the cache key.
          It is not read from the environment; even a diagnostic or pinning variable is likely to be refused.
        severity: HIGH
        basis: stated
        when:
          paths: [$SOURCE]
          changed: ['os\.environ', getenv, ': bool = ', ': int = ', ': str = ', _enable_]

      - id: D.2
        text: >-
          Each candidate declares a `Capability` listing its exact gfx targets, dtypes, shape bounds and features.
          Limits that belong to the kernel are imported from it, not retyped, so the prefilter cannot refuse a shape the
          kernel runs.
        severity: HIGH
        basis: stated
        when:
          - paths: [$DISPATCH]
            changed: [Capability, ShapeRange, DimRelation, 'arches=', 'dtypes=', supports_features]
          - paths: [$KERNELS]
            changed: [_HEAD_SIZES, _BLOCK_SIZES, DTYPES]

      - id: D.3
        text: >-
          A support predicate refuses with a reason that names the failed constraint and does not repeat checks the
          `Capability` already makes. Callers and tests ask `admits()`, never `_supports()` alone.
        severity: MEDIUM
        basis: stated
        when:
          - paths: [$KERNELS, $DISPATCH]
            changed: ['return False', supports_, _supports, reason]
          - paths: [$CODE]
            changed: ['\.admits\(', '\._supports\(']

      - id: D.4
        text: >-
          Selection takes the arch from the request and never probes the local device, so any host picks the same
          kernel. Device lookups are for the launch path; the one tolerated exception is the CU count when `num_cus` is
          unset.
        severity: HIGH
        basis: stated
        when:
          paths: [$SELECTORS, $KERNELS]
          changed: [_resolve_attention_arch, get_device_arch, hipDeviceGet, 'torch\.cuda', num_cus]

      - id: D.5
        text: >-
          The cache key separates any two specs that build different binaries, and the kernel name advertises only what
          was built. An override enters the key through its one predicate, not through copies of the flags it sets.
        severity: HIGH
        basis: stated
        when:
          paths: [$SOURCE]
          changed: [cache_key, kernel_name, 'identity\(', ': bool = ', ': int = ']

      - id: D.6
        text: >-
          For a specially routed group of shapes (a cohort), the spec builder, the launch metadata and the cache key all
          describe the same geometry.
        severity: HIGH
        basis: stated
        when:
          paths: [$SELECTORS, $KERNELS]
          changed: [cohort, launch_meta, cache_key, launch_grid, _spec_from_problem]

      - id: D.7
        text: >-
          Hand-chosen configurations form their own layer, applied after the generated heuristics and before the
          resolver, so regenerating a table cannot erase them.
        severity: MEDIUM
        basis: stated
        when:
          - paths: [$SELECTORS, $KERNELS]
            changed: [override, heuristic, _select_, _tuned_]
          - paths: ['platform/python/rocke/heuristics/**']

      - id: D.8
        text: >-
          One function defines who is in a cohort, and both the candidate's support check and the spec override call it.
        severity: MEDIUM
        basis: stated
        when:
          paths: [$SELECTORS, $KERNELS]
          changed: [cohort, override, _enable_]

      - id: D.9
        text: >-
          A new kernel or arch is registered as a `KernelCandidate`, and some harness reaches it by dispatching a
          request rather than by writing the spec by hand.
        severity: HIGH
        basis: stated
        when:
          - paths: [$KERNELS]
            status: [added]
          - paths: [$KERNELS, $DISPATCH]
            changed: ['def build_', 'KernelCandidate\(', '\.register\(']

      - id: D.10
        text: >-
          A new spec field can be set from a request, all the way through the spec builder and binding, with a
          dispatcher-level test. If a stacked PR postpones this, its description names the PR that will finish it.
        severity: HIGH
        basis: stated
        when:
          paths: [$KERNELS, $DISPATCH]
          changed: [': bool = ', ': int = ', ': str = ', ': float = ', 'None = None']
        reads: [body]

      - id: D.11
        text: >-
          Registering a kernel does not make it the default: an opt-in candidate never wins under `algorithm="auto"`.
          Changing the default route is a separate decision backed by benchmarks.
        severity: HIGH
        basis: stated
        when:
          paths: [$DISPATCH]
          changed: [opt_in, priority, '\.register\(', 'KernelCandidate\(', '"auto"']
        reads: [body]

      - id: D.12
        text: >-
          A candidate's priority fits its family's tiers (lower wins); ties are settled by name, so a rename is checked
          as a routing change. A ranker may reorder or drop supported candidates but cannot add one.
        severity: MEDIUM
        basis: stated
        when:
          paths: [$DISPATCH]
          changed: [priority, ranker, 'name=']
        guidance: >-
          Families use different bands (attention has 3 for opt-in, 5 for specialised, 10 for generic and 30 for
          tuning), so compare with the same family.

      - id: D.13
        text: >-
          A request pinned to a candidate or configuration gets exactly that or a `PinRefused` error giving the reason.
          Nothing else is substituted.
        severity: HIGH
        basis: stated
        when:
          paths: [$DISPATCH]
          changed: [PinRefused, pin_to_spec, spec_id, tuning_id, selector_matches, 'def select', fallback]

      - id: D.14
        text: >-
          Compile caches use `compile_key`; tuning records and logs use `selection_key`. A changed kernel-argument
          layout comes with a new `abi_version`, so stored `KernelId`s fail loudly on replay.
        severity: HIGH
        basis: stated
        when:
          paths: [$SOURCE]
          changed: [KernelId, compile_key, selection_key, abi_version, ABI_VERSION, 'b\.param\(', SignatureBuilder]

      - id: D.15
        text: >-
          Adding a candidate or arch module leaves each existing candidate's verdicts and chosen specs untouched. The
          module registers through an explicit `register()` call, not on import, and a test shows it refuses undeclared
          arches.
        severity: HIGH
        basis: stated
        when:
          - paths: [$DISPATCH]
            changed: ['KernelCandidate\(', 'def register', '\.register\(', '_candidate\(']
          - paths: [$DISPATCH]
            status: [added]

      - id: D.16
        text: >-
          A new operator family brings a frozen, hashable request type with `normalized()` and `dims()`, its own
          registry and its own tests. Family-specific request fields and ABI constants stay out of `dispatch/core.py`.
        severity: MEDIUM
        basis: stated
        when:
          - paths: [$DISPATCH]
            changed: [OperatorRequest, 'Request:', 'def normalized', 'def dims', 'CandidateRegistry\(']
          - paths: [platform/python/rocke/dispatch/core.py]

      - id: D.17
        text: >-
          Routing changes have a test that runs without a GPU and shows the candidate is picked for its shapes, beats
          the generic one, can be forced by algorithm name, and refuses other shapes.
        severity: MEDIUM
        basis: stated
        when:
          paths: [$SELECTORS, '**/tests/dispatch/**', '**/dispatch/tests/**']
        guidance: >-
          A change that alters no routing decision passes if the dispatch tests it touches still run without a GPU.

      - id: D.18
        text: >-
          Once a registry has `require_build`, `require_binding` or `require_torch_binding` on, it stays on. The exempt
          sets are pinned by tests and change only as a deliberate, explained edit.
        severity: MEDIUM
        basis: stated
        when:
          paths: [$CODE]
          changed: [require_build, require_binding, require_torch_binding, EXEMPT]
        reads: [body]

      - id: D.19
        text: >-
          The PR does not suggest that registering a candidate changes production attention routing, because
          `run_unified_attention_torch` bypasses the Python dispatcher.
        severity: LOW
        basis: stated
        when:
          - paths: ['library/dispatch/attention/**']
            changed: ['\.register\(', 'KernelCandidate\(']
          - text: [run_unified_attention_torch, registered, registration, auto]
        reads: [title, body]
        guidance: >-
          First confirm in the tree that `run_unified_attention_torch` still bypasses the dispatcher; if it does not,
          N/A.

      - id: D.20
        text: >-
          A fix to which spec gets chosen is also made in the C++ selector where one exists, since the shipped provider
          runs the C++ version.
        severity: HIGH
        basis: stated
        when:
          - paths: [$SELECTORS]
          - paths: [$KERNELS]
            changed: [_select_, _enable_, select_path]
        guidance: Fail only where you have found the C++ twin and it lacks the change.

      - id: D.21
        text: When the fault is a wrongly chosen spec, the selector is corrected and the emitter is left as it is.
        severity: MEDIUM
        basis: stated
        when:
          - paths: [$SELECTORS]
          - paths: [$EMITTERS]
            changed: [$IRCALL]
            text: [fix, fixes, bug]
