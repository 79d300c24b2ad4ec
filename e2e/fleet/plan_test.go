package fleet_test

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"splitter/e2e/rig"
	"splitter/internal/migrate"
	"splitter/internal/sandbox"
	"splitter/internal/stack"
)

func TestFromInitToRollback(t *testing.T) {
	w := newWorld(t, sandbox.Options{}, tiny, 2)
	w.deploy("shop-staging", tiny, map[string]string{"Stage": "staging"})
	w.deploy("billing", tiny, nil)
	rig.Contains(t, w.text(1, "init", "--match", "shop-*"), "exists already")
	rig.Contains(t, w.text(0, "init", "--match", "shop-*", "--force"), "3 environments")
	w.unchanged(func() {
		w.expect(1, "3 not planned", "apply", "--yes")
		rig.Contains(t, w.text(1, "plan"), "Add --yes")
		if left := append(w.files("splitter.yaml"), w.files(savedPlans)...); len(left) > 0 {
			t.Errorf("without --yes, plan wrote %v", left)
		}
		rig.Contains(t, w.text(0, "plan", "--yes"), "condition IsProduction", "false: shop-staging", "3 planned")
		rig.Contains(t, w.text(1, "apply"), "Add --yes")
		w.expect(0, "3 ready", "apply", "--dry-run")
		w.expect(1, "3 planned", "verify")
		w.expect(1, "held", "apply", "--yes", "--only", "rest")
	})
	w.expect(0, "3 split", "apply", "--yes")
	w.importedOnce(2)
	w.unchanged(func() {
		rig.Contains(t, w.text(0, "init", "--match", "shop-*", "--force"), "3 environments")
		w.expect(0, "3 split", "plan")
		w.expect(0, "3 split", "apply", "--yes")
		w.expect(0, "3 split", "status")
		w.expect(0, "3 verified", "verify")
	})
	w.expect(0, "3 rolled back", "rollback", "--yes")
	w.Must(w.Harm())
	if stacks := w.Region.Stacks(); len(stacks) != 4 {
		t.Errorf("%d stacks are left, want 4", len(stacks))
	}
}

func TestTheLayoutSuitsEveryEnvironmentAndIsNeverRewritten(t *testing.T) {
	w := newWorld(t, sandbox.Options{}, tiny, 3)
	w.deploy(name(1), tiny, map[string]string{"Stage": "staging"})
	// Only here is there a table, and only here must the VPC stay.
	w.deploy(name(3), strings.Replace(tiny, "AWS::EC2::VPC\n", "AWS::EC2::VPC\n    Metadata: {AWS::CloudFormation::Init: {}}\n", 1)+`  Orders:
    Type: AWS::DynamoDB::Table
    Properties:
      BillingMode: PAY_PER_REQUEST
      KeySchema: [{AttributeName: id, KeyType: HASH}]
      AttributeDefinitions: [{AttributeName: id, AttributeType: S}]
`, nil)
	w.expect(0, "planned", "plan", "--yes", "--only", name(1))
	path := filepath.Join(w.Dir, "splitter.yaml")
	layout := rig.Read(t, path) + "# mine\n"
	w.Write("splitter.yaml", layout)
	rig.Contains(t, w.text(0, "plan", "--yes"), "template version", "adds Orders")
	if rig.Read(t, path) != layout {
		t.Error("the layout was rewritten")
	}
	w.expect(0, "3 split", "apply", "--yes")
	w.Must(w.Harm())
	for _, held := range [][2]string{{"shop-02-data", "Archive"}, {"shop-03-data", "Orders"}, {"shop-01", "Vpc"}, {"shop-02", "Vpc"}} {
		if _, ok := w.Region.Resource(held[0], held[1]); !ok {
			t.Errorf("%s is not in %s", held[1], held[0])
		}
	}
}

