version: "2"
run:
  tests: true
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - exhaustive
    - forbidigo
    - gocritic
    - misspell
    - modernize
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usetesting
  settings:
    depguard:
      rules:
        pure-rules:
          files: ["**/internal/rules/**", "!$test"]
          deny:
            - { pkg: os, desc: rules do no I/O }
            - { pkg: net, desc: rules do no I/O }
            - { pkg: database, desc: rules do no I/O }
            - { pkg: log, desc: rules do no I/O }
            - { pkg: math/rand, desc: chance is an input }
            - { pkg: crypto/rand, desc: chance is an input }
            - { pkg: github.com/drover-sh/drover/internal/agent, desc: imports point inward }
            - { pkg: github.com/drover-sh/drover/internal/engine, desc: imports point inward }
            - { pkg: github.com/drover-sh/drover/internal/store, desc: imports point inward }
    exhaustive:
      default-signifies-exhaustive: true
    forbidigo:
      forbid:
        - { pattern: '^time\.(Now|Since|Until|After|Sleep)$', msg: the time is an input of the rules }
  exclusions:
    presets: [std-error-handling]
    rules:
      - { linters: [forbidigo], path-except: internal/rules/ }
formatters:
  enable: [gofumpt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
