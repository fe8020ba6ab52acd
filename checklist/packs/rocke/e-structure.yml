sections:
  - id: E
    title: Structure & hygiene
    guidance: >-
      `library` may import `platform`, never the reverse. Inside `library`, from low to high: `kernels`, `dispatch`,
      `builders`, `benchmarks`. Tests may import any layer.
    items:
      - id: E.1
        text: Nothing under `platform/`, its tests included, imports a `library/` package.
        severity: HIGH
        basis: stated
        when:
          paths: ['platform/**/*.py']
        rule: forbid-imports
        with: {paths: ["platform/**/*.py"], modules: [kernels, builders, dispatch, benchmarks, library]}

      - id: E.2
        text: >-
          Library code learns device properties from `rocke.runtime.hip_module` (ideally `hipDeviceGetAttribute`), not
          from torch.
        severity: MEDIUM
        basis: stated
        when:
          paths: ['library/kernels/**/*.py', 'library/dispatch/**/*.py', 'library/builders/**/*spec_builder*.py']
          changed: [torch]
        rule: forbid
        with: {pattern: 'torch\.cuda\.(get_device_\w+|device_count|get_arch_list)', look_in: code}
        fix: Read the property through rocke.runtime.hip_module.

      - id: E.3
        text: >-
          numpy remains the only required dependency. Product code imports torch lazily or behind a guard, and tests
          that need it skip when it is missing.
        severity: HIGH
        basis: stated
        when:
          paths: ['**/*.py', '**/pyproject.toml']
          changed: ['import torch', 'from torch', '["'']torch']
        rule: all
        with:
          of:
            - rule: forbid-imports
              with:
                modules: [torch]
                unless_guarded: true
                paths: ["**/*.py", "!library/benchmarks/**", "!library/builders/**", "!platform/python/rocke/benchmark/**",
                        "!platform/python/rocke/examples/**", "!**/torch_backend.py", "!**/helpers/fuse.py", "!**/runtime/torch_interop.py"]
            - {rule: forbid-dependencies, with: {packages: [torch]}}

      - id: E.4
        text: >-
          Inside `library/`, a package imports only from its own or lower layers, even within a function body. The
          `KNOWN_VIOLATIONS` allowlist may shrink but not grow.
        severity: HIGH
        basis: stated
        when:
          paths:
            - 'library/kernels/**/*.py'
            - 'library/dispatch/**/*.py'
            - 'library/builders/**/*.py'
            - 'library/benchmarks/**/*.py'
            - library/tests/test_library_layering.py
        rule: layering
        with:
          folder: library
          layers: [kernels, dispatch, builders, benchmarks]  # low to high; used if the file below does not give them
          defined_in: {file: library/tests/test_library_layering.py, layers: LAYERS, exceptions: KNOWN_VIOLATIONS}

      - id: E.5
        text: >-
          Files under `platform/` use no path that is absolute to the repository or leads out of that folder. Scripts
          are portable Python: no shell scripts, fixed temp folder, `nproc` or `sudo`.
        severity: HIGH
        basis: stated
        when:
          paths: ['platform/**', 'tools/**', '**/*.sh']
        rule: all
        with:
          of:
            - {rule: forbid-files, with: {paths: ["**/*.sh"], status: [added], fix: Write the script in portable Python.}}
            - rule: forbid
              with:
                pattern: ['/workspace\b', 'rocm-libraries(-[a-z-]+)?/', 'projects/composablekernel', 'dnn-providers/']
                message: This path is tied to one checkout.
                fix: Derive the path from the file's own location.
                paths: ["platform/**/*.{py,cmake,toml,ini,sh,cfg}", "platform/**/CMakeLists.txt",
                        "!**/dsl_docs/**", "!**/examples/**", "!**/build/**", "!platform/tests/run_all.py"]
            - rule: forbid
              with:
                pattern: '^(/tmp|nproc|sudo)\b'
                look_in: strings  # the pattern sees each string literal's content
                message: This is not portable.
                fix: Use tempfile and os.cpu_count(), and never sudo.
                paths: ["platform/**/*.py", "!**/dsl_docs/**", "!**/examples/**", "!**/build/**", "!platform/tests/run_all.py"]

      - id: E.6
        text: >-
          A builder call is not deleted because its result looks unused, and lint autofix is not run on emitter code:
          the call itself emits an op. Deliberately unused handles carry `# noqa: F841`.
        severity: HIGH
        basis: stated
        when:
          - paths: [$EMITTERS, $CORE]
            changed: [$IRCALL, F841]
          - paths: [$EMITTERS, $CORE]
            text: [ruff, lint, autofix, unused]

      - id: E.7
        text: >-
          New public surface is documented in the same PR: an op or dtype in `dsl_docs/`, a family in the instance index
          and support matrix, a manifest kind in the schema, a performance lever in the runbook. A new environment
          variable belongs in `env_flags.md`.
        severity: MEDIUM
        basis: stated
        when:
          - paths: [$SOURCE]
            changed: ['os\.environ', getenv, 'def build_', 'self\._op\(', 'kind=', ': bool = ']
          - paths: ['platform/python/rocke/core/dtypes*', platform/python/rocke/helpers/manifest.py]
          - paths: [$KERNELS]
            status: [added]
        guidance: >-
          Only a new op, dtype, family, manifest kind, performance lever or environment variable counts. Private helpers
          do not.

      - id: E.8
        text: >-
          Code, comments, strings, kernel names and tests contain no ticket ids, PR numbers or reviewer handles; they
          describe the matter itself. PR text may give a bare ticket id but no internal tracker link.
        severity: MEDIUM
        basis: stated
        reads: [title, body]
        rule: ticket-ids
        with: {prefixes: [AICK, SWDEV, ROCM, TESTAUTO], paths: [$CODE]}

      - id: E.9
        text: The PR serves one purpose, and fixes that have nothing to do with it are sent separately.
        severity: MEDIUM
        basis: stated
        reads: [title, body]
        guidance: Tests, docs and small clean-ups of the lines being changed serve the same purpose.

      - id: E.10
        text: >-
          Moving or splitting files, or carving a PR out of a larger one, is ordered against the other PRs that touch
          the same code, and the description says what had to land first.
        severity: LOW
        basis: inferred
        when:
          - status: [deleted, renamed]
          - text: [carved, split, splits, moved, moves, stacked, supersedes, replaces, landed, depends]
        reads: [body]
        guidance: >-
          It passes if no file is moved or split, or if the description names the related PRs. Do not guess at PRs that
          it does not mention.

      - id: E.11
        text: >-
          The diff holds only what is meant to ship: no scratch notes, working plans or build output, and no needless
          churn in benchmark files.
        severity: MEDIUM
        basis: stated

      - id: E.12
        text: >-
          A change that concerns both gfx942 and gfx950 is made and tested for both, or the PR says which one it leaves
          out.
        severity: MEDIUM
        basis: stated
        when:
          paths: [$KERNELS, $SELECTORS, '**/*gfx9*', '**/gfx9*/**']
        reads: [body]
        guidance: It passes when shared code is changed for both, or when the fault exists on one target only.

      - id: E.13
        text: >-
          After a removal or rename, a search for the old term finds nothing in code, comments, docs, tests or file
          names. The cleanup is part of the same commit.
        severity: HIGH
        basis: stated
        when:
          - removed: ['\S']
          - status: [deleted, renamed]
        rule: stale-references
        ask: true
        guidance: >-
          Search for fragments of a replaced message as well as the whole: a test may expect one word of it. Fail only
          for a use that you have seen and that meant the removed thing; cite the diff line that removes it and give the
          use under `related`. The same word in another sense, changelogs and history do not count.

      - id: E.14
        text: >-
          Every line removed relative to `develop` is removed on purpose; a rebase or port has not dropped upstream
          code, comments or known-limitation notes. Ports are three-way merges, not whole-file copies from an older
          branch.
        severity: HIGH
        basis: stated
        when:
          removed: ['\S']
        guidance: >-
          Fail only for removed lines that have nothing to do with the purpose of the change and are not replaced.

      - id: E.15
        text: >-
          Each parameter a function accepts is used. Taking a value and ignoring it misleads the caller, above all in
          measurement code.
        severity: MEDIUM
        basis: stated
        when:
          paths: [$SOURCE, $HARNESS, 'tools/**', 'platform/tools/**']
        guidance: >-
          Look at functions that the change adds or edits. A parameter that an interface imposes, or that is marked
          unused, does not count.

      - id: E.16
        text: Each review finding states its severity, and a blocking problem is not reported as something milder.
        severity: LOW
        basis: stated
        when: never
        rule: not-applicable
        with: {reason: "This binds the reviewer: every finding carries its severity."}

      - id: E.17
        text: >-
          Absolute measured performance (time, throughput, TFLOP/s, MFU, bandwidth) appears nowhere public. Ratios are
          allowed only in the PR description or a dedicated results document, with every arm numerically checked on
          hardware and the scope spelled out; comments and commit messages give no figures.
        severity: HIGH  # proposed as BLOCKER
        basis: stated
        reads: [title, body, commits]
        guidance: >-
          A results document is a Markdown file with `benchmark`, `result` or `case_study` in its name, or the
          Performance or Results section of a workload README. Scope means workload, baseline and version, gfx target,
          method, provenance and caveats, with no claim of general superiority. Sizes, tolerances, timeouts, test counts
          and test durations are not performance figures. Never repeat a figure in your answer.
