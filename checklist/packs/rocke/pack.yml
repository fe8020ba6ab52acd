# rocKE's pull request checklist, reconstructed from a public review and the project's public documents.
# The original is not public: triggers and most severities are proposals. See docs/packs.md.
root: dnn-providers/hip-kernel-provider/rocke

include:
  - a-engine-parity.yml
  - b-coverage.yml
  - c-single-source.yml
  - d-dispatch.yml
  - e-structure.yml
  - f-merge-policy.yml
  - g-verification.yml
  - h-memory-safety.yml
  - i-design.yml
  - j-documents.yml
  - k-tuning.yml
  - l-targets.yml
  - m-ir-contracts.yml
  - n-helpers.yml
  - o-engine-core.yml
  - p-runtime.yml
  - q-tests.yml
  - routes.yml

sets:
  KERNELS: ['library/kernels/**', 'platform/python/rocke/instances/**', 'platform/cpp/instances/**']
  EMITTERS: [$KERNELS, 'platform/python/rocke/helpers/**', 'platform/cpp/helpers/**']
  CORE: ['platform/python/rocke/core/**', 'platform/cpp/core/**', 'platform/cpp/include/**']
  DISPATCH: ['library/dispatch/**/*.py', 'platform/python/rocke/dispatch/**/*.py']
  SELECTORS:
    - $DISPATCH
    - 'library/builders/**/*spec_builder*.py'
    - library/kernels/common/attention_unified.py
    - 'platform/cpp/**/*select*'
  SOURCE: [$EMITTERS, $CORE, $SELECTORS, 'platform/python/rocke/runtime/**']
  HARNESS:
    - 'library/benchmarks/**/*.py'
    - 'library/builders/**/*.py'
    - 'platform/python/rocke/benchmark/**/*.py'
    - 'platform/python/rocke/examples/**/*.py'
  TESTS: ['**/tests/**', '**/test_*']
  GOLDEN: ['**/golden/**']
  CODE: ['**/*.py', '**/*.c', '**/*.cc', '**/*.cpp', '**/*.h', '**/*.hpp', '**/*.inc']
  DOCS: ['**/*.md']
  IRCALL: [' b\.', '\(b\.', '\[b\.', '\(b,', IRBuilder, rocke_b_]
  REJECT: ['return False', 'raise ', is_valid_spec, supports_, __post_init__, NOT_YET_IMPLEMENTED]
  PERF: [perf, performance, speedup, faster, slower, latency, throughput, TFLOPS, TFLOP/s, MFU, bandwidth, benchmark,
         benchmarks]
  NUMERIC_ROUTES: [attention-parity-gfx942, attention-parity-gfx950, attention-reference, fmha-numeric]

twins:
  - [platform/python/rocke/core, platform/cpp/core]
  - [platform/python/rocke/helpers, platform/cpp/helpers]
  - [platform/python/rocke/instances, platform/cpp/instances]
  - [library/kernels, platform/cpp/instances]

labels:
  'rocke-lib: attention': ['library/**/*attention*', 'library/**/attention/**']
  'rocke: engine': [$CORE]
  'rocke: dispatch': [$DISPATCH]

# rocKE publishes no absolute performance figure. Ratios, tolerances and sizes are left alone.
redact:
  # 412 TFLOPS; 410 -> 520 TFLOP/s; 3.2 TB/s; 9,000 tokens/s
  - '(?i)\b(?:\d+(?:,\d{3})*(?:\.\d+)? ?(?:->|→|=>|to|vs\.?|and|[-–/±]) ?)?\d+(?:,\d{3})*(?:\.\d+)?k?[ \x{a0}]?(?:[GTP]FLOP(?:S?/s(?:ec)?|S)|[TP]OPS|TF/s|[KMGT]i?B(?:/s(?:ec)?|ps)|(?:tok(?:en)?s?|samples|req|it)(?:/s(?:ec)?| per second))\b'
  # 12.5 ms; 80us
  - '\b(?:\d+(?:,\d{3})*(?:\.\d+)? ?(?:->|→|=>|to|vs\.?|and|[-–/±]) ?)?\d+(?:,\d{3})*(?:\.\d+)?[ \x{a0}]?(?:[nuµμm]s(?:ecs?)?|(?:nano|micro|milli)seconds?)\b'
  # 61% MFU; 80% of peak; MFU of 61%
  - '(?i)\b(?:\d+(?:,\d{3})*(?:\.\d+)? ?(?:->|→|=>|to|vs\.?|and|[-–/±]) ?)?\d+(?:,\d{3})*(?:\.\d+)? ?% (?:MFU|MBU|of (?:the )?(?:theoretical )?peak)\b|\bM[FB]U(?: of| is| was|:| ?=)? ?\d+(?:,\d{3})*(?:\.\d+)? ?%'
  # TFLOPS: 412; latency_us=12.5
  - '(?i)\b(?:[GT]FLOP(?:S|/s)|[GT]B(?:/s|ps)|(?:latency|time|elapsed|avg|mean|median)(?:_[num]s| \([nuµμm]s\)))(?:["'']?: ?|=| of | )(?:\d+\.\d*[1-9]\d*|[1-9]\d+(?:\.\d+)?)\b'
  # Host names: one with a digit under a private or company domain, a numbered node, a labelled host, a private address.
  - '(?i)\b[a-z][a-z-]*\d[a-z0-9-]*(?:\.[a-z0-9-]+)*\.(?:amd\.com|internal|corp|lan|localdomain)\b'
  - '(?i)\b[a-z][a-z0-9]*(?:-[a-z0-9]+)*-(?:node|host|server)-?\d+[a-z0-9-]*(?:\.[a-z][a-z0-9-]*)*'
  - '(?i)\b(?:host(?:name)?(?:: |=)|ssh (?:\w+@)?)[a-z][a-z0-9]*(?:-[a-z0-9]+)*-[a-z]*\d[a-z0-9-]*(?:\.[a-z][a-z0-9-]*)*'
  - '\b(?:10\.\d{1,3}|192\.168|172\.(?:1[6-9]|2\d|3[01]))\.\d{1,3}\.\d{1,3}\b'
