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
        config:
          files: ["**/config/**"]
          deny:
            - { pkg: bridge/, desc: config imports nothing of ours }
        agent:
          files: ["**/agent/**", "!$test"]
          deny:
            - { pkg: bridge/channels/relay, desc: cmd/bridge joins the agent and the relay }
            - { pkg: bridge/channels/telegram, desc: the agent knows no platform }
            - { pkg: bridge/channels/discord, desc: the agent knows no platform }
            - { pkg: bridge/channels/email, desc: the agent knows no platform }
            - { pkg: bridge/channels/terminal, desc: the agent knows no platform }
            - { pkg: bridge/agent/llm/openai, desc: the agent knows no provider }
            - { pkg: bridge/agent/llm/ollama, desc: the agent knows no provider }
            - { pkg: bridge/agent/llm/anthropic, desc: the agent knows no provider }
            - { pkg: bridge/modules, desc: the agent knows no module }
        modules:
          files: ["**/modules/**", "!**/modules/tasks/**", "!**/modules/calendar/**"]
          deny:
            - { pkg: bridge/modules/, desc: a module imports no other }
        tasks:
          files: ["**/modules/tasks/**"]
          list-mode: lax
          allow: [bridge/modules/tasks/]
          deny:
            - { pkg: bridge/modules/, desc: a module imports no other }
        calendar:
          files: ["**/modules/calendar/**"]
          list-mode: lax
          allow: [bridge/modules/calendar/]
          deny:
            - { pkg: bridge/modules/, desc: a module imports no other }
        channels:
          files: ["**/channels/**", "!$test"]
          deny:
            - { pkg: bridge/agent, desc: cmd/bridge joins the agent and the relay }
        adapters:
          files: ["**/channels/**", "!**/channels/relay/**", "!$test"]
          deny:
            - { pkg: bridge/db, desc: an adapter knows the contract and its platform only }
            - { pkg: bridge/channels/relay, desc: an adapter knows the contract and its platform only }
        voice:
          files: ["**/voice/**", "!$test"]
          deny:
            - { pkg: bridge/channels, desc: voice knows nothing of chats }
            - { pkg: bridge/agent, desc: voice knows nothing of chats }
            - { pkg: bridge/db, desc: voice knows nothing of chats }
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
