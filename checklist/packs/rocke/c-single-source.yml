sections:
  - id: C
    title: DRY / single-source / blast-radius
    items:
      - id: C.1
        text: >-
          A condition or computation needed in several places is written once, as a named function that all of them
          call.
        severity: MEDIUM
        basis: stated
        when:
          paths: [$SOURCE, $HARNESS]
        guidance: >-
          Fail for logic that this change copies, and name the other copy. Short idioms and test set-up do not count,
          nor does the C++ twin of Python code.

      - id: C.2
        text: >-
          A family has a single `build_<family>(spec)`; no module, builder or in-body branch exists for one problem
          size. Size-dependent choices go into spec flags or dispatch, and harnesses use the public builder instead of
          their own copy of the IR.
        severity: HIGH
        basis: stated
        when:
          - paths: [$KERNELS, $HARNESS]
            changed: ['def build_', 'def _build_', 'IRBuilder\(', 'seqlen_q ==', 'seqlen_kv ==']
          - paths: [$KERNELS]
            status: [added]

      - id: C.3
        text: >-
          Builders, modules and spec classes are named for operation and algorithm. `kernel_name()` may encode codegen
          knobs but not batch, sequence length, M/N/K or a model; a body tied to one shape uses a named constant that
          says whether the limit is algorithmic or merely what was validated.
        severity: MEDIUM
        basis: stated
        when:
          - paths: [$KERNELS]
            changed: ['def build_', 'def _build_', kernel_name, 'class ']
          - paths: [$KERNELS]
            status: [added]

      - id: C.4
        text: >-
          Logic that does not depend on the target is kept once under `common/` and imported, with no copies in the
          `gfx*` folders.
        severity: MEDIUM
        basis: stated
        when:
          paths: [$KERNELS, $SELECTORS]

      - id: C.5
        text: >-
          Each touched file is explained by the one change, allowing for its spread over engines, arches and stages.
          Files that only bulk up the diff move to another PR.
        severity: MEDIUM
        basis: stated
        reads: [title, body]
        guidance: Tests, goldens, docs and twins of the changed code belong to the change.

      - id: C.6
        text: >-
          Where the present structure resists a change, the code is first reshaped with identical output and the
          behaviour change then goes in small. One-off patches and monkey-patching do not qualify.
        severity: HIGH
        basis: stated
        when:
          paths: [$SOURCE, $HARNESS]
        guidance: >-
          Fail for a monkey-patch, or a special case bolted on beside code that should have been generalised. A small
          direct change passes.

      - id: C.7
        text: >-
          A cleanup may be any size provided it is shown to do nothing: goldens and parity results stay as they were.
        severity: MEDIUM
        basis: stated
        when:
          text: [refactor, cleanup, clean-up, no-op, NFC, hoist, deduplicate]
        reads: [body]

      - id: C.8
        text: >-
          New code goes into the existing module that already owns the concept. A new file or parallel module needs a
          reason.
        severity: LOW
        basis: inferred
        when:
          - paths: [$SOURCE, $HARNESS]
            changed: ['def ', 'class ']
          - paths: [$CODE]
            status: [added]
        reads: [body]

      - id: C.9
        text: >-
          A fix covers every place with the same mistake: the C++ twin, the other arches' versions, and any other code
          that decides the same condition.
        severity: HIGH
        basis: stated
        when:
          paths: [$CODE]
          text: [fix, fixes, fixed, bug, regression, incorrect, wrong]
        guidance: >-
          Search for the same mistake elsewhere. Fail only for a place that you have read, and give it under `related`.

      - id: C.10
        text: >-
          When a PR adds to a shared gate set, edits a branch that all members take, or gives one field a new source of
          truth, it accounts for the effect on each member, sibling field and consumer. That includes code and prose
          outside the diff.
        severity: HIGH
        basis: stated
        when:
          - paths: [$SELECTORS, $CORE]
          - paths: [$SOURCE]
            changed: [_ARCHS, _ARCHES, _DTYPES, _SIZES, 'frozenset\(', 'arch in ']
