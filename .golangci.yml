version: "2"

run:
  build-tags: [integration, soak]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - gocritic
    - godox
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [forbidigo]
        path-except: _test\.go$|^e2e/
      # These sleep on synctest's clock, which takes no time and always gives the same order.
      - linters: [forbidigo]
        path: ^(awsclient/(pace|poll)|state/bucket_lock)_test\.go$
  settings:
    forbidigo:
      forbid:
        - pattern: ^time\.Sleep$
          msg: wait for the event itself, with a channel or testenv.Await
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      # Imports run one way, down the package table of docs/architecture.md. In a list of what is
      # allowed, "$" ends an exact path; any other path allows the packages below it too.
      rules:
        sdk:
          files: ["!$test", "!**/awsclient/*.go"]
          deny:
            - pkg: github.com/aws/
              desc: only awsclient imports the SDK
        sandbox:
          files:
            - "!$test"
            - "!**/cmd/splitter/*.go"
            - "!**/internal/sandbox/**"
            - "!**/internal/bench/**"
            - "!**/e2e/**"
          deny:
            - pkg: splitter/internal/sandbox
              desc: the product must not know whether it talks to the sandbox
        test-support:
          files: ["!$test", "!**/e2e/**", "!**/examples/**", "!**/internal/bench/**"]
          deny:
            - pkg: splitter/e2e
              desc: this is for tests
            - pkg: splitter/internal/cfn/cfntest
              desc: this is for tests
            - pkg: splitter/internal/testenv
              desc: this is for tests
        unlisted:
          files:
            - "!$test"
            - "!**/{awsclient,cmd,e2e,examples,plan,runbook,state}/**"
            - "!**/internal/{bench,canary,catalog,cdk,cfn,deploy,diff,draft,eject,fixture,fleet,handoff,health,impact,inventory}/**"
            - "!**/internal/{migrate,phrase,sam,sandbox,serverless,session,stack,stackconfig,stackop,testenv,toolchain,ui}/**"
          deny:
            - pkg: splitter/
              desc: give a new package its rule in .golangci.yml, and its row in docs/architecture.md
        model:
          files: ["!$test", "**/internal/sandbox/**"]
          list-mode: lax
          allow: [splitter/internal/sandbox, splitter/internal/catalog, splitter/internal/cfn, splitter/internal/stack$]
          deny:
            - pkg: splitter/
              desc: the sandbox models AWS and knows nothing of plans
        leaves:
          files: ["!$test", "**/internal/{cfn,catalog,fixture,phrase,stack}/**"]
          list-mode: lax
          allow: [splitter/internal/catalog, splitter/internal/cfn, splitter/internal/stack$]
          deny:
            - pkg: splitter/
              desc: templates, the catalogue and plain values stand on nothing else
        boundary:
          files: ["!$test", "**/awsclient/*.go", "**/state/*.go"]
          list-mode: lax
          allow: [splitter/internal/stack$]
          deny:
            - pkg: splitter/
              desc: awsclient and state share only plain values with the rest
        pure:
          files: ["!$test", "**/plan/*.go", "**/runbook/route/**", "**/internal/{draft,eject,impact,inventory,stackconfig}/**", "**/internal/deploy/{passes,schedule}/**"]
          deny:
            - pkg: net/http
              desc: a pure package uses no network
            - pkg: os
              desc: a pure package uses no file or terminal
            - pkg: time
              desc: a pure package uses no clock
            - pkg: math/rand
              desc: the same input gives the same result
            - pkg: crypto/rand
              desc: the same input gives the same result
        plan:
          files: ["!$test", "**/plan/*.go"]
          list-mode: lax
          allow: [splitter/plan, splitter/internal/catalog, splitter/internal/cfn, splitter/internal/phrase, splitter/internal/stack$]
          deny:
            - pkg: splitter/
              desc: plan stands only on cfn, catalog, phrase and stack
        on-plan:
          files: ["!$test", "**/internal/{impact,stackconfig,inventory}/**"]
          list-mode: lax
          allow:
            - splitter/internal/catalog
            - splitter/internal/cfn
            - splitter/internal/phrase
            - splitter/internal/stack$
            - splitter/plan
          deny:
            - pkg: splitter/
              desc: these stand only on plan and what is below it
        toolchains:
          files: ["!$test", "**/internal/{toolchain,cdk,sam,serverless}/**"]
          list-mode: lax
          allow:
            - splitter/internal/catalog
            - splitter/internal/cfn
            - splitter/internal/phrase
            - splitter/internal/stack$
            - splitter/plan
            - splitter/internal/toolchain
          deny:
            - pkg: splitter/
              desc: a toolchain's package reads its output, and knows nothing of stacks in AWS
        stackop:
          files: ["!$test", "**/internal/stackop/**"]
          list-mode: lax
          allow: [splitter/internal/phrase, splitter/internal/stack$]
          deny:
            - pkg: splitter/
              desc: stackop knows change sets and stacks, and nothing of plans
        runbook:
          files: ["!$test", "**/runbook/*.go"]
          list-mode: lax
          allow:
            - splitter/internal/catalog
            - splitter/internal/cfn
            - splitter/internal/phrase
            - splitter/internal/stack$
            - splitter/plan
            - splitter/internal/impact
          deny:
            - pkg: splitter/
              desc: runbook only says what a saved plan is
        route:
          files: ["!$test", "**/runbook/route/**", "**/internal/draft/**"]
          list-mode: lax
          allow:
            - splitter/internal/catalog
            - splitter/internal/cfn
            - splitter/internal/phrase
            - splitter/internal/stack$
            - splitter/plan
            - splitter/runbook$
            - splitter/internal/draft
            - splitter/internal/impact
            - splitter/internal/stackconfig
          deny:
            - pkg: splitter/
              desc: the steps are worked out with no AWS and no saved state
        execute:
          files: ["!$test", "**/runbook/{execute,printed}/**"]
          list-mode: lax
          allow:
            - splitter/internal/catalog
            - splitter/internal/cfn
            - splitter/internal/phrase
            - splitter/internal/stack$
            - splitter/plan
            - splitter/runbook$
            - splitter/internal/draft
            - splitter/internal/impact
            - splitter/internal/stackconfig
            - splitter/internal/stackop
          deny:
            - pkg: splitter/
              desc: steps are carried out or printed from the saved plan alone
        session:
          files: ["!$test", "**/internal/session/**"]
          list-mode: lax
          allow:
            - splitter/internal/catalog
            - splitter/internal/cfn
            - splitter/internal/phrase
            - splitter/internal/stack$
            - splitter/plan
            - splitter/runbook$
            - splitter/state
            - splitter/internal/impact
            - splitter/internal/sam
            - splitter/internal/stackconfig
            - splitter/internal/stackop
          deny:
            - pkg: splitter/
              desc: a session stands below every use case
        migrate:
          files: ["!$test", "**/internal/migrate/**"]
          list-mode: lax
          allow:
            - splitter/internal/catalog
            - splitter/internal/cfn
            - splitter/internal/phrase
            - splitter/internal/stack$
            - splitter/plan
            - splitter/runbook
            - splitter/state
            - splitter/internal/impact
            - splitter/internal/inventory
            - splitter/internal/sam
            - splitter/internal/session
            - splitter/internal/stackconfig
            - splitter/internal/stackop
          deny:
            - pkg: splitter/
              desc: the split needs no other use case, and returns values for cmd to show
        passes:
          files: ["!$test", "**/internal/deploy/{passes,schedule}/**"]
          list-mode: lax
          allow:
            - splitter/internal/catalog
            - splitter/internal/cfn
            - splitter/internal/phrase
            - splitter/internal/stack$
            - splitter/plan
            - splitter/runbook$
            - splitter/internal/deploy/schedule
            - splitter/internal/impact
            - splitter/internal/stackconfig
          deny:
            - pkg: splitter/
              desc: the passes are worked out with no session and no AWS
        deploy:
          files: ["!$test", "**/internal/{deploy,diff}/**"]
          list-mode: lax
          allow:
            - splitter/internal/catalog
            - splitter/internal/cfn
            - splitter/internal/phrase
            - splitter/internal/stack$
            - splitter/plan
            - splitter/runbook$
            - splitter/internal/cdk
            - splitter/internal/deploy
            - splitter/internal/draft
            - splitter/internal/impact
            - splitter/internal/sam
            - splitter/internal/session
            - splitter/internal/stackconfig
            - splitter/internal/stackop
            - splitter/internal/toolchain
          deny:
            - pkg: splitter/
              desc: deploy and diff need a session, and neither the split nor its executor
        use-cases:
          files: ["!$test", "**/internal/{canary,eject,fleet,handoff,health}/**"]
          list-mode: lax
          allow:
            - splitter/internal/catalog
            - splitter/internal/cfn
            - splitter/internal/phrase
            - splitter/internal/stack$
            - splitter/plan
            - splitter/runbook$
            - splitter/state
            - splitter/internal/cdk
            - splitter/internal/deploy
            - splitter/internal/health
            - splitter/internal/impact
            - splitter/internal/migrate
            - splitter/internal/sam
            - splitter/internal/session
            - splitter/internal/stackconfig
            - splitter/internal/stackop
            - splitter/internal/toolchain
          deny:
            - pkg: splitter/
              desc: these use the split and deploy, and return values for cmd to show
        ui:
          files: ["!$test", "**/internal/ui/**"]
          deny:
            - pkg: splitter/awsclient
              desc: ui shows values, and never asks AWS
            - pkg: splitter/runbook/execute
              desc: ui shows values, and never changes a stack
            - pkg: splitter/internal/stackop
              desc: ui shows values, and never changes a stack
            - pkg: splitter/internal/fixture
              desc: only the demo makes templates up
