sections:
  - id: K
    title: Tuning spaces, knob identity and sweeps
    guidance: >-
      The tuning package is described in `platform/python/rocke/dispatch/ARCHITECTURE.md`. Read version constants from
      the tree.
    items:
      - id: K.1
        text: >-
          A kernel with sweepable knobs builds on the shared tuning package (a `KnobSpace` subclass, one
          `make_tuned_candidate` per variant) instead of private sweep or id code. Its family has a test that runs
          `assert_tuning_contract`.
        severity: HIGH
        basis: stated
        when:
          paths: ['library/dispatch/**', 'platform/python/rocke/dispatch/**', '!$DOCS']
          changed: [make_tuned_candidate, make_tuning_candidate, make_dense_candidate, 'KnobSpace\)',
                    'WavesPerEuSpace\)']

      - id: K.2
        text: >-
          Every field of a tuned kernel's spec is accounted for: it sits on a `KnobAxis`, or the field-coverage test
          lists it as problem, variant, outer-loop or untunable. Axes are plain data, with a prerequisite ahead of the
          knobs that need it.
        severity: MEDIUM
        basis: stated
        when:
          - paths:
              - 'library/dispatch/**/axes.py'
              - 'platform/python/rocke/dispatch/**/axes.py'
              - 'library/tests/dispatch/**/test_tuning_space.py'
          - paths: ['!$DOCS']
            changed: [KnobAxis]
          - paths: ['library/kernels/**/attention_*.py']
            changed: [': bool = ', ': int = ', ': str = ', 'None = None']

      - id: K.3
        text: >-
          Editing what `config_key` hashes, how knobs are canonicalized, or what a knob does while its declared default
          stays put raises `TUNING_ID_VERSION`. A new or changed spec default re-keys the whole variant, so stored ids
          must be revalidated.
        severity: HIGH
        basis: stated
        when:
          - paths: [platform/python/rocke/dispatch/tuning/identity.py, platform/python/rocke/dispatch/tuning/space.py]
          - paths: ['!$DOCS']
            changed: [TUNING_ID_VERSION, config_key, defaults_fingerprint]
          - paths: ['library/kernels/**/attention_*.py']
            changed: [': bool = ', ': int = ', ': str = ']

      - id: K.4
        text: >-
          `defaults()` reports all the defaults that knobs are measured against and gives the same answer for every
          problem. A field whose default varies with the problem belongs in `recorded()` instead.
        severity: HIGH
        basis: stated
        when:
          paths: ['library/dispatch/**', 'platform/python/rocke/dispatch/**', '!$DOCS']
          changed: ['def defaults\(', 'def recorded\(', '\.defaults\(', '\.recorded\(']

      - id: K.5
        text: >-
          A knob with no effect on the built kernel is dropped, never refused, so that a pin survives a change of shape.
          An illegal or known-wrong knob is refused with a reason, and the drop logic does not look at the outer knob
          unless the space declares that dependency.
        severity: HIGH
        basis: stated
        when:
          - paths: [platform/python/rocke/dispatch/tuning/space.py]
          - paths: ['library/dispatch/**', 'platform/python/rocke/dispatch/**', '!$DOCS']
            changed: ['def inert\(', 'def refuse\(', 'def prefilter\(', 'def base_value\(', 'def known_knobs\(',
                      KNOWN_WRONG_KNOBS]

      - id: K.6
        text: >-
          Whether a tuned configuration is legal is settled by the kernel's own validator, with `KnobSpace.validate`
          adding only limits that validator does not model. `tuning_specs.py` builds exactly the requested point and
          calls no production heuristic.
        severity: HIGH
        basis: stated
        when:
          - paths: ['library/dispatch/**/tuning_specs.py']
          - paths: ['library/dispatch/**', 'platform/python/rocke/dispatch/**', '!$DOCS']
            changed: ['def validate\(', 'def is_valid\(']

      - id: K.7
        text: >-
          `base(req)` is memoized, so it depends only on request fields that take part in hashing and equality. Device
          or process state (CU count, environment) is folded into the request beforehand and never probed inside it.
        severity: HIGH
        basis: stated
        when:
          paths: ['library/dispatch/**', 'platform/python/rocke/dispatch/**', '!$DOCS']
          changed: ['def base\(', 'def _base_spec\(', 'base=', _tuning_problem, 'def normalized\(']

      - id: K.8
        text: >-
          Knob values are JSON scalars, checked when the request is built and converted to the type of their axis so
          that equal values yield one id. A lossy conversion or a knob named twice is an error.
        severity: MEDIUM
        basis: stated
        when:
          - paths: ['!$DOCS']
            changed: [normalize_knobs, knob_items]
          - paths: ['platform/python/rocke/dispatch/tuning/**', '!$DOCS']
            changed: [coerce, 'isinstance\(']

      - id: K.9
        text: >-
          Benchmark rows store `tuning_id`, knobs and `spec_hash`, and replay rebuilds from those, not from a pickled
          spec. A pin that has gone stale raises `PinRefused` and is never swapped for another kernel.
        severity: HIGH
        basis: stated
        when:
          - paths: ['!$DOCS']
            changed: [PinRefused, resolve_pinned, pin_to_spec]
          - paths: ['library/benchmarks/**', 'platform/python/rocke/benchmark/**', '!$DOCS']
            changed: [tuning_id, tuning_knobs, spec_hash, pickle]

      - id: K.10
        text: >-
          An id that arrives without knobs is searched for in the production set only, never the full space. Matching
          uses the `config_key` after the `@`, not the display stem.
        severity: MEDIUM
        basis: stated
        when:
          paths: ['library/dispatch/**', 'platform/python/rocke/dispatch/**', '!$DOCS']
          changed: ['def find\(', 'key_of\(', names_variant, stem_prefix]

      - id: K.11
        text: >-
          Sweeps take their configurations from the registry, opt-in candidates included, through the family's combos,
          sweep-space and dispatch-all entry points. They name a sweep level and stream or sample the full space instead
          of materializing it.
        severity: MEDIUM
        basis: stated
        when:
          - paths: ['library/benchmarks/**/*sweep*.py', platform/python/rocke/dispatch/tuning/walk.py]
          - paths: ['!$DOCS']
            changed: [sweep_space, sample_space, sweep_level, configure_sweep, iter_dispatch_all, iter_at_level]

      - id: K.12
        text: >-
          A variant's `auto` configuration is the first production spec that `accept_default` allows, so reordering
          production stacks or editing base defaults changes what callers get. Such a change has to be intended and
          called out; known-wrong and dead-end knobs stay out of production stacks.
        severity: HIGH
        basis: stated
        when:
          paths: ['library/dispatch/**', 'platform/python/rocke/dispatch/**', '!$DOCS']
          changed: [accept_default, default_from_full, 'def production\(', PRODUCTION_, _STACKS, auto_knobs,
                    AUTO_DEFAULTS, 'def _base_spec\(']
        reads: [body]

      - id: K.13
        text: >-
          A harness ranks only configurations that passed a numeric check in the same run. Failed, faulted and duplicate
          configurations are reported as such and cannot win.
        severity: HIGH
        basis: inferred
        when:
          paths:
            - 'library/benchmarks/**'
            - 'platform/python/rocke/benchmark/**'
            - 'platform/python/rocke/dispatch/tuning/search/**'
            - platform/python/rocke/helpers/autotune.py
            - '!$DOCS'
          changed: [best, winner, rank, 'sorted\(', 'min\(', 'max\(']
