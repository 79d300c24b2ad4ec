package diff_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"splitter/e2e/rig"
	"splitter/internal/cfn"
	"splitter/internal/diff"
	"splitter/internal/fixture"
	"splitter/internal/migrate"
	"splitter/internal/sandbox"
	"splitter/plan"
)

const (
	networkResources = `
  Vpc: {Type: "AWS::EC2::VPC", Properties: {CidrBlock: 10.0.0.0/16}}
  Subnet: {Type: "AWS::EC2::Subnet", Properties: {VpcId: !Ref Vpc, CidrBlock: 10.0.0.0/24, AvailabilityZone: !Select [0, !GetAZs ""]}}`
	dataResources = `
  Table:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties: {TableName: !Sub "${AWS::StackName}-orders", BillingMode: PAY_PER_REQUEST, KeySchema: [{AttributeName: id, KeyType: HASH}]}
  ShopSecretAB12:
    Type: AWS::SecretsManager::Secret
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties: {GenerateSecretString: {PasswordLength: 30}}`
	appResources = `
  Targets: {Type: "AWS::ElasticLoadBalancingV2::TargetGroup", Properties: {VpcId: !Ref Vpc, Port: 80, Protocol: HTTP}}
  Topic: {Type: "AWS::SNS::Topic", Properties: {DisplayName: !GetAtt Table.Arn}}`
)

// byHand is the shop as a person would split it: with an export, a stack output and its own SSM parameter.
func byHand() map[string]string {
	return map[string]string{
		"shop-network": "Resources:" + networkResources + `
  VpcParameter: {Type: "AWS::SSM::Parameter", Properties: {Name: /shop/vpc, Type: String, Value: !Ref Vpc}}
Outputs:
  VpcId: {Value: !GetAtt Vpc.VpcId, Export: {Name: !Sub "${AWS::StackName}-vpc"}}`,
		"shop-data": "Resources:" + strings.Replace(dataResources, `!Sub "${AWS::StackName}-orders"`, "shop-orders", 1) + `
Outputs:
  TableArn: {Value: !Sub "${Table.Arn}"}`,
		"shop": "Resources:" + strings.NewReplacer("!Ref Vpc", "!ImportValue shop-network-vpc", "80", `"80"`,
			"!GetAtt Table.Arn", "{Fn::GetStackOutput: {StackName: shop-data, OutputName: TableArn}}").Replace(appResources),
	}
}

func splitShop(t *testing.T) *rig.Rig {
	t.Parallel()
	r := rig.New(t, sandbox.Options{}).Deploy("Resources:"+networkResources+dataResources+appResources, nil)
	r.Split()
	return r
}

func compare(r *rig.Rig, texts map[string]string, whole bool) *diff.Report {
	r.T.Helper()
	proposal := diff.Proposal{Templates: map[string]*cfn.Template{}, Whole: whole}
	for name, text := range texts {
		t, err := cfn.Parse(text)
		r.Must(err)
		proposal.Templates[name] = t
	}
	report, err := diff.Compare(r.T.Context(), r.Session(), plan.DefaultLayout(), proposal)
	r.Must(err)
	return report
}

// summary has a line for everything in a report but what is merely created.
func summary(report *diff.Report) []string {
	lines := report.Broken
	for _, c := range report.Changes {
		line := fmt.Sprint(c.Action, " ", c.Place)
		if c.Successor != nil {
			line += " for " + c.Successor.String()
		}
		for _, pin := range c.Pins {
			line += " pin " + pin.Property + "=" + pin.Value
		}
		if c.Action != diff.Create {
			lines = append(lines, line)
		}
	}
	return lines
}

