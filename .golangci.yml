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
        # Imports point inward: ways in, features, the engine, what it builds on, and the pure rules.
        pure:
          files:
            - "**/internal/rules/**"
            - "**/internal/policy/*.go"
            - "**/internal/policy/{shell,tool,credentials,holdback}/**"
            - "**/internal/review/{reviewrules,answer,prompt,findings,diff}/**"
            - "**/internal/schedule/{schedulerules,moment}/**"
            - "**/internal/task/taskrules/**"
            - "**/internal/task/issue/issuerules/**"
            - "**/internal/notify/{notice,chat}/**"
            - "**/internal/report/{recap,words}/**"
            - "**/internal/ops/prune/retention/**"
            - "**/internal/ui/plugin/interactive/**"
            - "!$test"
          list-mode: lax
          allow: [github.com/drover-sh/drover/internal/agent/known]
          deny:
            - { pkg: os, desc: rules do no I/O }
            - { pkg: net, desc: rules do no I/O }
            - { pkg: database, desc: rules do no I/O }
            - { pkg: log, desc: rules do no I/O }
            - { pkg: math/rand, desc: chance is an input }
            - { pkg: crypto/rand, desc: chance is an input }
            - { pkg: github.com/drover-sh/drover/internal/agent, desc: rules get facts as inputs }
            - { pkg: github.com/drover-sh/drover/internal/config, desc: rules get facts as inputs }
            - { pkg: github.com/drover-sh/drover/internal/engine, desc: rules get facts as inputs }
            - { pkg: github.com/drover-sh/drover/internal/store, desc: rules get facts as inputs }
            - { pkg: github.com/drover-sh/drover/internal/sys/git, desc: rules get facts as inputs }
            - { pkg: github.com/drover-sh/drover/internal/sys/proc, desc: rules get facts as inputs }
        below-the-engine:
          files:
            - "**/internal/audit/*.go"
            - "**/internal/{agent,config,forge,policy,rules,store,sys}/**"
            - "**/internal/auth/{identity,keys}/**"
            - "!$test"
          deny:
            - { pkg: github.com/drover-sh/drover/internal/engine, desc: imports point inward }
            - { pkg: github.com/drover-sh/drover/internal/cluster, desc: imports point inward }
            - { pkg: github.com/drover-sh/drover/internal/ops, desc: imports point inward }
            - { pkg: github.com/drover-sh/drover/internal/review$, desc: imports point inward }
            - { pkg: github.com/drover-sh/drover/internal/task$, desc: imports point inward }
            - { pkg: github.com/drover-sh/drover/internal/task/issue$, desc: imports point inward }
            - { pkg: github.com/drover-sh/drover/internal/schedule$, desc: imports point inward }
            - { pkg: github.com/drover-sh/drover/internal/notify$, desc: imports point inward }
            - { pkg: github.com/drover-sh/drover/internal/report$, desc: imports point inward }
            - { pkg: github.com/drover-sh/drover/internal/undo$, desc: imports point inward }
            - { pkg: github.com/drover-sh/drover/internal/auth/tokens, desc: imports point inward }
            - { pkg: github.com/drover-sh/drover/internal/ui, desc: imports point inward }
            - { pkg: github.com/drover-sh/drover/internal/daemon, desc: imports point inward }
        engine:
          files:
            - "**/internal/engine/**"
            - "**/internal/cluster/**"
            - "!$test"
          deny:
            - { pkg: github.com/drover-sh/drover/internal/forge, desc: the engine knows no feature }
            - { pkg: github.com/drover-sh/drover/internal/notify, desc: the engine knows no feature }
            - { pkg: github.com/drover-sh/drover/internal/ops, desc: the engine knows no feature }
            - { pkg: github.com/drover-sh/drover/internal/review, desc: the engine knows no feature }
            - { pkg: github.com/drover-sh/drover/internal/task, desc: the engine knows no feature }
            - { pkg: github.com/drover-sh/drover/internal/schedule, desc: the engine knows no feature }
            - { pkg: github.com/drover-sh/drover/internal/undo, desc: the engine knows no feature }
            - { pkg: github.com/drover-sh/drover/internal/engine/failover, desc: the engine knows no feature }
            - { pkg: github.com/drover-sh/drover/internal/auth/tokens, desc: the engine knows no feature }
            - { pkg: github.com/drover-sh/drover/internal/report$, desc: the engine knows no feature }
            - { pkg: github.com/drover-sh/drover/internal/ui, desc: the engine knows no feature }
            - { pkg: github.com/drover-sh/drover/internal/daemon, desc: the engine knows no feature }
        forges:
          files: ["**/internal/**", "!**/internal/forge/**", "!$test"]
          deny:
            - { pkg: github.com/drover-sh/drover/internal/forge/gitea, desc: use the interface in internal/forge }
            - { pkg: github.com/drover-sh/drover/internal/forge/github, desc: use the interface in internal/forge }
        features:
          files:
            - "**/internal/{task,review,schedule,notify,report,undo}/**"
            - "**/internal/{auth/tokens,audit/trail}/**"
            - "!$test"
          deny:
            - { pkg: github.com/drover-sh/drover/internal/cluster, desc: imports point inward }
            - { pkg: github.com/drover-sh/drover/internal/ops, desc: imports point inward }
            - { pkg: github.com/drover-sh/drover/internal/ui, desc: imports point inward }
            - { pkg: github.com/drover-sh/drover/internal/daemon, desc: imports point inward }
    exhaustive:
      default-signifies-exhaustive: true
    forbidigo:
      forbid:
        - { pattern: '^time\.(Now|Since|Until|After|Sleep)$', msg: the time is an input of the rules }
  exclusions:
    presets: [std-error-handling]
    rules:
      - { linters: [forbidigo], path-except: 'internal/(rules/|policy/([^/]*$|shell|tool|credentials|holdback)|review/(reviewrules|answer|prompt|findings|diff)/|schedule/(schedulerules|moment)/|task/(taskrules|issue/issuerules)/|notify/(notice|chat)/|report/(recap|words)/|ops/prune/retention/|ui/plugin/interactive/)' }
formatters:
  enable: [gofumpt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
