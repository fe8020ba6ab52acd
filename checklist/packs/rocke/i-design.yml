sections:
  - id: I
    title: Reusable design principles
    items:
      - id: I.1
        text: >-
          Tuning and routing work times the whole set of valid configurations, not only the selected one. A gap between
          the best of them and the shipped choice is treated as a routing defect.
        severity: LOW
        basis: stated
        when:
          - text: [$PERF, tuning, tuned, sweep, heuristic]
          - paths: ['**/*sweep*.py', '**/*tuning*.py']
        reads: [body]

      - id: I.2
        text: >-
          For an input the fast path cannot take, the best response is to make it work and the next best is a clear
          refusal. Running slowly without a word is worse, and an obscure failure is worst.
        severity: MEDIUM
        basis: stated
        when:
          paths: [$SOURCE]
          changed: [$REJECT, reason, supported, fallback, 'except ']

      - id: I.3
        text: >-
          Coverage claims count only hand-picked cases plus generated ones. What neither reaches is acknowledged as
          untested and addressed earlier, by hypothesis-driven cases.
        severity: LOW
        basis: stated
        when:
          - paths: [$TESTS, $HARNESS]
            changed: [hypothesis, '@given', fuzz, 'itertools\.product', scenarios]
          - paths: ['**/*shapes*.json']
        reads: [body]

      - id: I.4
        text: >-
          Benchmark reports show what dispatch ships next to the best configuration available, so a reader can tell
          whether the kernel or the routing needs work.
        severity: LOW
        basis: stated
        when:
          - text: [$PERF]
          - paths: ['library/benchmarks/**', '**/*case_study*.md', '**/RESULTS*.md', '**/BENCHMARK*.md']
        reads: [body]

      - id: I.5
        text: Search results frozen into the code are labelled as a snapshot and come with a way to regenerate them.
        severity: MEDIUM
        basis: stated
        when:
          - paths: ['**/dispatch/**/*.json', '**/*tuned*', 'platform/python/rocke/heuristics/**']
          - paths: [$KERNELS, $SELECTORS]
            changed: [_TUNED, _tuned_, _TABLE]

      - id: I.6
        text: >-
          A new DSL op or hardware primitive is general enough for other kernels to use, and is added only when existing
          ops cannot express it. It is not shaped around a single caller.
        severity: LOW
        basis: inferred
        when:
          - paths: [$CORE]
            changed: ['self\._op\(', 'def _op_', ROCKE_OP_, 'llvm\.amdgcn']
          - paths: [$EMITTERS]
            changed: [inline_asm]
