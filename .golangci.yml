version: "2"

run:
  allow-serial-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - forbidigo
    - gocognit
    - lll
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - sloglint
    - unconvert
    - unparam
    - usetesting
  settings:
    gocognit:
      min-complexity: 30
    lll:
      line-length: 140
    misspell:
      ignore-rules: [catalogue]
    nolintlint:
      require-explanation: true
      require-specific: true
    forbidigo:
      forbid:
        - pattern: ^time\.Sleep$
          msg: wait for an event, or use backoff.Sleep, which ends with its context
    depguard:
      rules:
        # Each layer lists all of ours that it may import.
        leaves:
          files: ["${base-path}/config/**", "${base-path}/internal/**", "!$test"]
          list-mode: lax
          allow: [bridge/internal/]
          deny:
            - { pkg: bridge/, desc: imports point down }
        db:
          files: ["${base-path}/db/**", "!$test"]
          list-mode: lax
          allow: [bridge/db, bridge/config, bridge/internal/]
          deny:
            - { pkg: bridge/, desc: imports point down }
        work:
          files: ["${base-path}/work/**", "!$test"]
          list-mode: lax
          allow: [bridge/db, bridge/config, bridge/internal/]
          deny:
            - { pkg: bridge/, desc: imports point down }
        voice:
          files: ["${base-path}/voice/**", "!$test"]
          list-mode: lax
          allow: [bridge/voice, bridge/config, bridge/internal/]
          deny:
            - { pkg: bridge/, desc: imports point down }
        llm:
          files: ["${base-path}/llm/**", "!$test"]
          list-mode: lax
          allow: [bridge/llm, bridge/db, bridge/config, bridge/internal/]
          deny:
            - { pkg: bridge/, desc: imports point down }
        search:
          files: ["${base-path}/search/**", "!$test"]
          list-mode: lax
          allow: [bridge/search, bridge/agent/trust, bridge/llm, bridge/work, bridge/db, bridge/config, bridge/internal/]
          deny:
            - { pkg: bridge/, desc: imports point down }
        relay:
          files: ["${base-path}/channels/relay/**", "!$test"]
          list-mode: lax
          allow: [bridge/channels$, bridge/channels/markup, bridge/work, bridge/db, bridge/config, bridge/internal/]
          deny:
            - { pkg: bridge/, desc: imports point down }
        adapters:
          files: ["${base-path}/channels/**", "!${base-path}/channels/relay/**", "!$test"]
          list-mode: lax
          allow: [bridge/channels$, bridge/channels/markup, bridge/voice/audio, bridge/config, bridge/internal/]
          deny:
            - { pkg: bridge/, desc: imports point down }
        agent:
          files: ["${base-path}/agent/**", "!$test"]
          list-mode: lax
          allow: [bridge/agent, bridge/llm$, bridge/llm/models, bridge/channels$, bridge/channels/markup, bridge/voice$, bridge/search, bridge/work, bridge/db, bridge/config, bridge/internal/]
          deny:
            - { pkg: bridge/, desc: imports point down }
        features:
          files: ["${base-path}/features/**", "!$test"]
          list-mode: lax
          allow: [bridge/features/, bridge/docs, bridge/agent, bridge/llm$, bridge/llm/models, bridge/channels$, bridge/channels/markup, bridge/voice$, bridge/search, bridge/work, bridge/db, bridge/config, bridge/internal/]
          deny:
            - { pkg: bridge/, desc: imports point down }
        console:
          files: ["${base-path}/console/**", "!$test"]
          list-mode: lax
          allow: [bridge/console, bridge/agent, bridge/llm$, bridge/llm/models, bridge/channels$, bridge/channels/markup, bridge/voice$, bridge/search, bridge/work, bridge/db, bridge/config, bridge/internal/]
          deny:
            - { pkg: bridge/, desc: imports point down }
        ops:
          files: ["${base-path}/ops/**", "!$test"]
          list-mode: lax
          allow: [bridge/ops/, bridge/features/, bridge/llm$, bridge/llm/models, bridge/llm/ollama, bridge/voice, bridge/search, bridge/agent, bridge/channels$, bridge/channels/markup, bridge/work, bridge/db, bridge/config, bridge/internal/]
          deny:
            - { pkg: bridge/, desc: imports point down }
        # A feature with folders of its own needs a rule of its own.
        one-folder:
          files: ["${base-path}/features/**", "!${base-path}/features/calendar/**", "!${base-path}/features/documents/**", "!${base-path}/features/tasks/**", "!$test"]
          deny:
            - { pkg: bridge/features/, desc: a feature imports no other }
        calendar:
          files: ["${base-path}/features/calendar/**", "!$test"]
          list-mode: lax
          allow: [bridge/features/calendar/]
          deny:
            - { pkg: bridge/features/, desc: a feature imports no other }
        documents:
          files: ["${base-path}/features/documents/**", "!$test"]
          list-mode: lax
          allow: [bridge/features/documents/]
          deny:
            - { pkg: bridge/features/, desc: a feature imports no other }
        tasks:
          files: ["${base-path}/features/tasks/**", "!$test"]
          list-mode: lax
          allow: [bridge/features/tasks/]
          deny:
            - { pkg: bridge/features/, desc: a feature imports no other }
  exclusions:
    presets: [std-error-handling]
    rules:
      - { path: _test\.go, linters: [lll] }

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
