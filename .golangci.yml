version: "2"
linters:
  default: standard
  enable:
    - errorlint
    - misspell
    - unconvert
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
