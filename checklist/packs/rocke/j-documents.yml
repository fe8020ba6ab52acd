sections:
  - id: J
    title: Design & algorithm documents
    guidance: >-
      These items are for design and algorithm documents; for other Markdown they are N/A. First tabulate the equations
      with their shapes, the symbols with their definitions, and the claims of novelty.
    items:
      - id: J.1
        text: >-
          Each equation works dimensionally with the shapes the document declares, even where two dimensions happen to
          be equal in the shipped configuration. Matrix orientation is fixed once in the notation table, with a mapping
          wherever a related document differs.
        severity: HIGH
        basis: stated
        when:
          paths: [$DOCS]

      - id: J.2
        text: >-
          Each symbol is listed in the notation table and has a single meaning. A quantity used in both linear and log
          form gets two symbols and the formula linking them, and the log base agrees with related documents.
        severity: HIGH
        basis: stated
        when:
          paths: [$DOCS]

      - id: J.3
        text: An algorithm that another document already describes is linked, and only the differences are written out.
        severity: HIGH
        basis: stated
        when:
          paths: [$DOCS]

      - id: J.4
        text: >-
          Anything described as new or newly shared is really absent from `develop`. The text tells apart what was
          inherited, what was added and what is specific to this family.
        severity: MEDIUM
        basis: stated
        when:
          paths: [$DOCS]

      - id: J.5
        text: >-
          A cost or scaling statement gives the total that the reader controls (cost per unit times number of units). A
          correction reaches every docstring, case study and design document that repeats it.
        severity: MEDIUM
        basis: stated
        when:
          paths: [$DOCS]

      - id: J.6
        text: >-
          Constants say where they come from: model values cite the model's `config.json`, excluded models are listed
          with the reason, tuned thresholds are tied to a real use, and assumptions are written down.
        severity: MEDIUM
        basis: stated
        when:
          paths: [$DOCS]
        guidance: Only public models may be cited, never a customer or a private deployment.

      - id: J.7
        text: >-
          A new document follows the file naming of neighbouring folders (`ALGORITHM.md`, `README.md`) and says which
          file to read first and what each covers. It does not overlap with one being added by another open PR.
        severity: LOW
        basis: stated
        when:
          paths: [$DOCS]
