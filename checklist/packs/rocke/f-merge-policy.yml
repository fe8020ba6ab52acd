sections:
  - id: F
    title: Merge-readiness / PR-bot policy
    items:
      - id: F.1
        text: The head branch has one of the accepted forms, normally `users/<user>/<anything>`.
        severity: MEDIUM
        basis: stated
        reads: [branch]
        rule: branch-name
        with:
          pattern: ['^users/[A-Za-z0-9][A-Za-z0-9-]*/.+', '^shared/.+', '^[A-Za-z0-9][A-Za-z0-9_-]*$', '^dependabot/.+', '^revert-[0-9]+-.+']
          form: users/<user>/<description>

      - id: F.2
        text: >-
          The branch name has `rocke` as a whole path segment, as in `users/<user>/rocke/<desc>`, and no `ck` segment,
          which would start Composable Kernel CI for nothing.
        severity: HIGH
        basis: stated
        reads: [branch]
        rule: branch-name
        with: {segments: [rocke], not_segments: [ck], form: users/<user>/rocke/<description>}

      - id: F.3
        text: >-
          The title is 10 to 80 characters long and reads `type(scope): summary`, with a scope of lower-case letters,
          digits and hyphens only.
        severity: MEDIUM
        basis: stated
        reads: [title]
        rule: title
        with:
          min_length: 10
          max_length: 80
          pattern: '^(feat|fix|docs|style|refactor|perf|test|build|ci|chore|revert)(\([a-z0-9-]+\))?!?: .+'
          form: "type(scope): summary"

      - id: F.4
        text: The description has 30 or more characters and points to an issue or ticket.
        severity: MEDIUM
        basis: stated
        reads: [body]
        rule: description
        with: {min_length: 30, links_issue: true}

      - id: F.5
        text: A PR that changes source code also adds or edits at least one test file, in any folder.
        severity: MEDIUM
        basis: stated
        rule: changed-together
        with:
          paths: ["**/*.{py,cpp,cc,cxx,c,h,hpp,js,ts,jsx,tsx,go,java,rb,rs}"]
          needs: ["**/{test_*,testing_*,unit_test_*,Test*}", "**/*_{test,tests,gtest}.*", "**/test/gtest/**"]
          what: a test

      - id: F.6
        text: No keys, certificates, environment files or other forbidden file types are committed.
        severity: BLOCKER
        basis: stated
        rule: all
        with:
          of:
            - rule: forbid-files
              with: {paths: ["**/*.{pem,key,exe,crt,cer,p12,pfx,der,csr,gpg,asc}", "**/{.env,id_rsa,id_dsa,id_ecdsa,id_ed25519}"]}
            - {rule: secrets}

      - id: F.7
        text: The `pre-commit` hooks pass on the changed files; black judges whole files, not only the edited lines.
        severity: MEDIUM
        basis: stated
        reads: [checks]
        rule: check-passed
        with: {name: pre-commit}

      - id: F.8
        text: >-
          Every review thread, including those opened by bots and Copilot, has been answered or acted on before merge.
        severity: LOW
        basis: inferred
        when:
          given: [comments]
        reads: [comments]
        guidance: >-
          A thread that is resolved, has a reply from the author, or is addressed by the diff counts as answered, and so
          does a comment that asks for nothing. With no threads at all, it passes.

      - id: F.9
        text: >-
          A PR stacked on a feature branch still meets the merge policy. The policy bot does not run there, so the lack
          of a red check proves nothing.
        severity: LOW
        basis: stated
        reads: [base]
        rule: items-hold
        with: {items: [F.1, F.3, F.4, F.5, F.6, F.7], unless_base: [develop]}

      - id: F.10
        text: A coherent change is not cut up or trimmed to fit a size limit, because none is enforced.
        severity: LOW
        basis: stated
        reads: [body]
        guidance: It passes unless the description says that needed parts were left out to keep the diff small.

      - id: F.11
        text: Tests in the PR check real behaviour; none is there just to satisfy the test-file requirement.
        severity: MEDIUM
        basis: stated
        when:
          paths: [$TESTS]
        guidance: Fail only for a test that asserts nothing about the code, such as a bare import or `assert True`.

      - id: F.12
        text: >-
          The title and description that GitHub's API returns are the intended ones; an edit can report success yet
          leave the body unchanged.
        severity: LOW
        basis: stated
        reads: [title, body]
        rule: filled-in