func TestHandSplitTemplates(t *testing.T) {
	r := splitShop(t)
	vpc, _ := r.Region.Resource("shop-network", "Vpc")
	subnet, _ := r.Region.Resource("shop-network", "Subnet")
	const imported, zone = "!ImportValue shop-network-vpc", `!Select [0, !GetAZs ""]`
	for _, test := range []struct {
		name  string
		edits []string // stack, old text, new text, ...
		want  []string
	}{
		{name: "exports and stack outputs"},
		{name: "a literal id", edits: []string{"shop", imported, vpc.PhysicalID}},
		{name: "a literal zone", edits: []string{"shop-network", zone, subnet.Properties.Get("AvailabilityZone").Scalar()}},
		{name: "a dynamic reference", edits: []string{"shop", imported, `"{{resolve:ssm:/shop/vpc}}"`}},
		{name: "an SSM-typed parameter", edits: []string{"shop", imported, "!Ref V",
			"shop", "Resources:", "Parameters: {V: {Type: 'AWS::SSM::Parameter::Value<String>', Default: /shop/vpc}}\nResources:"}},
		{"a harmless edit", []string{"shop-data", "PAY_PER_REQUEST", "PROVISIONED"}, []string{"update shop-data/Table"}},
		{"another zone", []string{"shop-network", zone, "us-east-1f"},
			[]string{`replace shop-network/Subnet pin AvailabilityZone="${zone 0 of us-east-1}"`}},
		{"another id", []string{"shop", imported, "vpc-0123"}, []string{`replace shop/Targets pin VpcId="` + vpc.PhysicalID + `"`}},
		{"the stack's name in a name", []string{"shop-data", "shop-orders", `!Sub "${AWS::StackName}-orders"`},
			[]string{`replace shop-data/Table pin TableName="shop-orders"`, "update shop/Topic"}},
		{"a renamed secret", []string{"shop-data", "ShopSecretAB12", "DataSecretCD34"},
			[]string{"delete shop-data/ShopSecretAB12 for shop-data/DataSecretCD34"}},
		{"a new password", []string{"shop-data", "30", "31"}, []string{"replace shop-data/ShopSecretAB12 pin GenerateSecretString="}},
		{"a renamed VPC takes its readers along", []string{
			"shop-network", "  Vpc:", "  Net:", "shop-network", "!Ref Vpc", "!Ref Net", "shop-network", "Vpc.", "Net.",
		},
			[]string{"delete shop-network/Vpc for shop-network/Net", "replace shop-network/Subnet", "replace shop/Targets"}},
		{"a resource in another stack", []string{"shop", "  Targets:", "  #", "shop-data", "Outputs:",
			`  Targets: {Type: "AWS::ElasticLoadBalancingV2::TargetGroup", Properties: {VpcId: ` +
				imported + ", Port: 81, Protocol: HTTP}}\nOutputs:"},
			[]string{"delete shop/Targets for shop-data/Targets pin Port=80"}},
		{"a false condition", []string{
			"shop", "  Topic: {", "  Topic: {Condition: Never, ", "shop", "Resources:", "Conditions: {Never: !Equals [a, b]}\nResources:",
		},
			[]string{"delete shop/Topic"}},
		{"an output that is not there", []string{"shop-data", "TableArn", "Arn"},
			[]string{"shop reads the output shop-data/TableArn, which none of the templates publishes", "update shop/Topic"}},
	} {
		texts := byHand()
		for edits := test.edits; len(edits) > 0; edits = edits[3:] {
			if !strings.Contains(texts[edits[0]], edits[1]) {
				t.Fatalf("%s: %s has no %s", test.name, edits[0], edits[1])
			}
			texts[edits[0]] = strings.ReplaceAll(texts[edits[0]], edits[1], edits[2])
		}
		if difference := cmp.Diff(test.want, summary(compare(r, texts, true))); difference != "" {
			t.Errorf("%s (-want +got):\n%s", test.name, difference)
		}
	}
}