func TestEveryQuotaIsInOneReportAndNothingChanges(t *testing.T) {
	w := newWorld(t, sandbox.Options{Limits: sandbox.Limits{Stacks: 8, ConcurrentResources: 20}}, tiny, 3)
	used, err := w.Client.ParameterCount(t.Context())
	w.Must(err)
	for i := range migrate.MaxStandardParameters - used - 2 {
		w.Region.SetParameter(fmt.Sprint("/other/", i), "x")
	}
	w.Box.Intercept(func(call sandbox.Call) sandbox.Fault {
		if call.Changing {
			t.Errorf("plan called %s", call.Action)
		}
		return sandbox.NoFault
	})
	rig.Contains(t, w.text(1, "plan", "--yes"), "To put in one support request",
		"CloudFormation stacks: from 8 to at least 9", "SSM parameters: from 10000 to at least 10001",
		"concurrent stack operations: from 20 to at least 21", "--parallelism 2")
	if left := append(w.files("splitter.yaml"), w.files(savedPlans)...); len(left) > 0 {
		t.Errorf("a blocked plan wrote %v", left)
	}
}

func TestApplyChecksTheQuotasAndTheLayoutAgain(t *testing.T) {
	w := newWorld(t, sandbox.Options{Limits: sandbox.Limits{Stacks: 6}}, tiny, 2)
	w.expect(0, "2 planned", "plan", "--yes")
	w.deploy("newcomer", tiny, nil)
	w.unchanged(func() {
		if report := w.expect(1, "2 held", "apply", "--yes"); len(report.Blockers) != 1 {
			t.Errorf("the blockers are %v", report.Blockers)
		}
		w.Write("splitter.yaml", "unlisted: source\nresources: {app: [Vpc], data: [Uploads]}\n")
		rig.Contains(t, w.text(1, "apply", "--yes"), "the saved plan puts Vpc in network, and the layout in app")
	})
}

func TestOneBlockedEnvironmentLeavesTheOthersPlanned(t *testing.T) {
	w := newWorld(t, sandbox.Options{}, tiny, 1)
	w.Write("fleet.yaml", "groups:\n- environments: [shop-01, missing, {name: twin, stack: shop-01}]\n")
	report := w.expect(1, "planned, refused, refused", "plan", "--yes")
	rig.Contains(t, fmt.Sprint(report), "not found", "the same stack as shop-01")
}

func TestAccountsByRoleAndSecretsByVariable(t *testing.T) {
	const secret = "correct-horse-battery"
	template := strings.Replace(tiny, "Parameters:\n", "Parameters:\n  Password: {Type: String, NoEcho: true}\n", 1) + `  Login:
    Type: AWS::SecretsManager::Secret
    Properties: {SecretString: !Ref Password}
`
	w := newWorld(t, sandbox.Options{}, tiny)
	accounts := []string{"111111111111", "222222222222"}
	for _, account := range accounts {
		w.Must(w.Box.Region(account, "eu-west-1").Deploy("shop", template, map[string]string{"Password": secret}, stack.Settings{}))
	}
	w.Write("fleet.yaml", `defaults: {region: eu-west-1}
groups:
  - environments:
      - {stack: shop, role: "arn:aws:iam::111111111111:role/ops", parameters: {Password: {env: SHOP_PASSWORD}}}
      - {stack: shop, role: "arn:aws:iam::222222222222:role/ops", parameters-file: secrets.json}
`)
	w.Write("secrets.json", `{"Password": "`+secret+`"}`)
	rig.Contains(t, w.text(1, "plan"), "shop@111111111111: the environment variable SHOP_PASSWORD")
	t.Setenv("SHOP_PASSWORD", secret)
	seen := w.text(0, "plan", "--yes") + w.text(0, "apply", "--yes")
	for _, account := range accounts {
		if _, ok := w.Box.Region(account, "eu-west-1").Resource("shop-data", "Login"); !ok {
			t.Errorf("the secret of %s did not move", account)
		}
	}
	w.Must(filepath.WalkDir(w.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && entry.Name() != "secrets.json" {
			seen += rig.Read(t, path)
		}
		return err
	}))
	if strings.Contains(seen, secret) {
		t.Error("the secret was printed or saved")
	}
}

func TestARunFitsInTheConcurrentResourcesThatItAskedFor(t *testing.T) {
	w := newWorld(t, sandbox.Options{
		Latency: sandbox.Fixed(50 * time.Millisecond), Limits: sandbox.Limits{ConcurrentResources: 16},
	}, tiny, 3)
	rig.Contains(t, w.text(1, "plan", "--yes"), "use --parallelism 2")
	w.expect(0, "3 planned", "plan", "--yes", "--parallelism", "2")
	w.expect(1, "held", "apply", "--yes", "--parallelism", "2", "--shard", "2/2")
	w.expect(0, "3 split", "apply", "--yes", "--parallelism", "2")
}
