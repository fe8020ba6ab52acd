sections:
  - id: B
    title: Coverage & silent-fallback
    items:
      - id: B.1
        text: >-
          Each new refusal says whether the hardware forces it or the implementation just does not handle the case yet.
          The second kind is tagged `NOT_YET_IMPLEMENTED` and has a backlog entry.
        severity: MEDIUM
        basis: stated
        when:
          paths: [$KERNELS, $SELECTORS]
          changed: [$REJECT]
        guidance: >-
          Rewording an existing refusal, with its condition unchanged, adds no refusal: N/A.

      - id: B.2
        text: >-
          On each arch, the cheap support check and the spec constructor turn down the same set of configurations.
          Neither admits something the other refuses.
        severity: HIGH
        basis: stated
        when:
          paths: [$KERNELS, $SELECTORS]
          changed: [$REJECT]
        guidance: >-
          N/A unless a condition changes. Compare both checks before you fail it, and name a configuration on which they
          differ.

      - id: B.3
        text: >-
          No shape used by a real model moves to a slower path unnoticed. Any fallback announces itself or has had its
          cost measured.
        severity: HIGH
        basis: stated
        when:
          - paths: [$SELECTORS]
          - paths: [$SOURCE]
            changed: [fallback, 'fall back', 'falls back']
        reads: [body]

      - id: B.4
        text: >-
          Malformed input is refused at the last check before use, never masked, clamped, coerced or defaulted into some
          other valid value, and a refactor keeps the errors it used to raise. Flags that alter the ABI must be real
          `bool`s in both the request validator and each public spec.
        severity: HIGH
        basis: stated
        when:
          paths: [$SOURCE]
          changed: ['getattr\(', '& 0x', clamp, 'min\(', 'max\(', 'bool\(', ' int\(', '=int\(', '\.get\(',
                    '\.lower\(\)', 'except ']

      - id: B.5
        text: >-
          Every configuration that a loosened gate now lets through has been tested. Otherwise the gate is narrowed to
          the tested set.
        severity: HIGH
        basis: stated
        when:
          paths: [$KERNELS, $SELECTORS]
          changed: [$REJECT, _enable_, 'Capability\(', 'ShapeRange\(', _ARCHS, _ARCHES]
        reads: [body]
        guidance: >-
          N/A unless a condition is loosened. A test in the diff, or a run that the description reports, counts as
          tested.

      - id: B.6
        text: >-
          `is_valid_spec`, `supports_*` and spec validation refuse only what cannot be emitted or run correctly
          (geometry, LDS or register budget, missing op or dtype, clashing flags), and the reason names that constraint
          rather than a workload. Speed and policy preferences belong to dispatch.
        severity: MEDIUM
        basis: stated
        when:
          paths: [$KERNELS]
          changed: [$REJECT, reason, supported]