func TestAStackWithNoTemplate(t *testing.T) {
	r := splitShop(t)
	texts := byHand()
	rig.Contains(t, strings.Join(summary(compare(r, map[string]string{"shop-data": texts["shop-data"]}, false)), "\n"),
		"shop reads the SSM parameter /splitter/shop/Table/Arn, which none of the templates publishes")

	texts["ShopData"] = texts["shop-data"]
	delete(texts, "shop-data")
	for _, whole := range []bool{true, false} {
		rig.Contains(t, strings.Join(summary(compare(r, texts, whole)), "\n"), "delete shop-data/Table for ShopData/Table")
	}
}

func TestWhatRenderWritesIsClean(t *testing.T) {
	t.Parallel()
	for seed := range uint64(10) {
		text, parameters := fixture.Random(seed)
		if seed == 0 {
			text, parameters = fixture.Platform(fixture.MinPlatform), nil
		}
		r := rig.New(t, sandbox.Options{}).Deploy(text, parameters)
		p, placement, err := r.TryPlan("", migrate.Given{})
		if r.Must(err); len(p.Steps) > 0 {
			r.Must(r.Apply(migrate.Options{}))
		}
		whole, err := cfn.Parse(text)
		r.Must(err)
		m, err := migrate.Offline("shop", whole, parameters)
		r.Must(err)
		result, err := migrate.Render(m, placement.Settled())
		r.Must(err)
		texts := map[string]string{}
		for _, s := range result.Stacks {
			texts[s.Name] = s.Template.Text()
		}
		if report := compare(r, texts, true); len(report.Changes)+len(report.Broken)+len(report.Notes) > 0 || report.Unchanged == 0 {
			t.Errorf("seed %d: %+v", seed, report)
		}
	}
}

func TestTheCommand(t *testing.T) {
	r := splitShop(t)
	r.Box.Intercept(func(call sandbox.Call) sandbox.Fault {
		if call.Changing {
			t.Errorf("diff called %s", call.Action)
		}
		return sandbox.NoFault
	})
	var named []string
	for name, text := range byHand() {
		named = append(named, "--template", name+"="+r.Write("stacks/"+name+".txt", "\ufeff"+strings.ReplaceAll(text, "\n", "\r\n")))
	}
	r.Write("stacks/README.md", "The shop's stacks: one file each: see above")
	run := func(code int, args ...string) rig.Result {
		return r.Splitter(code, append([]string{"diff", "--stack", "shop"}, args...)...)
	}
	rig.Contains(t, run(0, named...).Stdout, "6 resources unchanged. Nothing would be deleted or replaced.", "The tombstone would go")

	r.Write("stacks/shop-data.txt",
		strings.NewReplacer("ShopSecretAB12", "DataSecretCD34", "shop-orders", "orders").Replace(byHand()["shop-data"]))
	result := run(1, "--template", "stacks")
	t.Log(result.Output())
	rig.Contains(t, result.Output(), "shop-data/DataSecretCD34  name it ShopSecretAB12",
		`TableName  "shop-orders"`, "would delete or replace 2 resources")
	var report diff.Report
	if r.Must(json.Unmarshal([]byte(run(1, "--template", "stacks", "--json").Stdout), &report)); report.Harmed() != 2 {
		t.Errorf("the JSON report is %+v", report)
	}

	r.Must(os.Remove(filepath.Join(r.Dir, "stacks", "shop-data.txt")))
	rig.Contains(t, run(1, "--template", "stacks").Stdout, "there is no template for its stack")
	run(2)
	rig.Contains(t, run(1, "--template", "shop=absent.yaml").Stderr, "absent.yaml")
	rig.Contains(t, run(1, "--template", "other=stacks/shop.txt").Stderr, "no template is for shop")
	rig.Contains(t, run(1, "--template", "stacks", "--template", "stacks/shop.txt").Stderr, "both templates for shop")
	rig.Contains(t, run(1, "--template", "stacks", "--parameter", "Nothing=1").Stderr, "no template has a parameter called Nothing")
}
