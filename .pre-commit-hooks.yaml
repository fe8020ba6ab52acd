- id: gradeline
  name: gradeline
  description: Grade the branch that is being pushed against the project's checklist.
  entry: gradeline hook
  language: python
  stages: [pre-push]
  minimum_pre_commit_version: "3.2.0"
  pass_filenames: false
  always_run: true
  verbose: true
