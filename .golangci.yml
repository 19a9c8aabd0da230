version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - exhaustive
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - noctx
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    depguard:
      rules:
        ml:
          files: ["**/internal/ml/**", "!$test"]
          deny:
            - { pkg: github.com/perceptron/perceptron/internal/proof, desc: imports run from run to proof to ml }
            - { pkg: github.com/perceptron/perceptron/internal/run, desc: imports run from run to proof to ml }
        proof:
          files: ["**/internal/proof/**", "!$test"]
          deny:
            - { pkg: github.com/perceptron/perceptron/internal/run, desc: imports run from run to proof to ml }
        engine:
          files: ["**/internal/ml/**", "**/internal/proof/**", "**/internal/run/**", "**/internal/fault/*", "**/internal/label/*",
            "**/internal/pace/*", "**/internal/seeds/*", "!$test"]
          deny:
            - { pkg: github.com/perceptron/perceptron/proto, desc: the engine knows nothing of the API or of flags }
            - { pkg: github.com/perceptron/perceptron/server, desc: the engine knows nothing of the API or of flags }
            - { pkg: github.com/perceptron/perceptron/client, desc: the engine knows nothing of the API or of flags }
            - { pkg: google.golang.org, desc: the engine knows nothing of the API or of flags }
            - { pkg: github.com/spf13, desc: the engine knows nothing of the API or of flags }
            - { pkg: flag, desc: the engine knows nothing of the API or of flags }
        leaves:
          files: ["**/internal/fault/*", "**/internal/label/*", "**/internal/pace/*", "**/internal/seeds/*", "!$test"]
          deny:
            - { pkg: github.com/perceptron/perceptron/internal/ml, desc: a leaf is below every wing }
            - { pkg: github.com/perceptron/perceptron/internal/proof, desc: a leaf is below every wing }
            - { pkg: github.com/perceptron/perceptron/internal/run, desc: a leaf is below every wing }
        server:
          files: ["**/server/*", "**/server/internal/**", "**/server/cmd/**", "!$test"]
          deny:
            - { pkg: github.com/perceptron/perceptron/client, desc: only server/local joins the server and the client }
            - { pkg: github.com/perceptron/perceptron/server/local, desc: only server/local joins the server and the client }
            - { pkg: github.com/perceptron/perceptron/internal/dev, desc: only server/local joins the server and the client }
        databases:
          files: ["!**/server/internal/daemon/*", "!**/server/internal/store/database/*", "!$test"]
          deny:
            - { pkg: github.com/perceptron/perceptron/server/internal/store/database, desc: only the daemon links a database }
            - { pkg: modernc.org/sqlite, desc: only the daemon links a database }
            - { pkg: github.com/jackc, desc: only the daemon links a database }
        library:
          files: ["**/client/*", "**/client/internal/numbers/*", "!$test"]
          list-mode: lax
          allow: [github.com/perceptron/perceptron/client/internal/numbers]
          deny:
            - { pkg: github.com/perceptron/perceptron/internal, desc: the library imports only proto }
            - { pkg: github.com/perceptron/perceptron/server, desc: the library imports only proto }
            - { pkg: github.com/perceptron/perceptron/client/internal, desc: the library imports only proto }
        cli:
          files: ["**/client/internal/**", "!$test"]
          deny:
            - { pkg: github.com/perceptron/perceptron/internal/run, desc: the CLI reaches the engine through the API }
            - { pkg: github.com/perceptron/perceptron/internal/proof, desc: the CLI reaches the engine through the API }
            - { pkg: github.com/perceptron/perceptron/internal/ml/train, desc: the CLI reaches the engine through the API }
            - { pkg: github.com/perceptron/perceptron/internal/ml/evaluate, desc: the CLI reaches the engine through the API }
            - { pkg: github.com/perceptron/perceptron/internal/dev, desc: the CLI reaches the engine through the API }
            - { pkg: github.com/perceptron/perceptron/server$, desc: the CLI reaches the engine through the API }
    exhaustive:
      default-signifies-exhaustive: true
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
issues:
  max-same-issues: 0
  max-issues-per-linter: 0
