version: "2"
run:
  build-tags: [e2e]
linters:
  default: standard
  enable: [copyloopvar, errorlint, lll, misspell, nolintlint, revive, unconvert, usetesting]
  settings:
    lll:
      line-length: 120
      tab-width: 4
    misspell:
      ignore-rules: [spelt, misspelt]
    revive:
      rules:
        - name: exported
          arguments: [disableStutteringCheck]
        - name: package-comments
        - name: context-as-argument
        - name: error-return
        - name: indent-error-flow
        - name: range
        - name: var-naming
  exclusions:
    presets: [std-error-handling]
    rules:
      # A marker is one line.
      - linters: [lll]
        source: '^\s*// \+'
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/crdsmith/crdsmith]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
