sections:
  - id: K
    title: Kernels
    items:
      - id: K.1
        text: The axpy kernel matches its reference, in whole tiles and in the tail tile.
        severity: BLOCKER
        when: {paths: ["kernels/**", "tests/**", "build.sh"]}
        route: axpy-parity
routes:
  axpy-parity:
    arch: [sm_90]
    build: sh build.sh
    run: build/parity
    timeout: 2m
    inputs: ["kernels/**", "tests/**", "build.sh"]
