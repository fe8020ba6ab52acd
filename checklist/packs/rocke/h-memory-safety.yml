sections:
  - id: H
    title: Kernel input validation & memory safety (paged / indirection)
    guidance: >-
      First list each device mask or bound, with where its extent comes from and the range that the kernel visits. Then
      list each launch input with its host check and its negative test.
    items:
      - id: H.1
        text: >-
          Where a hardware bound such as a buffer's `num_records` is computed from spec fields, the host checks the real
          tensors' shapes against that spec before launch. Checks that read tensor contents force a sync, so they sit
          behind a flag that defaults to on.
        severity: HIGH  # proposed as BLOCKER
        basis: stated
        when:
          paths: [$SOURCE]
          changed: [num_records, buffer_rsrc, buffer_resource, num_kv_blocks, '\.shape', '\.stride']

      - id: H.2
        text: >-
          A value read from a lookup table and then used as an address (a physical block id) is range-checked too, not
          just the index used to fetch it. Relying on the hardware bound must be argued: it returns zeros silently, and
          does not apply once the offset is folded into a 64-bit base.
        severity: HIGH  # proposed as BLOCKER
        basis: stated
        when:
          paths: [$SOURCE]
          changed: [block_table, page_table, paged, indirect, physical, global_ptr_add, offset_i64]

      - id: H.3
        text: >-
          A constant divisor in a hot loop is required by the spec to be a power of two, so it becomes a shift or mask.
          If other values are allowed, their cost has been measured.
        severity: LOW
        basis: stated
        when:
          paths: [$EMITTERS]
          changed: ['b\.div\(', 'b\.mod\(', 'b\.udiv\(', 'b\.urem\(', rocke_b_div, rocke_b_mod]
        reads: [body]

      - id: H.4
        text: >-
          A device mask or bound built from a runtime length covers every tile that the compile-time loop visits. The
          host checks that the two agree, or the gap is proven to be excluded from the softmax; otherwise output is
          wrong with no fault.
        severity: HIGH  # proposed as BLOCKER
        basis: stated
        when:
          paths: [$EMITTERS]
          changed: [kv_lens, cu_seqlens, seq_lens, seqused, 'b\.cmp_', pad_dynamic]

      - id: H.5
        text: >-
          Each launch argument that feeds a device bound or mask (tables, lengths, strides, counts) is validated on the
          host and has a test that passes a bad value. If one is checked, so are its siblings.
        severity: HIGH
        basis: stated
        when:
          paths: [$SOURCE]
          changed: [block_table, kv_lens, cu_seqlens, seq_lens, stride, 'b\.param\(']
